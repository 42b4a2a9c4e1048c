"""One code for each word from the codes of its occurrences, so that repeats of a word never count as evidence."""

from collections.abc import Callable
from itertools import chain

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Ints, Sparse
from engine.core.blockwise import stack
from engine.vectors.occurrences import Occurrences

BLOCK_ROWS = 16_384
# A word of one sentence says little about that sentence's bases, so means are taken as if it had this many more.
_PRIOR_SENTENCES = 3


def highest_by_word(occurrences: Occurrences, words: Ints, codes_of: Callable[[Ints], Sparse], most: int) -> Sparse:
    """Each word's highest activation of each base, over at most so many of its rows, whose codes `codes_of` gives."""
    return _by_word(occurrences, words, codes_of, most, _highest)


def mean_by_word(occurrences: Occurrences, words: Ints, codes_of: Callable[[Ints], Sparse], most: int) -> Sparse:
    return _by_word(occurrences, words, codes_of, most, _mean)


def highest_between(codes: Sparse, bounds: Ints) -> Sparse:
    """Each base's highest activation in the rows from each bound to the next. It reorders the entries of `codes`."""
    return _highest(_joined(codes, bounds), bounds)


def one_word_bases(occurrences: Occurrences, codes: Sparse, most: int) -> Bools:
    """For each base, whether two words hold over half of its squared activation, on the rows that are pooled."""
    words = np.arange(len(occurrences.counts))
    by_base = _by_word(occurrences, words, lambda rows: codes[rows].power(2), most, _total).tocsc()
    columns = np.split(by_base.data, by_base.indptr[1:-1])
    return np.array([2 * np.sort(column)[-2:].sum() > column.sum() for column in columns])


def _by_word(
    occurrences: Occurrences,
    words: Ints,
    codes_of: Callable[[Ints], Sparse],
    most: int,
    combine: Callable[[Sparse, Ints], Sparse],
) -> Sparse:
    """`combine` gets a row for each word that holds the entries of all its rows, and how many rows each had."""

    def pool(part: Ints) -> Sparse:
        rows, bounds = occurrences.rows_of(part, most)
        return combine(_joined(codes_of(rows), bounds), np.diff(bounds))

    totals = np.cumsum(np.minimum(occurrences.counts[words], most))
    parts = map(pool, np.split(words, np.flatnonzero(np.diff(totals // BLOCK_ROWS)) + 1))
    first = next(parts)
    return stack(chain([first], parts), first.shape[1])


def _joined(codes: Sparse, bounds: Ints) -> Sparse:
    return sparse.csr_array((codes.data, codes.indices, codes.indptr[bounds]), (len(bounds) - 1, codes.shape[1]))


def _highest(repeated: Sparse, _: Ints) -> Sparse:
    """Keep the largest of the entries that share a place."""
    repeated.sort_indices()
    is_first = np.ones(repeated.nnz + 1, bool)
    is_first[1:-1] = np.diff(repeated.indices) != 0
    is_first[repeated.indptr] = True
    firsts = np.flatnonzero(is_first[:-1])
    parts = np.maximum.reduceat(repeated.data, firsts), repeated.indices[firsts], firsts.searchsorted(repeated.indptr)
    return sparse.csr_array(parts, shape=repeated.shape)


def _total(repeated: Sparse, _: Ints) -> Sparse:
    repeated.sum_duplicates()
    return repeated


def _mean(repeated: Sparse, counts: Ints) -> Sparse:
    repeated.sum_duplicates()
    repeated.data /= np.repeat(counts + _PRIOR_SENTENCES, np.diff(repeated.indptr))
    return repeated
