"""One table as a view holds it: sorted, filtered and fitted to a width."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from textwrap import wrap
from typing import Any

from rich.cells import cell_len, chop_cells

from engine.core.tables import Column, Row, Table
from engine.core.text import printable
from sparsekb_tui.cells import bar_scales, cell
from sparsekb_tui.widgets.rows import ListedRows, LongTable, Rows, filtered

GAP = 2
# How narrow a column of each kind may get before others scroll out of view instead.
_NARROWEST = {"text": 20, "list": 32}
_NARROWEST_LABEL = 28
# The least of a text column that is worth showing at the right edge.
_GLIMPSE = 12
_MEASURED_ROWS = 60
# A longer table keeps to a line for each row.
_WRAPPED_ROWS = 150


class Section:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.source: Rows = table.source if isinstance(table, LongTable) else ListedRows(table)
        # The rows on show, by their index in the source.
        self.order: Sequence[int] = range(len(self.source))
        self._sorted: dict[tuple[str, bool], list[int]] = {}
        self._fitted: tuple[object, dict[int, int]] = None, {}
        self.columns = table.visible_columns
        self.has_header = any(column.title for column in self.columns)
        self.scales = bar_scales(table)
        self.column = 0
        self.sorted_by: Column | None = None
        self.is_descending = False
        # The first column is pinned; this is the first of the others on show.
        self._first_scrolled = 1
        # The column that takes all the room it can, as a label does that is a rule; and the same if it wraps.
        has_rules = any(row.get("rule") for row in table.rows[:_MEASURED_ROWS])
        wide = (at for at, each in enumerate(self.columns) if each.wraps or (has_rules and each.key == "shown_label"))
        self._wide = next(wide, None)
        self.wrapped = None if isinstance(table, LongTable) or len(table.rows) > _WRAPPED_ROWS else self._wide

    def lines_of(self, row: Row, width: int) -> list[str]:
        """The lines of the wrapped cell, or one empty line if there is none on show."""
        if self.wrapped is None or not (room := self.fit(width).get(self.wrapped)):
            return [""]
        column = self.columns[self.wrapped]
        return _folded(column.show(row.get(column.key)), room)

    def row(self, place: int) -> Row:
        return self.source[self.order[place]]

    def find(self, key: str, value: object) -> int | None:
        """The place of the first row on show with this value."""
        values = self.source.values(key)
        with suppress(ValueError):
            return [values[index] for index in self.order].index(value)
        return None

    @property
    def shown_table(self) -> Table:
        table = self.table
        rows = [self.source[index] for index in self.order]
        return Table(table.key, table.title, table.columns, rows, table.notes, table.chart)

    def arrange(self, text: str) -> None:
        """Keep the rows that hold every word of the text, in the chosen order."""
        order = self._sort(self.sorted_by.key) if self.sorted_by else range(len(self.source))
        self.order = filtered(self.source, order, text)

    def _sort(self, key: str) -> list[int]:
        """Empty cells come last."""
        if (key, self.is_descending) not in self._sorted:
            values = self.source.values(key)
            filled = [index for index, value in enumerate(values) if value is not None]
            filled.sort(key=values.__getitem__, reverse=self.is_descending)
            if len(filled) < len(values):
                filled += [index for index, value in enumerate(values) if value is None]
            self._sorted[key, self.is_descending] = filled
        return self._sorted[key, self.is_descending]

    def cycle_sort(self) -> None:
        """By the current column one way, then the other, then as the table came."""
        column = self.columns[self.column]
        natural = column.is_numeric and not column.link and not column.lower_is_better
        if self.sorted_by != column:
            self.sorted_by, self.is_descending = column, natural
        elif self.is_descending == natural:
            self.is_descending = not natural
        else:
            self.sorted_by = None

    def heading(self, column: Column) -> str:
        return column.title + ("" if column != self.sorted_by else "↓" if self.is_descending else "↑")

    def fit(self, width: int) -> dict[int, int]:
        """The width of each column on show, by index. The current column is always among them."""
        if self._fitted[0] != (state := (width, self.column, self.sorted_by)):
            self._fitted = state, self._fit(width)
        return self._fitted[1]

    def _fit(self, width: int) -> dict[int, int]:
        pairs = list(zip(self._natural, self.columns, strict=True))
        wanted = [max(natural, cell_len(self.heading(column))) for natural, column in pairs]
        least = [
            min(want, self._narrowest(*pair), max(4, width * 3 // 5)) for want, pair in zip(wanted, pairs, strict=True)
        ]
        if (wide := self._wide) is not None:
            # It leaves room for all that comes before the next list, such as the top words.
            end = next((at for at in range(wide + 1, len(least)) if self.columns[at].kind == "list"), len(least))
            left = width - sum(GAP + max(least[at], min(wanted[at], width // 3)) for at in range(end) if at != wide)
            least[wide] = min(wanted[wide], max(least[wide], left))
        self._first_scrolled = min(self._first_scrolled, max(1, self.column))
        while self._first_scrolled < self.column and (
            least[0] + sum(GAP + each for each in least[self._first_scrolled : self.column + 1]) > width
        ):
            self._first_scrolled += 1
        widths, spare = {}, width + GAP
        for index in [0, *range(self._first_scrolled, len(least))]:
            needed = least[index] if self.columns[index].is_numeric else min(least[index], _GLIMPSE)
            if needed + GAP > spare and index > self.column:
                break
            widths[index] = max(1, min(least[index], spare - GAP))
            spare -= widths[index] + GAP
        while spare > 0 and (short := [index for index in widths if widths[index] < wanted[index]]):
            widths[min(short, key=widths.__getitem__)] += 1
            spare -= 1
        return widths

    def _narrowest(self, natural: int, column: Column) -> int:
        if column.key == "shown_label":
            return _NARROWEST_LABEL
        if not column.is_numeric:
            return _NARROWEST.get(column.kind, natural + len(column.title))
        if column.is_shaded:
            return natural
        is_matrix_cell = natural <= 2 and not column.help and len(self.columns) > _GLIMPSE // 2
        return 4 if is_matrix_cell else natural + len(column.title)

    @cached_property
    def _natural(self) -> list[int]:
        rows = self.table.rows
        sample = rows[:_MEASURED_ROWS] + rows[_MEASURED_ROWS :: max(1, len(rows) // _MEASURED_ROWS)]
        return [
            max((cell(column, row, self.scales).cell_len for row in self._widest(column) or sample), default=0)
            for column in self.columns
        ]

    def _widest(self, column: Column) -> list[Row]:
        """A number is never cut short, so a column of them is measured at its extremes."""
        if not column.is_numeric:
            return []
        values: list[Any] = [value for row in self.table.rows if (value := row.get(column.key)) is not None]
        others = values[:_MEASURED_ROWS] if column.format.endswith("g") else []
        return [{column.key: value} for value in (min(values), max(values), *others)] if values else []


@lru_cache(512)
def _folded(text: str, width: int) -> list[str]:
    lines = wrap(printable(text), width, break_on_hyphens=False)
    # Characters may be two cells wide.
    return [part for line in lines for part in chop_cells(line, width)] or [""]
