"""A row for each of the pieces that a model's tokenizer cuts a sentence into."""

from typing import TYPE_CHECKING

from engine.models.context import Context
from engine.rows.defaults import OF_PIECES, BuildDefaults
from engine.rows.occurrences import OccurrenceRows

if TYPE_CHECKING:
    from engine.models.model import Model

# The most pieces that share one character.
_MOST_BYTES = 4


class PieceRows(OccurrenceRows):
    unit = "piece"

    @property
    def defaults(self) -> BuildDefaults:
        return OF_PIECES

    def context_of(self, row: int, model: "Model") -> Context:
        own = self.contexts[row]
        pieces = model.splitter.pieces(own.sentence)
        if not (alike := [place for place, span in enumerate(pieces.spans) if span == (own.start, own.end)]):
            return super().context_of(row, model)
        earlier = [other for other in self.contexts.rows_beside(row, _MOST_BYTES) if other < row]
        return pieces.only([alike[sum(self.contexts[other] == own for other in earlier) % len(alike)]])
