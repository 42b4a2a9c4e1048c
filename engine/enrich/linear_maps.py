"""Linear maps that move every word alike. They work in place on rows of length 1, and zero rows stay zero."""

import numpy as np

from engine.core.arrays import Floats, Ints, unit_rows
from engine.core.threads import one_blas_thread
from engine.enrich.block_algebra import eigen, fill, scatter

# A spread is measured on at most about this many rows or pairs, evenly spaced.
SAMPLE = 20_000
# Holding the carried map this near the identity stops a few edges from moving every other word.
RIDGE = 10.0


def whiten(rows: Floats, fitted: Ints, power: float) -> None:
    """Centre, then even out the variance of the `fitted` rows: not at all at power 0, and wholly at 1."""
    fitted = _thinned(fitted)
    mean = rows[fitted].mean(axis=0) * np.float32(_confidence(len(fitted), rows.shape[1]))
    spread = _log_spread(scatter(lambda block: rows[fitted[block]] - mean, len(fitted)), len(fitted))
    matrix = _exponential(-power / 2 * spread)
    fill(rows, lambda block: unit_rows((rows[block] - mean) @ matrix) * rows[block].any(axis=1, keepdims=True))


def stretch(rows: Floats, groups: list[tuple[Ints, Ints, float]]) -> None:
    """For each group of pairs, scale the variance of the directions in which they differ by a power of itself."""

    def spread(first: Ints, second: Ints) -> Floats:
        return _log_spread(scatter(lambda block: rows[first[block]] - rows[second[block]], len(first)), len(first))

    matrix = _exponential(np.sum([power / 2 * spread(_thinned(a), _thinned(b)) for a, b, power in groups], axis=0))
    fill(rows, lambda block: unit_rows(rows[block] @ matrix))


def carry_over(rows: Floats, chosen: Ints, before: Floats, after: Floats, share: float) -> None:
    """Move the chosen rows as a ridge regression from `before` to `after` predicts."""
    size, sample = rows.shape[1], _thinned(np.arange(len(before)))
    moments = scatter(lambda block: np.hstack([before[sample[block]], after[sample[block]]]), len(sample))
    own, across = moments[:size, :size], moments[:size, size:]
    with one_blas_thread():
        shift = np.linalg.solve(own + RIDGE * np.eye(size), across - own)
    matrix = (np.eye(size) + share * shift).astype(np.float32)
    is_chosen = np.isin(np.arange(len(rows)), chosen)[:, None]
    fill(rows, lambda block: np.where(is_chosen[block], unit_rows(rows[block] @ matrix), rows[block]))


def _thinned(rows: Ints) -> Ints:
    return rows[:: 1 + len(rows) // SAMPLE]


def _confidence(count: int, dimensions: int) -> float:
    """How far to believe an estimate from so many rows. With few, a map stays near the identity."""
    return count / (count + dimensions)


def _log_spread(spread: Floats, count: int) -> Floats:
    """The logarithm of a scatter matrix, scaled to a mean variance of 1 and shrunk towards the identity."""
    values, axes = eigen(spread)
    if not values.sum() > 0:
        return np.zeros_like(spread)
    confidence = _confidence(count, len(values))
    return _assemble(np.log(confidence * values.clip(0) / values.mean() + 1 - confidence), axes)


def _exponential(symmetric: Floats) -> Floats:
    values, axes = eigen(symmetric)
    return _assemble(np.exp(values), axes).astype(np.float32)


def _assemble(values: Floats, axes: Floats) -> Floats:
    with one_blas_thread():
        return (axes * values) @ axes.T
