"""Tables as CSV, TSV, JSON, Markdown, LaTeX and images, with users' words kept as text."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from engine.core.errors import SettingError
from engine.core.plots import chart_of
from engine.core.tables import Column, Row, Table
from engine.core.text import printable
from engine.files.output import new_file

_LONG_CELL = 30
# How many fit across an article's page, in the small type of a table.
_PAGE_CHARACTERS = 74
# These headings mean nothing without the column before them.
_DEPENDENT_TITLES = ("±", "p", "from", "to")
_ROW_NUMBER = Column("row number", "Row", "int")
# Highlights have no shades in print, so the weaker ones go.
_BOLD_MARK = 0.5
_LATEX_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        # Braced, so that neither becomes an option of the \\ that ends the row above.
        **{character: f"{{{character}}}" for character in "[]*"},
        "Δ": r"$\Delta$",
        "σ": r"$\sigma$",
        "≈": r"$\approx$",
        "≠": r"$\neq$",
        "∞": r"$\infty$",
        "●": r"$\bullet$",
        "○": r"$\circ$",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "λ": r"$\lambda$",
        "α": r"$\alpha$",
        "ρ": r"$\rho$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "−": "$-$",
        "√": r"$\surd$",
        "‖": r"$\|$",
        "✓": r"$\surd$",
        "✎": r"\dag{}",
        "★": r"$\star$",
        "→": r"$\rightarrow$",
        "←": r"$\leftarrow$",
        "↔": r"$\leftrightarrow$",
        **{chr(0x2400 + code): rf"\texttt{{0x{code:02x}}}" for code in range(0x20)},
    }
)


def spreadsheet_text(text: str) -> str:
    """Text that no spreadsheet takes for a formula."""
    return printable("'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text)


def styled_cell(column: Column, row: Row, escape: Callable[[str], str], bold: str, best: str | None = None) -> str:
    """A cell in some markup. `bold` is that markup's template, for a list's bold members or the column's `best`."""
    value = row.get(column.key)
    if column.bold and value:
        return ", ".join(bold % escape(member) if member in row[column.bold] else escape(member) for member in value)
    if column.marks:
        return "".join(
            bold % escape(text) if level >= _BOLD_MARK else escape(text) for text, level in column.stretches(row)
        )
    shown = column.show(value)
    return bold % escape(shown) if shown == best and not row.get("is_reference") else escape(shown)


def _delimited(table: Table, delimiter: str) -> str:
    output = io.StringIO()
    writer = csv.writer(output, delimiter=delimiter, lineterminator="\n")
    writer.writerow(spreadsheet_text(column.key) for column in table.columns)
    for row in table.rows:
        cells = (row.get(column.key) for column in table.columns)
        flat = (", ".join(cell) if isinstance(cell, list) else cell for cell in cells)
        writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in flat)
    return output.getvalue()


def _json(table: Table) -> str:
    rows = (json.dumps({column.key: row.get(column.key) for column in table.columns}) for row in table.rows)
    return "[\n" + ",\n".join(rows) + "\n]\n"


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", printable(text))


def _markdown(table: Table) -> str:
    columns = table.visible_columns
    grid = [
        [_escape_markdown(column.title) for column in columns],
        ["---:" if column.is_numeric else "---" for column in columns],
        *([styled_cell(column, row, _escape_markdown, "**%s**") for column in columns] for row in table.rows),
    ]
    lines = [f"| {' | '.join(cells)} |" for cells in grid]
    return (
        "\n".join(
            [f"**{_escape_markdown(table.title)}**\n", *lines, *(f"\n{_escape_markdown(note)}" for note in table.notes)]
        )
        + "\n"
    )


def _escape_latex(text: str) -> str:
    return printable(text).translate(_LATEX_ESCAPES).replace("--", "-{}-")


def _latex_number(text: str) -> str:
    return _escape_latex(text).replace("-", "$-$")


def _room_and_alignment(table: Table, column: Column) -> tuple[int, str]:
    longest = max(map(len, [column.title, *(column.show(row.get(column.key)) for row in table.rows)]))
    if longest > _LONG_CELL and not column.is_numeric:
        return _PAGE_CHARACTERS // 3 + 2, r"p{0.33\linewidth}"
    return longest + 2, "r" if column.is_numeric else "l"


def _namings(table: Table) -> list[list[Column]]:
    """Sets of columns that say which row is which, the best first."""

    def distinct(columns: list[Column]) -> int:
        return len({tuple(column.show(row.get(column.key)) for column in columns) for row in table.rows})

    first, *others = table.visible_columns
    names = leading = [first, *(column for column in others[:1] if column.link)]
    for column in others:
        if (column.link or column.kind == "text") and distinct([*names, column]) > distinct(names):
            names = [*names, column]
    numbered = [[_ROW_NUMBER, *leading], [_ROW_NUMBER]]
    return [names, *numbered] if distinct(names) == len(table.rows) else numbered


