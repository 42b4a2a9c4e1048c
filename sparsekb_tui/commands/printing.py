"""Results on standard output: laid out for a terminal, bare for a pipe."""

import sys
from itertools import chain
from typing import Any

from engine.core.errors import SettingError
from engine.core.tables import Table
from engine.core.text import printable
from engine.files.table_formats import DOCUMENT_FORMATS, FORMATS, IMAGE_FORMATS, drawable, write_tables


def emit(tables: list[Table], values: dict[str, Any]) -> None:
    chosen = choose(tables, str(values.get("table", "all")).lower())
    format_name, output = values.get("format"), values.get("output")
    if sys.stdout.isatty() and not (format_name or values.get("json")):
        return lay_out(chosen)
    # Without --table, a script gets the main table alone.
    shown = chosen if "table" in values else ((format_name in IMAGE_FORMATS and drawable(chosen)) or chosen)[:1]
    if output:
        write_tables(shown, output, bool(values.get("overwrite")), format_name)
    if values.get("json") or (format_name == "json" and not output):
        sys.stdout.buffer.write(FORMATS["json"](chosen[0]).encode())
    elif not output:
        sys.stdout.buffer.write("\n".join(map(FORMATS[format_name or "tsv"], shown)).encode())
    if format_name not in DOCUMENT_FORMATS:
        sys.stderr.writelines(f"{printable(note)}\n" for note in dict.fromkeys(chain(*(each.notes for each in shown))))
    return None


def choose(tables: list[Table], key: str) -> list[Table]:
    if len(tables) < 2:
        return tables or [Table("empty", "Nothing was left to do", [], [])]
    if chosen := [table for table in tables if key in ("all", table.key)]:
        return chosen
    raise SettingError("No such table", f"This result has: {', '.join(table.key for table in tables)}.")


def lay_out(tables: list[Table], console: Any = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid

    from sparsekb_tui.cells import bar_scales, cell, plain

    console = console or Console()
    for table in tables:
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for column in table.visible_columns:
            justify: Any = "right" if column.is_numeric else "left"
            grid.add_column(plain(column.title), justify=justify, overflow="fold", no_wrap=column.link == "run")
        scales = bar_scales(table)
        for row in table.rows:
            grid.add_row(*(cell(column, row, scales) for column in table.visible_columns))
        key = plain(f"  --table {table.key}" if len(tables) > 1 else "", "dim")
        console.print(plain("") + plain(table.title, "bold cyan") + key)
        if table.rows:
            console.print(grid)
        for note in table.notes:
            console.print(plain(note, "italic"))
        console.print()
