"""Rank correlation between cosines and ratings."""

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.threads import blocks

RESAMPLES = 1000
# Fewer pairs than this give an interval that means nothing.
FEWEST_FOR_INTERVAL = 10


def cosines(matrix: Floats | Sparse, first: Ints, second: Ints) -> Floats:
    """The cosine of each pair of rows, dense or sparse, and 0 where either is all zeros."""
    result = np.zeros(len(first))
    for block in blocks(len(first), 1024):
        a, b = matrix[first[block]].astype(np.float64), matrix[second[block]].astype(np.float64)
        lengths = np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
        np.divide((a * b).sum(axis=1), lengths, out=result[block], where=lengths > 0)
    return result


def spearman(first: Floats | Ints, second: Floats | Ints) -> float | None:
    """Spearman's ρ with ties at their mean rank, or None if either side is constant."""
    return _weighted_spearman(_levels(first), _levels(second), np.ones(len(first)))


def bootstrap_interval(first: Floats, second: Floats, seed: int) -> tuple[float, float] | tuple[None, None]:
    """The middle 95% of ρ over resamples of the pairs."""
    count, random = len(first), np.random.default_rng(seed)
    if count < FEWEST_FOR_INTERVAL:
        return None, None
    levels = _levels(first), _levels(second)
    draws = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    scores = [score for times in draws if (score := _weighted_spearman(*levels, times)) is not None]
    if not scores:
        return None, None
    low, high = np.quantile(scores, [0.025, 0.975])
    return float(low), float(high)


def _levels(values: Floats | Ints) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _weighted_spearman(first: Ints, second: Ints, times: Floats | Ints) -> float | None:
    """ρ when each pair occurs so many times. Ranks come from counts, so that no resample needs sorting."""

    def centred_ranks(levels: Ints) -> Floats:
        counts = np.bincount(levels, times)
        ranks: Floats = (np.cumsum(counts) - counts / 2 - len(levels) / 2)[levels]
        return ranks

    a, b = centred_ranks(first), centred_ranks(second)
    spread = np.sqrt((times * a * a).sum() * (times * b * b).sum())
    return float((times * a * b).sum() / spread) if spread else None