def _kept_together(columns: Iterable[Column]) -> list[list[Column]]:
    groups: list[list[Column]] = []
    for column in columns:
        if groups and column.title in _DEPENDENT_TITLES:
            groups[-1].append(column)
        else:
            groups.append([column])
    return groups


def _parts(table: Table) -> list[Table]:
    """The table in parts that each fit a page, and each name their rows."""
    table = replace(table, rows=[{**row, _ROW_NUMBER.key: number} for number, row in enumerate(table.rows, 1)])
    columns, groups = table.visible_columns, _kept_together(table.visible_columns)
    widths = {column: _room_and_alignment(table, column)[0] for column in (_ROW_NUMBER, *columns)}

    def fits(*parts: list[Column]) -> bool:
        return sum(widths[column] for column in set(chain(*parts))) <= _PAGE_CHARACTERS

    if fits(columns):
        return [table] if columns else []
    namings = _namings(table)
    naming = next((each for each in namings if all(fits(each, group) for group in groups)), namings[-1])
    parts = [naming]
    for group in groups:
        if not fits(parts[-1], group) and set(parts[-1]) != set(naming):
            parts.append(naming)
        parts[-1] = [*parts[-1], *group]
    return [replace(table, columns=[column for column in widths if column in part]) for part in parts]


def _tabular(table: Table, rules: Sequence[str]) -> str:
    columns, best = table.visible_columns, table.best_cells()

    def cell(column: Column, row: Row) -> str:
        escape = _latex_number if column.is_numeric else _escape_latex
        return styled_cell(column, row, escape, r"\textbf{%s}", best.get(column.key))

    lines = [
        rf"\begin{{tabular}}{{{''.join(_room_and_alignment(table, column)[1] for column in columns)}}}",
        rules[0],
        " & ".join(_escape_latex(column.title) for column in columns) + r" \\",
        rules[1],
        *(" & ".join(cell(column, row) for column in columns) + r" \\" for row in table.rows),
        rules[2],
        r"\end{tabular}",
    ]
    return "\n".join(lines)


def _latex(table: Table, rules: Sequence[str] = (r"\hline",) * 3) -> str:
    caption = [table.title + ".", *["The best of each score is in bold."] * bool(table.best_cells()), *table.notes]
    lines = [
        r"\begin{table}",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{_escape_latex(' '.join(caption))}}}",
        rf"\label{{tab:{re.sub('[^A-Za-z0-9]+', '-', table.key)}}}\smallskip",
        "\n\\par\\medskip\n".join(_tabular(part, rules) for part in _parts(table)),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


FORMATS: dict[str, Callable[[Table], str]] = {
    "csv": lambda table: _delimited(table, ","),
    "tsv": lambda table: _delimited(table, "\t"),
    "json": _json,
    "markdown": _markdown,
    "latex": _latex,
    "booktabs": lambda table: _latex(table, (r"\toprule", r"\midrule", r"\bottomrule")),
}
# These carry a table's title and notes, so one file can hold several.
DOCUMENT_FORMATS = ("markdown", "latex", "booktabs")
IMAGE_FORMATS = ("pdf", "svg", "png")
SUFFIXES = {".csv": "csv", ".tsv": "tsv", ".json": "json", ".md": "markdown", ".tex": "latex"}
SUFFIXES |= {f".{name}": name for name in IMAGE_FORMATS}


def format_for(path: str | Path) -> str:
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise SettingError("Unknown format", f"End the file's name in one of {', '.join(SUFFIXES)}.")
    return SUFFIXES[suffix]


def drawable(tables: Sequence[Table]) -> list[Table]:
    return [table for table in tables if chart_of(table)]


def write_tables(tables: Sequence[Table], path: str | Path, overwrite: bool, format_name: str | None = None) -> None:
    format_name = format_name or format_for(path)
    if format_name in IMAGE_FORMATS and not (tables := drawable(tables)):
        advice = "End the file's name in .csv, .md or .tex, or choose a table that is a figure."
        raise SettingError("Nothing to draw", f"This result has no plot. {advice}")
    if len(tables) > 1 and format_name not in (*DOCUMENT_FORMATS, "pdf"):
        others = "PDF" if format_name in IMAGE_FORMATS else "Markdown or LaTeX"
        advice = f"Write {others}, or set “table” to one of {', '.join(table.key for table in tables)}."
        raise SettingError("Several tables", f"A {format_name.upper()} file holds one table. {advice}")
    if format_name in IMAGE_FORMATS:
        from engine.files.images import image  # Loads matplotlib.

        content = image(tables, format_name)
    else:
        content = "\n".join(map(FORMATS[format_name], tables)).encode()
    with new_file(path, overwrite) as temporary:
        temporary.write_bytes(content)
