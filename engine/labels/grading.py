"""Strong, weak or none: how a label stands against those that random bases get."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.core.arrays import row_lengths
from engine.labels.evidence import Evidence
from engine.labels.fit import BY_ACCIDENT, BaseBlock, map_bases
from engine.labels.label import Label
from engine.labels.records import Grade
from engine.labels.top_words import TopWords

# Under the 5% that random directions are allowed, to leave room for the luck of the draw.
LEVEL = 0.03
# A strong label is linked to more stems than can meet by accident, or else to so many of the listed words, as with
# confirm, confirmed, confirms. The exception buys 13 strong labels.
MOST_WORDS = 6
# Examples follow a name that is less near than this. They buy 0.017 of identification.
CLOSE = 0.85


@dataclass(frozen=True, slots=True)
class Measured:
    label: Label
    # That of its best concept that the words bear out. It is 0 for a label that cannot be strong.
    strength: float
    # Whether its name lies some way from the top words, and so could name other bases too.
    is_loose: bool
    # How near the top words a spelling must lie to explain them better. None can if half are linked to its name.
    to_outdo: float = np.inf

    def beside_spelling(self, nearness: float) -> Self:
        """Words that are written alike lie near each other, so adjectives in -ique all lie near “nuclear”."""
        return replace(self, strength=0.0) if nearness > self.to_outdo else self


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
        is_enough = ((stems > BY_ACCIDENT) | (counts >= MOST_WORDS)).tolist()
        is_loose = (fits.nearness < CLOSE) & evidence.lexicon.has_name_direction[concepts]
        is_loose |= concepts >= evidence.lexicon.first_class
        is_mostly_linked = 2 * (fits.links > 0).sum(axis=1) >= (block.listed >= 0).sum(axis=1)[bases]
        cosines = fits.nearness / row_lengths(evidence.directions[concepts]).clip(min=1e-9)
        to_outdo = np.where(is_mostly_linked, np.inf, cosines).tolist()
        borne_out = (fits.strength * fits.is_borne_out).tolist()
        measured, start = [], 0
        for label, each, may_be_strong in zip(own, tested, is_enough, strict=True):
            best = max(borne_out[start : start + len(each)], default=0.0) * may_be_strong
            measured.append(Measured(label, best, bool(each and is_loose[start]), to_outdo[start] if each else np.inf))
            start += len(each)
        return measured

    return map_bases(measure_block, top, evidence)


@dataclass(frozen=True, slots=True)
class Verdict:
    measured: Measured
    p: float
    # The description of a spelling that passed its own test, or "".
    pattern: str

    @property
    def concepts(self) -> list[int]:
        """A weak label gives way to a description of spelling."""
        return [] if self.pattern and self.p > LEVEL else list(self.measured.label.concepts)

    @property
    def grade(self) -> Grade:
        return "none" if not self.concepts else "strong" if self.p <= LEVEL else "weak"

    @property
    def is_spelling(self) -> bool:
        return bool(self.pattern) and not self.concepts
