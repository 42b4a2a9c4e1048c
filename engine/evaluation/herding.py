"""A few rows that stand for many."""

import numpy as np

from engine.core.arrays import Floats, Ints


def typical_first(rows: Floats, count: int) -> Ints:
    """Up to so many distinct rows. Each brings the mean of those chosen nearest to the mean of all."""
    centred = rows - rows.mean(axis=0)
    costs, chosen = np.einsum("ij,ij->i", centred, centred), []
    for _ in range(min(count, len(rows))):
        chosen.append(best := int(costs.argmin()))
        costs += 2 * centred @ centred[best]
        costs[best] = np.inf
    return np.array(chosen)
