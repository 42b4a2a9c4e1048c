"""Linear maps that move every word alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.core.arrays import Floats, Ints, unit_rows
from engine.core.threads import one_blas_thread
from engine.enrich.block_algebra import eigen, scatter

# A spread is measured on at most about this many pairs, evenly spaced.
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
        mean = sample.mean(axis=0) * np.float32(_confidence(*sample.shape))
        logs, axes = _log_spread(scatter(lambda block: sample[block] - mean, len(sample)), len(sample))
        return [cls(mean, _assemble(np.exp(-power / 2 * logs), axes)) for power in powers]

    def __call__(self, rows: Floats) -> Floats:
        return unit_rows((unit_rows(rows) - self.mean) @ self.matrix) * rows.any(axis=1, keepdims=True)


def stretching(rows: Floats, groups: list[tuple[Ints, Ints, float]]) -> Floats:
    """A matrix that scales the variance of the directions in which each group's pairs differ, by a power of itself."""

    def spread(first: Ints, second: Ints) -> Floats:
        differences = scatter(lambda block: rows[first[block]] - rows[second[block]], len(first))
        return _assemble(*_log_spread(differences, len(first)))

    logs, axes = eigen(np.sum([power / 2 * spread(_thinned(a), _thinned(b)) for a, b, power in groups], axis=0))
    return _assemble(np.exp(logs), axes)


def _thinned(rows: Ints) -> Ints:
    return rows[:: 1 + len(rows) // SAMPLE]


def _confidence(count: int, dimensions: int) -> float:
    """How far to believe an estimate from so many rows. With few, a map stays near the identity."""
    return count / (count + dimensions)


def _log_spread(spread: Floats, count: int) -> tuple[Floats, Floats]:
    """A scatter matrix's log variances and axes, after scaling to a mean of 1 and shrinking towards the identity."""
    values, axes = eigen(spread)
    if not values.sum() > 0:
        return np.zeros_like(values), axes
    confidence = _confidence(count, len(values))
    return np.log(confidence * values.clip(0) / values.mean() + 1 - confidence), axes


def _assemble(values: Floats, axes: Floats) -> Floats:
    with one_blas_thread():
        return ((axes * values) @ axes.T).astype(np.float32)
