"""What a method of the Python API returns."""

import os
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from typing import Any

from engine.core.tables import Row, Table
from engine.core.text import counted, printable
from engine.files.table_formats import styled_cell, write_tables
from engine.operations.performing import Outcome
from sparsekb_tui.commands.printing import lay_out, notes_apart_from, or_empty

SHOWN_ROWS = 25


class Result:
    """An operation's main table. `result["key"]` gives another of its tables, and `result.tables` their keys."""

    def __init__(self, outcome: Outcome, table: Table | None = None) -> None:
        self._outcome, self._tables = outcome, [table] if table else or_empty(outcome.tables)
        self._table = self._tables[0]

    @property
    def title(self) -> str:
        return self._table.title

    @property
    def rows(self) -> list[Row]:
        """A dictionary for each row, as the command prints with `--json`."""
        return [{column.key: row.get(column.key) for column in self._table.columns} for row in self._table.rows]

    @property
    def notes(self) -> list[str]:
        """What a reader must know before quoting the figures: this table's notes, and then the rest of the result's."""
        return list(dict.fromkeys([*self._table.notes, *self._outcome.notes]))

    @property
    def tables(self) -> list[str]:
        return [table.key for table in self._tables]

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, key: str) -> "Result":
        if key not in self.tables:
            raise KeyError(f"This result has no table {key!r}, but {', '.join(self.tables)}. Its rows are in .rows.")
        return Result(self._outcome, self._tables[self.tables.index(key)])

    def to_pandas(self) -> Any:
        """The rows as a pandas DataFrame. pandas must be installed."""
        import pandas

        return pandas.DataFrame(self.rows, columns=[column.key for column in self._table.columns])

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the table, or its plot, in the format of the file's ending, as `--output` does."""
        write_tables([self._table], os.fspath(path), overwrite)

    def _preview(self) -> Table:
        rows, others = self._table.rows, self.tables[1:]
        notes = notes_apart_from([self._table], self._outcome)
        notes += [f"The first {SHOWN_ROWS} of {counted(len(rows), 'row')}."] if len(rows) > SHOWN_ROWS else []
        notes += [f"Other tables: {', '.join(f'[{key!r}]' for key in others)}."] if others else []
        return replace(self._table, rows=rows[:SHOWN_ROWS], notes=[*self._table.notes, *notes])

    def __repr__(self) -> str:
        from rich.console import Console

        console = Console(color_system=None, force_jupyter=False)
        with console.capture() as text:
            lay_out([self._preview()], [], console)
        return text.get().rstrip()

    def _repr_html_(self) -> str:
        table = self._preview()

        def text(value: str) -> str:
            return escape(printable(value))

        def line(tag: str, cells: list[str]) -> str:
            sides = ("right" if column.is_numeric else "left" for column in table.visible_columns)
            return "".join(
                f'<{tag} style="text-align:{s}">{cell}</{tag}>' for s, cell in zip(sides, cells, strict=True)
            )

        lines = [line("th", [text(column.title) for column in table.visible_columns])]
        lines += [
            line("td", [styled_cell(column, row, text, "<b>%s</b>") for column in table.visible_columns])
            for row in table.rows
        ]
        grid, notes = "".join(f"<tr>{each}</tr>" for each in lines), (f"<p><i>{text(n)}</i></p>" for n in table.notes)
        # These classes keep a notebook from reading a word such as $5 as mathematics.
        classes = "tex2jax_ignore mathjax_ignore"
        return f'<div class="{classes}"><b>{text(table.title)}</b><table>{grid}</table>{"".join(notes)}</div>'
