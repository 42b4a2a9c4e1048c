"""The kinds of rows, by the unit that a vector set records. Word vectors record none."""

from engine.rows.base import Rows
from engine.rows.occurrences import OccurrenceRows
from engine.rows.pieces import PieceRows
from engine.rows.sentences import SentenceRows
from engine.rows.words import WordRows

KINDS: dict[str | None, type[Rows]] = {
    None: WordRows,
    "word": OccurrenceRows,
    "piece": PieceRows,
    "sentence": SentenceRows,
}
