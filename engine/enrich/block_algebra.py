"""Sums and products over many rows, in blocks that give the same digits on any number of threads."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.arrays import Floats, Ints
from engine.core.progress import Progress
from engine.core.threads import blocks, parallel_map
from engine.core.whitening import principal_axes

# Rows that one thread takes at a time.
BLOCK = 2048


def inner_products(rows: Floats, first: Ints, second: Ints) -> Floats:
    """The inner product of each pair of rows, without gathering them all at once."""
    products = np.empty(len(first), dtype=rows.dtype)
    for block in blocks(len(first), 256):
        products[block] = np.einsum("ij,ij->i", rows[first[block]], rows[second[block]])
    return products


def fill(result: NDArray[Any], make: Callable[[slice], NDArray[Any]], progress: Progress | None = None) -> None:
    """Compute an array's rows in blocks, on all threads. `make` may read its own block of `result`, and no other."""
    parts = blocks(len(result), BLOCK)
    for block, rows in zip(parts, parallel_map(make, parts), strict=True):
        result[block] = rows
        if progress:
            progress.advance(len(rows))


def scatter(make: Callable[[slice], Floats], count: int) -> Floats:
    """The sum of the outer products of `count` rows, which `make` gives in blocks."""

    def square(block: slice) -> Floats:
        rows = make(block)
        return (rows.T @ rows).astype(np.float64)

    return reduce(np.add, parallel_map(square, blocks(count, BLOCK) or [slice(0, 0)]))


def principal_components(rows: Floats, size: int) -> Floats:
    """The centred rows on their `size` axes of greatest variance."""
    mean = rows.mean(axis=0, dtype=np.float64).astype(np.float32)
    _, axes = principal_axes(scatter(lambda block: rows[block] - mean, len(rows)))
    axes, reduced = axes[:, :size].astype(np.float32), np.empty((len(rows), size), dtype=np.float32)
    fill(reduced, lambda block: (rows[block] - mean) @ axes)
    return reduced
