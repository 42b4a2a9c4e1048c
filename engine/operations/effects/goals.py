"""What steering is meant to bring about: which bases to add, and which words then count as wanted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from zlib import crc32

import numpy as np
from scipy.special import softmax

from engine.coding.coder import SAMPLE_ROWS
from engine.core.arrays import Floats, Ints, row_lengths, unit_rows
from engine.core.errors import NotFoundError
from engine.core.progress import Progress
from engine.evaluation.steering import mixture
from engine.knowledge.word_classes import lemma_of
from engine.labels.lexicon import COMMON_SHARE
from engine.labels.records import LISTED_WORDS
from engine.labels.wording import plain_name
from engine.operations.effects.live_run import LiveRun
from engine.operations.effects.promoting import promoted_by, rises
from engine.operations.explore.cached_run import CachedRun
from engine.operations.explore.concept import concept_spellings
from engine.store.promoted import stored_promoted
from engine.vectors.corpus import word_spans
from engine.vectors.neighbours import highest

# So many bases are really run for a concept, on so many contexts.
CANDIDATES, CHOOSING_CONTEXTS = 48, 16
# Words that start with the same letters stay together: sail, sailor.
_STEM = 4


@dataclass(frozen=True)
class Goal:
    title: str
    bases: Ints
    # Each base's share of the strength. The largest is 1.
    weights: Floats
    # Lemmas, and a sentence on where they come from.
    wanted: frozenset[str]
    about_wanted: str

    def found_in(self, text: str) -> dict[tuple[int, int], str]:
        """The span and lemma of each wanted word."""
        lemmas = {span: lemma_of(text[slice(*span)]) for span in word_spans(text)}
        return {span: lemma for span, lemma in lemmas.items() if lemma in self.wanted}


def _telling(run: CachedRun, words: Iterable[str]) -> frozenset[str]:
    """Their lemmas, less those that any text is full of, unless there are no others."""
    lemmas = {lemma_of(word) for word in words if word.isalnum()}
    common = set(map(lemma_of, run.words[: int(COMMON_SHARE * len(run.words))]))
    return frozenset({lemma for lemma in lemmas - common if len(lemma) > 2} or lemmas)


def of_bases(run: CachedRun, bases: Sequence[int]) -> Goal:
    stored, words, bases = run.bases(), [], list(dict.fromkeys(bases))
    kept = stored_promoted(run.item.folder)
    for base in bases:
        promoted, row = (kept, base) if kept else promoted_by(run, base, Progress())
        tokens = map(promoted.tokens.__getitem__, promoted.ids[row, :LISTED_WORDS].tolist())
        words += [*stored[base]["words"], *(token[1:] for token in tokens if token[0] == " ")]
    wanted, title = _telling(run, words), f"base{'s' * (len(bases) > 1)} {', '.join(map(str, bases))}"
    about = f"The {len(wanted):,} wanted words are the top words of {title}, and the words promoted."
    return Goal(title, np.array(bases), np.ones(len(bases)), wanted, about)


def halves(run: CachedRun, concept: str) -> tuple[str, list[str], list[str]]:
    """A concept's name, the half of its words that chooses bases, and the half that is counted."""
    term, spellings = concept_spellings(run, concept)
    name = plain_name(term)
    lemmas, own = _telling(run, spellings) | {lemma_of(name)}, lemma_of(name)[:_STEM]
    stems = sorted({lemma[:_STEM] for lemma in lemmas}, key=lambda stem: (stem != own, crc32(stem.encode()), stem))
    if len(stems) < 2:
        raise NotFoundError("Too few words", f"The graph links no single word to “{name}”. Try a broader concept.")
    theirs = set(stems[1::2])
    counted = {lemma for lemma in lemmas if lemma[:_STEM] in theirs}
    return name, sorted(lemmas - counted), sorted(counted)


def mean_difference(run: CachedRun, words: list[str]) -> Floats:
    """The mean row of those of the words that the run has, less the mean of all rows, as a direction."""
    rows, overall = np.unique(run.rows.finder.rows(words)), run.rows.sample(SAMPLE_ROWS, 0).mean(0, np.float32)
    difference = (run.rows.word_vectors[rows[rows >= 0]] - overall).sum(axis=0) / max(1, np.count_nonzero(rows >= 0))
    return np.asarray(difference if run.transform.whitening is None else difference @ run.transform.whitening)


@lru_cache(maxsize=1)  # The app asks again at each change of strength.
def of_concept(run: CachedRun, concept: str) -> Goal:
    """Bases that lie along the concept's rows or raise its words are run, and the best mixture of them is taken."""
    (name, choosing, counted), live = halves(run, concept), LiveRun(run, Progress())
    spelled = (live.splitter.ids(f" {word}{ending}") for word in choosing for ending in ("", "s"))
    tokens = np.unique([ids[0] for ids in spelled if len(ids) == 1] or live.splitter.ids(f" {name}")[:1])
    trial = live.trial()
    probabilities, weights = softmax(trial.plain, axis=1), np.zeros_like(trial.plain)
    weights[:, tokens] = 1 / len(tokens)
    slope = live.slopes(trial.states, trial.gradient(weights - probabilities))[trial.places].sum(axis=0)
    lengths = row_lengths(run.dictionary).clip(min=1e-30)
    aims = [slope, mean_difference(run, choosing)] if run.item.rebuilds_rows else [slope]
    leaning = run.dictionary @ unit_rows(np.array(aims)).sum(axis=0) / lengths
    bases = np.array(highest(leaning, CANDIDATES, above=-np.inf))
    found = rises(live, run.dictionary[bases], CHOOSING_CONTEXTS)
    shares = mixture(found, tokens, probabilities.mean(axis=0)[: found.shape[1]])
    shares /= row_lengths(live.unscaled_steps(run.dictionary[bases])).clip(min=1e-30)
    if not len(kept := highest(shares, len(shares))):
        raise NotFoundError("No base for it", f"No base of “{run.item.name}” raises the words of “{name}”.")
    about = f"The wanted words are {len(counted):,} that the graph links to “{name}”."
    about += f" Its other {len(choosing):,} chose the bases, and are not counted."
    return Goal(f"“{name}”", bases[kept], shares[kept] / shares.max(), frozenset(counted), about)
