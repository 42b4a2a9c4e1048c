"""Results laid out for people to read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from engine.core.tables import Table
from engine.operations.performing import Outcome

_NAME_WIDTH = 20


def or_empty(tables: list[Table]) -> list[Table]:
    return tables or [Table("empty", "Nothing was left to do", [], [])]


def notes_apart_from(shown: Sequence[Table], outcome: Outcome) -> list[str]:
    """The outcome's other notes. Those of a table that is not shown say which one they are about."""
    seen = {note for table in shown for note in table.notes}
    # Backwards, so that a note which several tables share goes by the first.
    titles = {note: table.title for table in reversed(outcome.tables) for note in table.notes}
    return [f"{titles[note]}: {note}" if note in titles else note for note in outcome.notes if note not in seen]


def _within(table: Table, width: int) -> Table:
    """A shaded table that is too wide would be squeezed to nothing, so a note stands in for it."""
    shaded = [max(len(column.title), 6) + 1 for column in table.columns if column.is_shaded]
    if not shaded or _NAME_WIDTH + sum(shaded) <= width:
        return table
    note = f"Its {len(shaded):,} columns do not fit. Add “--table {table.key} --output FILE.png”, or FILE.csv."
    return replace(table, rows=[], notes=[*table.notes, note])


def lay_out(tables: list[Table], other_notes: Sequence[str], console: Any = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid

    from sparsekb_tui.cells import bar_scales, cell, plain

    console, tables = console or Console(), sorted(tables, key=lambda table: not table.leads)
    tables = [_within(table, console.width) for table in tables]
    for table in tables:
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for column in table.visible_columns:
            justify: Any = "right" if column.kind in ("int", "float") else "left"
            grid.add_column(plain(column.title), justify=justify, overflow="fold", no_wrap=column.link == "run")
        scales = bar_scales(table)
        for row in table.rows:
            grid.add_row(*(cell(column, row, scales) for column in table.visible_columns))
        key = plain(f"  --table {table.key}" if len(tables) > 1 else "", "dim")
        console.print(plain("") + plain(table.title, "bold cyan") + key)
        if table.rows:
            console.print(grid)
        for note in [*table.notes, *(other_notes if table is tables[-1] else ())]:
            console.print(plain(note, "italic"))
        console.print()
