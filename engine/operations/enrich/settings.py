"""Settings for enriching vectors and for looking at the result."""

from dataclasses import dataclass

from engine.core.errors import SettingError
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
    disjoint: bool = setting("Also score the pairs after a run without any edge of their words.", False)
    languages: tuple[str, ...] = setting("Other languages of multilingual vectors, as fr,it.", (), advanced=True)

    @property
    def word_languages(self) -> list[str]:
        return list(dict.fromkeys(each.lower() for each in (self.language, *self.languages)))

    def check(self) -> None:
        super().check()
        if self.disjoint and not self.pairs:
            raise SettingError.about("disjoint", "needs files of rated “pairs”, whose words lose their edges.")
        if self.languages and self.method == "published":
            raise SettingError("Bad setting", "The published method keeps to one language. Leave “languages” out.")


@dataclass(frozen=True, kw_only=True)
class NeighbourSettings(Settings):
    vectors: str = setting("Enriched vectors.", item="vectors", positional=True)
    word: str = setting("The word whose neighbours to compare.", positional=True)
    count: int = setting("Neighbours to list on each side.", 15, low=1, high=1000)


@dataclass(frozen=True, kw_only=True)
class SceneSettings(Settings):
    vectors: str | None = setting("Any vectors. The run's, if left out.", None, item="vectors", positional=True)
    words: tuple[str, ...] = setting("Words to place. With no words, base or sentences, ten examples.", ())
    run: str | None = setting("The run whose bases colour the words. The newest on these vectors.", None, item="run")
    base: int | None = setting("Place this base's top words.", None, low=0)
    sentences: str = setting("Text to add a sentence at a time; each ends in . ? or !", "")
    neighbours: int = setting("Add this many of each word's nearest words.", 0, low=0, high=MAX_SCENE_WORDS)
    space: str | None = setting("Which vectors give the points. Enriched, if they are.", None, choices=SPACES)

    def check(self) -> None:
        super().check()
        if not (self.vectors or self.run):
            raise SettingError("Bad setting", "Name the “vectors” to place, or a “run” that was built on them.")
        if self.words and self.base is not None:
            raise SettingError("Bad setting", "Give “words” or a “base”, not both.")
