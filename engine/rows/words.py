"""Word vectors: a row for each word."""

from functools import cached_property

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse
from engine.rows.base import CodesOf, Rows
from engine.rows.defaults import BuildDefaults
from engine.vectors.vector_set import VectorSet


class WordRows(Rows):
    unit = "word"

    @property
    def defaults(self) -> BuildDefaults:
        return BuildDefaults(centre=self.is_token_table)

    @property
    def matrix(self) -> Floats:
        return self.word_vectors

    @cached_property
    def usable(self) -> Ints:
        return np.flatnonzero(VectorSet(self.folder).norms) if self.dimensions else np.arange(len(self.words))

    @property
    def usable_words(self) -> Ints:
        return self.usable

    def of_words(self, words: Ints, most: int | None = None) -> tuple[Ints, Ints]:
        return words, np.arange(len(words) + 1)

    def pool(self, words: Ints, codes_of: CodesOf) -> Sparse:
        return codes_of(words)

    def rarity(self, words: Ints) -> Ints:
        return words  # Files of words put the most frequent first.

    def spelling(self, row: int) -> str:
        return self.words[row]

    def _hashes(self) -> Ints:
        """Equal vectors are held out together."""
        weights = np.random.default_rng(0).integers(2**32, size=self.dimensions, dtype=np.uint32) | 1
        return np.asarray(np.einsum("ij,j->i", self.matrix.view(np.uint32), weights))
