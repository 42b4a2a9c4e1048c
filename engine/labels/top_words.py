"""Each base's active words in order of coefficient."""

from copy import copy
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, Sparse

# Memory bounds: how many bases, and how many vectors, are worked on at once.
BLOCK_BASES, BLOCK_ROWS = 256, 2048


class TopWords:
    """Made from a non-negative words × bases matrix, sparse or dense. The lower row wins a tie."""

    def __init__(self, codes: Sparse | Floats) -> None:
        columns = sparse.csc_array(codes, dtype=np.float32, copy=True)
        columns.eliminate_zeros()
        self.word_count, self.base_count = columns.shape
        self._starts = columns.indptr
        # Positive floats sort as their bits do, and sorting values is much quicker than sorting indices.
        keys = (~columns.data.view(np.uint32)).astype(np.uint64) << np.uint64(32) | columns.indices.astype(np.uint64)
        for start, end in pairwise(self._starts.tolist()):
            keys[start:end].sort()
        self._words = keys.astype(np.int32)
        self._coefficients = (~(keys >> np.uint64(32)).astype(np.uint32)).view(np.float32)
        self.counts: Ints = np.diff(self._starts)

    def among(self, words: Ints) -> Self:
        """With only these ascending words, numbered afresh."""
        if len(words) == self.word_count:
            return self
        places = np.full(self.word_count, -1, np.int32)
        places[words] = np.arange(len(words))
        kept, fewer = np.flatnonzero(places[self._words] >= 0), copy(self)
        fewer._words, fewer._coefficients = places[self._words[kept]], self._coefficients[kept]
        fewer._starts = np.searchsorted(kept, self._starts)
        fewer.word_count, fewer.counts = len(words), np.diff(fewer._starts)
        return fewer

    def words(self, base: int) -> Ints:
        return np.asarray(self._words[self._starts[base] : self._starts[base + 1]])

    def coefficients(self, base: int) -> Floats:
        return np.asarray(self._coefficients[self._starts[base] : self._starts[base + 1]])

    def leading(self, depth: int, bases: slice = slice(None)) -> Ints:
        """A row for each of these bases with its first `depth` words, and -1 where they run out."""
        return self.at_ranks(np.arange(depth), bases)[0]

    def at_ranks(self, ranks: Ints, bases: slice) -> tuple[Ints, Floats]:
        """The same for the words of any ranks, with their coefficients or 0."""
        is_active = ranks < self.counts[bases, None]
        words, coefficients = np.full(is_active.shape, -1, np.int32), np.zeros(is_active.shape, np.float32)
        places = (self._starts[:-1][bases, None] + ranks)[is_active]
        words[is_active], coefficients[is_active] = self._words[places], self._coefficients[places]
        return words, coefficients

    def active(self) -> Sparse:
        """Bases × words, 1 where the base is active."""
        parts = np.ones(len(self._words), np.float32), self._words, self._starts
        return sparse.csr_array(parts, shape=(self.base_count, self.word_count))


def weighted_rows(words: Ints, weights: Floats | float, word_count: int) -> Sparse:
    """A row for each row of `words`, holding `weights[r]` at its word of rank r. A word of -1 is left out."""
    present = words >= 0
    starts = np.concatenate([[0], np.cumsum(present.sum(axis=1))], dtype=np.int32)
    parts = np.broadcast_to(np.asarray(weights, np.float32), words.shape)[present], words[present], starts
    return sparse.csr_array(parts, shape=(len(words), word_count))


def entries(matrix: Sparse, rows: Ints, columns: Ints) -> Floats:
    """`matrix[rows, columns]` for arrays that broadcast together, with 0 wherever either is -1."""
    rows, columns = np.broadcast_arrays(rows, columns)
    found, present = np.zeros(rows.shape, matrix.dtype), (rows >= 0) & (columns >= 0)
    if present.any():
        found[present] = matrix[rows[present], columns[present]]
    return found


def indicator(rows: Ints, columns: Ints, shape: tuple[int, int], values: Floats | float = 1) -> Sparse:
    """A CSR matrix with these entries, leaving out any at a -1. Repeats add up, to 1 at most."""
    kept = np.flatnonzero((rows >= 0) & (columns >= 0))
    data = np.broadcast_to(np.asarray(values, np.float32), rows.shape)[kept]
    places = rows[kept].astype(np.int32), columns[kept].astype(np.int32)  # Products inherit the type.
    return capped(sparse.csr_array((data, places), shape=shape))


def capped(matrix: Sparse) -> Sparse:
    """The same CSR matrix with no entry above 1, and sorted so that `entries` is quick."""
    matrix.sum_duplicates()
    np.minimum(matrix.data, 1, out=matrix.data)
    return matrix
