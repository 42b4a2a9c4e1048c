"""Pieces of examples, in each of which only one base is known."""

from engine.core.arrays import Ints, Sparse
from engine.rows.base import CodesOf
from engine.rows.pieces import PieceRows
from engine.rows.pooling import highest_by_word


class ExamplePieces(PieceRows):
    def pool(self, words: Ints, codes_of: CodesOf) -> Sparse:
        """From every row, since a sample of a frequent word's would miss most bases' examples."""
        return highest_by_word(self.contexts, words, codes_of, len(self.contexts))
