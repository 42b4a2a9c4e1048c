"""Linear maps that move every word alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.core.arrays import Floats, Ints, unit_rows
from engine.core.threads import one_blas_thread
from engine.core.whitening import principal_axes
from engine.enrich.block_algebra import scatter

# Bounds the time: a spread is measured on at most so many pairs, evenly spaced.
SAMPLE = 20_000


@dataclass(frozen=True)
class Whitening:
    """Centres unit rows, and evens out their variance. Rows come out of length 1, and zero rows stay zero."""

    mean: Floats
    matrix: Floats

    @classmethod
    def fit(cls, sample: Floats, powers: tuple[float, ...]) -> list[Self]:
        """One for each power: 0 only centres, and 1 makes the variance of the sample the same all round."""
        sample = unit_rows(sample)
        # The mean of a few rows is shrunk, or two words would always end up opposite.
        mean = sample.mean(axis=0) * np.float32(len(sample) / sum(sample.shape))
        spread = scatter(lambda block: sample[block] - mean, len(sample))
        return [cls(mean, matrix) for matrix in _evening(spread, len(sample), powers)]

    def __call__(self, rows: Floats) -> Floats:
        return unit_rows((unit_rows(rows) - self.mean) @ self.matrix) * rows.any(axis=1, keepdims=True)


def stretching(rows: Floats, first: Ints, second: Ints, power: float) -> Floats:
    """A matrix that widens the directions in which these pairs differ most, or shrinks them if `power` is negative."""
    stride = 1 + len(first) // SAMPLE
    first, second = first[::stride], second[::stride]
    spread = scatter(lambda block: rows[first[block]] - rows[second[block]], len(first))
    return _evening(spread, len(first), (-power,))[0]


def _evening(spread: Floats, count: int, powers: tuple[float, ...]) -> list[Floats]:
    """Powers of the matrix that whitens a spread of `count` rows. With few rows, they stay near the identity."""
    variances, axes = principal_axes(spread, shrinkage=len(spread) / max(count, 1))
    scales = (variances / variances.mean()) ** -0.5
    with one_blas_thread():
        return [((axes * scales**power) @ axes.T).astype(np.float32) for power in powers]
