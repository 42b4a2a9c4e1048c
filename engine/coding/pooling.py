"""One code for each word from the codes of its occurrences, so that repeats of a word never count as evidence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from engine.coding.blockwise import stack
from engine.core.arrays import Ints, Sparse
from engine.vectors.occurrences import Occurrences

BLOCK_ROWS = 16_384
# A word of one sentence says little about that sentence's bases, so means are taken as if it had this many more.
_PRIOR_SENTENCES = 3


@dataclass(frozen=True)
class Pooling:
    """A word's code is its highest activation of each base, over at most `per_word` of its occurrences.

    Where rows are whole sentences it is the mean, since the highest would be the same for all of a sentence's words.
    """

    occurrences: Occurrences
    per_word: int
    by_sentence: bool

    def codes(self, words: Ints, codes_of: Callable[[Ints], Sparse]) -> Sparse:
        """`codes_of` gives the codes of the rows that it is asked for."""
        return stack(self._blocks(words, codes_of))

    def _blocks(self, words: Ints, codes_of: Callable[[Ints], Sparse]) -> Iterator[Sparse]:
        totals = np.cumsum(self.occurrences.counts[words].clip(max=self.per_word))
        for part in np.split(words, np.flatnonzero(np.diff(totals // BLOCK_ROWS)) + 1):
            rows, bounds = self.occurrences.rows_of(part, self.per_word)
            codes = codes_of(rows)
            parts = codes.data.copy(), codes.indices.copy(), codes.indptr[bounds]
            merged = sparse.csr_array(parts, shape=(len(part), codes.shape[1]))
            yield _mean(merged, np.diff(bounds)) if self.by_sentence else _highest(merged)


def _highest(repeated: Sparse) -> Sparse:
    """Keep the largest of the entries that share a place."""
    repeated.sort_indices()
    is_first = np.ones(repeated.nnz + 1, bool)
    is_first[1:-1] = np.diff(repeated.indices) != 0
    is_first[repeated.indptr] = True
    firsts = np.flatnonzero(is_first[:-1])
    parts = np.maximum.reduceat(repeated.data, firsts), repeated.indices[firsts], firsts.searchsorted(repeated.indptr)
    return sparse.csr_array(parts, shape=repeated.shape)


def _mean(repeated: Sparse, counts: Ints) -> Sparse:
    repeated.sum_duplicates()
    repeated.data /= np.repeat(counts + _PRIOR_SENTENCES, np.diff(repeated.indptr))
    return repeated
