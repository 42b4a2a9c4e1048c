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
        logs, axes = _log_spread(scatter(lambda block: sample[block] - mean, len(sample)), len(sample))
        return [cls(mean, _assemble(np.exp(-power / 2 * logs), axes)) for power in powers]

    def __call__(self, rows: Floats) -> Floats:
        return unit_rows((unit_rows(rows) - self.mean) @ self.matrix) * rows.any(axis=1, keepdims=True)


def stretching(rows: Floats, groups: list[tuple[Ints, Ints, float]]) -> Floats:
    """A matrix that scales the variance of the directions in which each group's pairs differ, by a power of itself."""

    def spread(first: Ints, second: Ints) -> Floats:
        stride = 1 + len(first) // SAMPLE
        first, second = first[::stride], second[::stride]
        differences = scatter(lambda block: rows[first[block]] - rows[second[block]], len(first))
        return _assemble(*_log_spread(differences, len(first)))

    logs, axes = principal_axes(np.sum([power / 2 * spread(a, b) for a, b, power in groups], axis=0))
    return _assemble(np.exp(logs), axes)


def _log_spread(spread: Floats, count: int) -> tuple[Floats, Floats]:
    """The log variances, scaled to a mean of 1, and axes of `count` rows. Few rows give a map near the identity."""
    variances, axes = principal_axes(spread, shrinkage=len(spread) / max(count, 1))
    return np.log(variances / variances.mean()), axes


def _assemble(values: Floats, axes: Floats) -> Floats:
    with one_blas_thread():
        return ((axes * values) @ axes.T).astype(np.float32)
