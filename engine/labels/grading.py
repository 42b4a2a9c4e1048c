"""Strong, weak or none: how a label stands against those that random bases get."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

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
CLOSE = 0.85


@dataclass(frozen=True, slots=True)
class Measured:
    """A label, and how many of the listed words are linked to it."""

    label: Label
    linked: int
    # That of its best concept that the words bear out. It is 0 for a label that cannot be strong.
    strength: float
    # Whether its name lies some way from the top words, and so could name other bases too.
    is_loose: bool


def measure(top: TopWords, evidence: Evidence, labels: Sequence[Label]) -> list[Measured]:
    """The same measure for every labeller."""

    def measure_block(block: BaseBlock) -> list[Measured]:
        own = labels[block.bases]
        tested = [list(label.concepts) for label in own]
        bases = np.repeat(np.arange(len(own)), list(map(len, tested)))
        concepts = np.array([concept for each in tested for concept in each], np.int32)
        fits = block.fits(bases, concepts)
        is_linked = block.links_to(tested, block.listed) >= 0
        counts, stems = is_linked.sum(axis=1), (is_linked * block.stem_shares).sum(axis=1)
        is_enough = ((stems > LEAST_STEMS) | (counts >= MOST_WORDS)).tolist()
        is_loose = (fits.nearness < CLOSE) & evidence.lexicon.has_name_direction[concepts]
        borne_out = (fits.strength * fits.is_borne_out).tolist()
        measured, start = [], 0
        for label, each, linked, may_be_strong in zip(own, tested, counts.tolist(), is_enough, strict=True):
            best = max(borne_out[start : start + len(each)], default=0.0) * may_be_strong
            measured.append(Measured(label, linked, best, bool(each and is_loose[start])))
            start += len(each)
        return measured

    return map_bases(measure_block, top, evidence)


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
