"""What random bases reach, by how many words they fire on. A base with few words cannot have a label as strong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

import numpy as np

from engine.core.arrays import Floats, Ints

# A base is compared with random ones that fire on the next of these numbers of words. A label's strength rises
# steeply up to the depth that it is measured to, and little after that.
WORD_COUNTS = np.array([4, 6, 8, 12, 16, 24, 32, 48, 64, *(128 * 4**power for power in range(12))])


class Step(TypedDict):
    """What random bases reached on up to so many words, as a list for each kind."""

    words: int
    strengths: list[list[float]]
    spellings: list[list[float]]


@dataclass(frozen=True)
class Calibration:
    """Its fields are JSON values, so that a run can keep them."""

    # Those that the run's bases need, fewest words first.
    steps: list[Step]
    # Of the hardest kind.
    chance_map: float
    chance_heldout_map: float
    is_weaker: bool

    def p(self, measure: Literal["strengths", "spellings"], values: Sequence[float] | Floats, counts: Ints) -> Floats:
        """For each base, from its value and the number of words that it fires on."""
        places = np.searchsorted([step["words"] for step in self.steps], counts).clip(max=len(self.steps) - 1)
        p = np.ones(len(counts))
        for place, step in enumerate(self.steps):
            p[places == place] = share_as_good(step[measure], np.asarray(values)[places == place])
        return p


def steps_for(counts: Ints) -> list[int]:
    steps: list[int] = np.unique(WORD_COUNTS[WORD_COUNTS.searchsorted(counts[counts > 0])]).tolist()
    return steps


def share_as_good(kinds: Sequence[Sequence[float]], values: Sequence[float] | Floats) -> Floats:
    """The share that did as well as each value, in the kind where it is highest. Ties count against a value."""
    # Values that differ only by rounding are ties too.
    lowered = np.asarray(values, np.float64) * (1 - 1e-5)
    shares = [(1 + len(kind) - np.sort(kind).searchsorted(lowered)) / (1 + len(kind)) for kind in kinds]
    return np.asarray(np.max(shares, axis=0))
