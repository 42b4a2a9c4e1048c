"""The cosines of pairs of rows, and how well they rank the pairs."""

import numpy as np
from scipy import stats

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.threads import blocks


def cosines(matrix: Floats | Sparse, first: Ints, second: Ints) -> Floats:
    """The cosine of each pair of rows, dense or sparse, and 0 where either is all zeros."""
    result = np.zeros(len(first))
    for block in blocks(len(first), 256):
        a, b = matrix[first[block]].astype(np.float64), matrix[second[block]].astype(np.float64)
        lengths = np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
        np.divide((a * b).sum(axis=1), lengths, out=result[block], where=lengths > 0)
    return result


def spearman(first: Floats | Ints, second: Floats | Ints) -> float | None:
    """Spearman's ρ with ties at their mean rank, or None if either side is constant."""
    is_defined = len(first) > 1 and np.ptp(first) and np.ptp(second)
    return float(stats.spearmanr(first, second).statistic) if is_defined else None
