"""Which of several settings scores best, when each was tried with the same seeds."""

from collections.abc import Mapping, Sequence
from functools import cache
from statistics import mean, stdev
from typing import NamedTuple

import numpy as np
from scipy import special

LEVEL = 0.05
# These put the level within 0.002 of what it should be.
SIMULATED_STUDIES = 50_000

# A score for each seed.
BySeed = Mapping[int, float]


class Estimate(NamedTuple):
    """A mean and its interval, which one value does not give."""

    mean: float
    low: float | None
    high: float | None


def estimate(values: Sequence[float], settings: int = 2) -> Estimate:
    """Student's interval. With more settings, it is that of a gap to the best of them."""
    centre, count = mean(values), len(values)
    if count < 2:
        return Estimate(centre, None, None)
    reach = critical_t(settings, count) * stdev(values) / count**0.5
    return Estimate(centre, centre - reach, centre + reach)


@cache
def critical_t(settings: int, seeds: int) -> float:
    """The paired t that some setting's gap to the best exceeds in 5% of studies whose settings are all equal.

    The best is picked from the same scores, which widens every gap, so the simulated studies pick theirs too.
    """
    # All that would be needed if the best were plain from the start (Bonferroni).
    least = float(special.stdtrit(seeds - 1, 1 - LEVEL / 2 / (settings - 1)))
    if settings == 2:
        return least
    random, freedom = np.random.default_rng(0), seeds - 1
    means = np.sort(random.standard_normal((SIMULATED_STUDIES, settings)))
    # The scatter of normal scores is independent of their means, and every gap shares that of the best.
    best_scatter = random.chisquare(freedom, (SIMULATED_STUDIES, 1))
    scatters = random.noncentral_chisquare(freedom, best_scatter, (SIMULATED_STUDIES, settings - 1))
    largest = ((means[:, -1:] - means[:, :-1]) / np.sqrt(scatters / freedom)).max(axis=1)
    return max(least, float(np.quantile(largest, 1 - LEVEL)))


def paired_gap(ours: BySeed, best: BySeed, settings: int) -> Estimate:
    """Ours less the best, seed by seed. With no seed in common it is the gap of the means, and has no interval."""
    if gaps := [score - best[seed] for seed, score in ours.items() if seed in best]:
        return estimate(gaps, settings)
    return Estimate(mean(ours.values()) - mean(best.values()), None, None)
