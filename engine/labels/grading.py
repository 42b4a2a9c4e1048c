"""Strong, weak or none: how a label stands against those that random bases get."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from engine.core.arrays import Floats
from engine.labels.evidence import Evidence
from engine.labels.fit import BaseBlock, map_bases
from engine.labels.label import Label
from engine.labels.records import Grade
from engine.labels.top_words import TopWords

# Under the 5% that random directions are allowed, to leave room for the luck of the draw.
LEVEL = 0.03
# A strong label is linked to more stems of the listed words than this, or else to most of the words.
LEAST_STEMS, MOST_WORDS = 2.0, 6
# A weak label with fewer linked words is thin. It gives way to a description of spelling, or else gets examples.
ENOUGH_LINKED = 5


@dataclass(frozen=True, slots=True)
class Measured:
    """A label, with the strength of each concept and runner-up, and how many of the listed words are linked to it."""

    label: Label
    strengths: dict[int, float]
    linked: int
    # That of its best concept that the words bear out. It is 0 for a label that cannot be strong.
    strength: float


def measure(top: TopWords, evidence: Evidence, labels: Sequence[Label]) -> list[Measured]:
    """The same measure for every labeller."""

    def measure_block(block: BaseBlock) -> list[Measured]:
        own = labels[block.bases]
        tested = [[*label.concepts, *label.runners_up] for label in own]
        bases = np.repeat(np.arange(len(own)), list(map(len, tested)))
        fits = block.fits(bases, np.array([concept for each in tested for concept in each], np.int32))
        is_linked = block.links_to([list(label.concepts) for label in own], block.listed) >= 0
        counts, stems = is_linked.sum(axis=1), (is_linked * block.stem_shares).sum(axis=1)
        is_enough = ((stems > LEAST_STEMS) | (counts >= MOST_WORDS)).tolist()
        found, measured = zip(fits.strength.tolist(), fits.is_borne_out.tolist(), strict=True), []
        for label, concepts, linked, may_be_strong in zip(own, tested, counts.tolist(), is_enough, strict=True):
            pairs = dict(zip(concepts, islice(found, len(concepts)), strict=True))
            best = max((pairs[each][0] for each in label.concepts if pairs[each][1]), default=0.0)
            strengths = {concept: strength for concept, (strength, _) in pairs.items()}
            measured.append(Measured(label, strengths, linked, best if may_be_strong else 0.0))
        return measured

    return map_bases(measure_block, top, evidence)


class Null:
    """The values that random bases of each kind reached."""

    def __init__(self, kinds: Sequence[Sequence[float] | Floats]) -> None:
        self._kinds = [np.sort(values) for values in kinds]

    def p(self, values: Sequence[float] | Floats) -> Floats:
        """The share that did as well as each value, in the kind where it is highest. Ties count against a value."""
        # Values that differ only by rounding are ties too.
        lowered = np.asarray(values, np.float64) * (1 - 1e-5)
        shares = [(1 + len(kind) - np.searchsorted(kind, lowered)) / (1 + len(kind)) for kind in self._kinds]
        return np.asarray(np.max(shares, axis=0))


@dataclass(frozen=True, slots=True)
class Verdict:
    measured: Measured
    # The concepts that stand.
    concepts: list[int]
    p: float
    is_thin: bool
    # The description of a spelling that passed its own test, or "".
    pattern: str

    @property
    def grade(self) -> Grade:
        return "none" if not self.concepts else "strong" if self.p <= LEVEL else "weak"

    @property
    def is_spelling(self) -> bool:
        return bool(self.pattern) and not self.concepts


def verdict(measured: Measured, p: float, pattern: str) -> Verdict:
    is_thin = p > LEVEL and measured.linked < ENOUGH_LINKED
    return Verdict(measured, [] if is_thin and pattern else list(measured.label.concepts), p, is_thin, pattern)
