"""Which of several settings scores best, when each was tried with the same seeds."""

from collections.abc import Mapping, Sequence
from statistics import mean, stdev
from typing import NamedTuple

from scipy import special

LEVEL = 0.05

# A score for each seed.
BySeed = Mapping[int, float]


class Estimate(NamedTuple):
    """A mean and its interval, which one value does not give."""

    mean: float
    low: float | None
    high: float | None

    @property
    def is_negative(self) -> bool:
        return self.high is not None and self.high < 0


def estimate(values: Sequence[float], comparisons: int = 1) -> Estimate:
    """Student's interval, widened so that all of so many comparisons hold together at 95% (Bonferroni)."""
    centre, count = mean(values), len(values)
    if count < 2:
        return Estimate(centre, None, None)
    reach = float(special.stdtrit(count - 1, 1 - LEVEL / 2 / comparisons)) * stdev(values) / count**0.5
    return Estimate(centre, centre - reach, centre + reach)


def paired_gap(ours: BySeed, theirs: BySeed, comparisons: int = 1) -> Estimate:
    """Ours less theirs, seed by seed. With no seed in common it is the gap of the means, and has no interval."""
    if gaps := [score - theirs[seed] for seed, score in ours.items() if seed in theirs]:
        return estimate(gaps, comparisons)
    return Estimate(mean(ours.values()) - mean(theirs.values()), None, None)
