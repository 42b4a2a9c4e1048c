"""A run kept ready for one look-up after another."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse, unit_rows
from engine.core.errors import InputError, NotFoundError
from engine.core.tables import Column, Table
from engine.core.text import did_you_mean
from engine.core.threads import blocks
from engine.evaluation.decomposition import Decomposed
from engine.operations.explore.stored_detail import WORD
from engine.operations.runs.listing import BASE, GRADE, LABEL, LINKED, TOP_WORDS, BaseRows
from engine.rows.base import Entries
from engine.store.data_warnings import require_all_activations
from engine.store.items import RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace
from engine.vectors.neighbours import highest
from engine.vectors.text_columns import TextColumns

LISTED = 10
_KEPT_BYTES = 200e6


class CachedRun(Run):
    """Neighbours are sought among the shown words, so their cost does not grow with the number of rare ones."""

    @property
    def language(self) -> str:
        return self.rows.language

    @cached_property
    def columns(self) -> TextColumns:
        return TextColumns(self.rows.folder)

    def row(self, word: str) -> int:
        """The row of a word that the user typed, or else an error that suggests others."""
        if (row := self.rows.finder.row(word)) < 0:
            raise self.unknown(word)
        return row

    def unknown(self, word: str) -> NotFoundError:
        known = self.spellings(self.knowledge.suggest(word, self.language, 50))
        return NotFoundError("No such word", f"“{word}” has no vector in “{self.item.name}”.{did_you_mean(known)}")

    def spellings(self, words: Iterable[str]) -> list[str]:
        """The rows that these words find, each once and as the vectors spell it."""
        return list(dict.fromkeys(self.words[row] for row in self.rows.finder.rows(words) if row >= 0))

    @cached_property
    def shown_codes(self) -> Sparse:
        return self.codes[self.shown_rows]

    @cached_property
    def shown_by_base(self) -> Sparse:
        return self.shown_codes.T.tocsr()

    @cached_property
    def word_lengths(self) -> Floats:
        return sparse_lengths(self.shown_codes)

    @cached_property
    def base_lengths(self) -> Floats:
        return sparse_lengths(self.shown_by_base)

    def _unit_blocks(self) -> Iterator[Floats]:
        return (unit_rows(self.dense(self.shown_rows[block])) for block in blocks(len(self.shown_rows), 2_048))

    @cached_property
    def _kept_blocks(self) -> list[Floats]:
        """Gathering and scaling the vectors takes longer than comparing them, so it is done once if they fit."""
        return list(self._unit_blocks()) if len(self.shown_rows) * self.dense(slice(1)).nbytes <= _KEPT_BYTES else []

    def dense_neighbours(self, direction: Floats, *ends: tuple[str, str, int], skipped_row: int = -1) -> list[Table]:
        """A table of `nearest_words` for each key, title and sign, unless there are no vectors to be near."""
        if not self.item.has_vectors:
            return []
        unit = unit_rows(np.asarray(direction, np.float32)[None])[0]
        cosines = np.concatenate([block @ unit for block in self._kept_blocks or self._unit_blocks()])
        return [self.nearest_words(key, title, cosines, skipped_row, sign) for key, title, sign in ends]

    def nearest_words(self, key: str, title: str, values: Floats, skipped_row: int = -1, sign: int = 1) -> Table:
        """The shown words of highest cosine, or of lowest where `sign` is -1."""
        places = [place for place in highest(sign * values, LISTED + 1) if self.shown_rows[place] != skipped_row]
        rows = [{"word": self.words[self.shown_rows[at]], "cosine": float(values[at])} for at in places[:LISTED]]
        return Table(key, title, [WORD, Column("cosine", "Cosine", "bar", format=".2f")], rows)

    def parts(self, entries: Entries) -> Decomposed:
        """Each entry's code is the mean of its rows' codes, so a frequent word counts as much as a rare one."""
        require_all_activations(self.item)
        if entries.stored is None:
            codes, scales = self.coder.encode(entries.vectors), self.transform.scales(entries.vectors)
            return Decomposed.of_rows(codes, scales, np.arange(len(scales) + 1), entries.vectors)
        rows, bounds = entries.stored
        blockwise = (self.transform.scales(self.rows.matrix[rows[block]]) for block in blocks(len(rows), 4_096))
        return Decomposed.of_rows(self.row_codes[rows], np.concatenate([[], *blockwise]), bounds, entries.vectors)

    def directions(self, bases: Ints) -> Floats:
        """These bases' atoms in the vectors' own space."""
        if self.item.is_transcoder:
            message = f"“{self.item.name}” is of a transcoder, whose atoms are no directions among its vectors."
            raise InputError("Not for a transcoder", f"{message} “steer” and “read --off” change the model itself.")
        return self.transform.directions(self.dictionary[bases])

    def bases(self) -> BaseRows:
        """Read afresh, since labels and notes change."""
        return BaseRows(self.workspace, self.item)


def sparse_lengths(rows: Sparse) -> Floats:
    return np.asarray(np.sqrt(rows.power(2).sum(axis=1)))


def base_columns(*measures: Column) -> list[Column]:
    return [BASE, GRADE, LABEL, *measures, TOP_WORDS, Column("concepts", "concepts", "list", hidden=True), LINKED]


def open_run(workspace: Workspace, item: RunItem) -> CachedRun:
    return _opened(workspace, item, item.name, item.words_id)


@lru_cache(maxsize=2)
def _opened(workspace: Workspace, item: RunItem, name: str, words_id: str) -> CachedRun:
    """The last two are in the key because a run may be renamed, or relabelled with other words and another graph."""
    return CachedRun(workspace, item)
