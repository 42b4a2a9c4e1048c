"""Where a table's data begins: below any title, and below a header if the headings or the cells prove one."""

import re
from collections.abc import Sequence
from statistics import mode
from typing import Any

from engine.files.cells import NO_NUMBER, counts_up, heading_key, is_number, is_numeric
from engine.files.separated import TOP_ROWS, HeaderTest

Rows = Sequence[list[Any]]

# What pandas, R, spreadsheets and databases call columns that have no name.
_AUTOMATIC = re.compile(r"(v|x|c|col|column|field|unnamed)(\d+)")
_INDEX = re.compile(r"|Unnamed: 0(\.\d+)?|__index_level_\d+__|\.\.\.1")


def find_header(rows: Rows, is_header: HeaderTest, header: bool | None) -> int | None:
    """The place of the header among a table's first rows. `header` is the user's word on whether there is one."""
    if header is False or not rows:
        return None
    verdicts = []
    for place, cells in enumerate(rows[:TOP_ROWS]):
        verdicts.append(is_header([str(cell).strip() for cell in cells]))
        if verdicts[-1] and all(_is_title(above, cells) for above in rows[:place]):
            return place
    place = title_rows(rows, header)
    if header:
        return place
    return (
        place if False not in verdicts[place : place + 1] and _names_columns(rows[place], rows[place + 1 :]) else None
    )


def title_rows(rows: Rows, header: bool | None) -> int:
    """How many rows come before the table. Each fills one cell, or is a comment of Matrix Market or KONECT."""
    if mode([*map(_filled, reversed(rows))] or [0]) < 2:
        return 0
    widths = (
        1 if re.match(r"%+( |$)|%%\w", str(row[0])) else len(row) if header is False else _filled(row) for row in rows
    )
    return next((place for place, width in enumerate(widths) if width > 1), 0)


def is_automatic(headings: Sequence[Any]) -> bool:
    """Whether the headings only number the columns."""
    keys = [key for key in map(heading_key, headings) if key]
    found = [match for key in keys if (match := _AUTOMATIC.fullmatch(key))]
    return counts_up(keys) or (len(found) == len(keys) and counts_up([match[2] for match in found]))


def is_index(heading: str, cells: Sequence[Any]) -> bool:
    return bool(_INDEX.fullmatch(heading)) and all(str(cell).strip().isdecimal() for cell in cells)


def is_unnamed(header: list[Any], body: Rows) -> bool:
    """R's write.table gives the column of row names no heading."""
    if not body or any(len(cells) != len(header) + 1 for cells in body):
        return False
    return counts_up([cells[0] for cells in body]) or all(map(is_number, body[0][1:]))


def _filled(cells: list[Any]) -> int:
    return max((place + 1 for place, cell in enumerate(cells) if cell != ""), default=0)


def _is_title(cells: list[Any], header: list[Any]) -> bool:
    """A title has another shape than the table, or is prose that happens to hold the separator."""
    return _filled(cells) != _filled(header) or len(" ".join(map(str, cells)).split()) > 2 * len(header) + 1


def _names_columns(first: list[Any], below: Rows) -> bool:
    """Whether a row of unknown headings is a header beyond doubt."""
    if len(first) < 2 or not below:
        return False
    # A header may be one short, so its cells are matched from the right.
    shift = is_unnamed(first, below)
    columns = [[row[at + shift] for row in below[:TOP_ROWS] if at + shift < len(row)] for at in range(len(first))]
    if is_automatic(first):
        is_like_data = all(map(is_numeric, columns[:2])) if is_number(first[-1]) else is_automatic(below[0])
        return first[0] == "" or not is_like_data
    if first[0] == "" and all(first[1:]) and counts_up(columns[0]):
        return True
    # A word above a column of numbers, where no number is.
    words = (cells for cell, cells in zip(first, columns, strict=True) if not NO_NUMBER.fullmatch(str(cell)))
    return not any(map(is_number, first)) and any(cells and all(map(is_number, cells)) for cells in words)
