"""A run kept ready for one look-up after another."""

from functools import cached_property, lru_cache

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.tables import Column, Table
from engine.core.threads import blocks
from engine.knowledge.terms import term_of, term_rows
from engine.operations.explore.stored_detail import WORD
from engine.operations.runs.listing import BASE, LABEL, LINKED, TOP_WORDS, BaseRows
from engine.store.items import RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace
from engine.vectors.neighbours import row_norms

LISTED = 10


class Lookup(Run):
    """Neighbours are sought among the shown words, so their cost does not grow with the number of rare ones."""

    @cached_property
    def language(self) -> str:
        return str(self.item.settings["language"])

    @cached_property
    def row_of(self) -> dict[str, int]:
        return term_rows(self.words, self.language)

    @cached_property
    def shown_codes(self) -> Sparse:
        return self.codes[self.shown_rows]

    @cached_property
    def shown_by_base(self) -> Sparse:
        return self.shown_codes.T.tocsr()

    @cached_property
    def word_lengths(self) -> Floats:
        return _lengths(self.shown_codes)

    @cached_property
    def base_lengths(self) -> Floats:
        return _lengths(self.shown_by_base)

    def term(self, row: int) -> str:
        return term_of(self.words[row], self.language) or self.words[row]

    def dense_cosines(self, direction: Floats) -> Floats:
        parts = (self.dense(self.shown_rows[block]) for block in blocks(len(self.shown_rows), 2_048))
        return np.concatenate([cosines(part, row_norms(part), direction) for part in parts])

    def nearest_words(self, key: str, title: str, values: Floats, skipped_row: int = -1, sign: int = 1) -> Table:
        """The shown words of highest cosine, or of lowest where `sign` is -1."""
        places = [place for place in highest(sign * values, LISTED + 1) if self.shown_rows[place] != skipped_row]
        rows = [{"word": self.term(self.shown_rows[at]), "cosine": float(values[at])} for at in places[:LISTED]]
        return Table(key, title, [WORD, Column("cosine", "Cosine", "bar", format=".2f")], rows)

    def bases(self) -> BaseRows:
        """Read afresh, since labels and notes change."""
        return BaseRows(self.workspace, self.item)


def _lengths(rows: Sparse) -> Floats:
    return np.asarray(np.sqrt(rows.power(2).sum(axis=1)))


def cosines(rows: Floats | Sparse, lengths: Floats, direction: Floats) -> Floats:
    scale = lengths * np.linalg.norm(direction)
    return np.asarray(rows @ direction / np.where(scale > 0, scale, 1))


def highest(values: Floats, count: int) -> list[int]:
    """The places of the largest positive values, largest first."""
    positive: Ints = np.flatnonzero(values > 0)
    places: list[int] = positive[np.argsort(-values[positive], kind="stable")[:count]].tolist()
    return places


def base_columns(*measures: Column) -> list[Column]:
    return [BASE, LABEL, *measures, TOP_WORDS, Column("concepts", "concepts", "list", hidden=True), LINKED]


@lru_cache(maxsize=2)
def open_run(workspace: Workspace, item: RunItem) -> Lookup:
    return Lookup(workspace, item)
