"""Settings for enriching vectors and for looking at the result."""

from dataclasses import dataclass

from engine.core.settings import InLanguage, Settings, setting
from engine.enrich.settings import MethodSettings

# The key under which enriched vectors keep the record of the table that scores each step.
STEPS_RESULT = "enrich/steps"

MAX_SCENE_WORDS = 300
# The spaces of a scene, with their titles.
SPACES = {"original": "Original", "conceptnet": "ConceptNet only", "enriched": "Enriched"}

# What Nugaliyadde et al. plot: the words of figures 2 to 4, and the sentences of figures 5 to 7.
PAPER_WORDS = ("dog", "mouse", "chair", "table", "car", "bus", "man", "queen", "woman", "king")
PAPER_SENTENCES = {
    "mary": ("Mary moved to the bathroom.", "John went to the hallway.", "Where is Mary?"),
    "cat": ("Cat ran fast.", "Cat has legs.", "Cat jumps high."),
}


@dataclass(frozen=True, kw_only=True)
class _EnrichInputs(InLanguage):
    vectors: str = setting("The vectors to enrich.", item="vectors")
    kb: str = setting("The knowledge base whose edges move them.", item="kb")
    name: str = setting("A name for the new vectors.")


@dataclass(frozen=True, kw_only=True)
class EnrichSettings(MethodSettings, _EnrichInputs):
    pairs: tuple[str, ...] = setting("Word-pair files, or simlex-999, to score each step on.", (), is_path=True)


@dataclass(frozen=True, kw_only=True)
class NeighbourSettings(Settings):
    vectors: str = setting("Enriched vectors.", item="vectors", positional=True)
    word: str = setting("The word whose neighbours to compare.", positional=True)
    count: int = setting("Neighbours to list on each side.", 15, low=1, high=1000)


@dataclass(frozen=True, kw_only=True)
class SceneSettings(Settings):
    vectors: str = setting("Enriched vectors.", item="vectors", positional=True)
    words: tuple[str, ...] = setting("Words to place. With no words or sentences, the paper's ten.", ())
    sentences: str = setting("Text to add a sentence at a time; each ends in . ? or !", "")
    space: str = setting("Which vectors give the points.", "enriched", choices=SPACES)
