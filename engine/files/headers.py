"""Where a table's data begins: below any title, and below a header if the headings or the cells prove one."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import mode
from typing import Any

from engine.files.cells import NO_NUMBER, Row, counts_up, heading_key, is_number, is_numeric
from engine.files.separated import TOP_ROWS, HeaderTest

Rows = Sequence[list[Any]]

# What pandas, R, spreadsheets and databases call columns that have no name.
_AUTOMATIC = re.compile(r"(v|x|c|col|column|field|unnamed)(\d+)")
# As Matrix Market and KONECT begin their files.
_PERCENT_COMMENT = re.compile(r"%+( |$)|%%\w")
_HEADING = re.compile(rf"(?!({NO_NUMBER.pattern})$)\W*[^\W\d].*", re.IGNORECASE)
_INDEX = re.compile(r"|Unnamed: 0(\.\d+)?|__index_level_\d+__|\.\.\.1")


def find_header(sample: Sequence[Row], is_header: HeaderTest, header: bool | None) -> int | None:
    """The place of the header among a table's first rows. `header` is the user's word on whether there is one."""
    rows, top = [cells for _, cells in sample], title_rows(sample, header)
    if header is False or not rows:
        return None
    verdicts = [is_header([str(cell).strip() for cell in cells]) for cells in rows[: top + TOP_ROWS]]
    for place, verdict in enumerate(verdicts):
        cells, below = rows[place], rows[place + 1 :]
        if verdict and (all(_is_title(each, cells, below) for each in rows[top:place]) or _names_columns(cells, below)):
            return place
    return top if header or (verdicts[top] is None and _names_columns(rows[top], rows[top + 1 :])) else None


def title_rows(sample: Sequence[Row], header: bool | None) -> int:
    """How many rows come before the table: those that fill one cell, and prose that an empty line sets apart."""
    width = mode([_filled(cells) for _, cells in reversed(sample)] or [0])
    for place, ((line, cells), (following, _)) in enumerate(pairwise(sample) if width > 1 else ()):
        is_apart = (
            following > line + 1 and _filled(cells) != width and len(" ".join(map(str, cells)).split()) > width + 1
        )
        is_lone = len(cells) == 1 if header is False else _filled(cells) == 1
        if not (is_lone or is_apart or _PERCENT_COMMENT.match(str(cells[0]))):
            return place
    return len(sample) - 1 if width > 1 else 0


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


def _is_title(cells: list[Any], header: list[Any], below: Rows) -> bool:
    """A title has another shape than the table, or is prose that holds the separator and shares no cell with it."""
    is_prose = len(" ".join(map(str, cells)).split()) > 2 * len(header) + 1 and " " in str(cells[0])
    recurs = any(cell == other != "" for row in below for cell, other in zip(cells, row, strict=False))
    return _filled(cells) != _filled(header) or (is_prose and not recurs)


def _names_columns(first: list[Any], below: Rows) -> bool:
    """Whether a row of unknown headings is a header beyond doubt."""
    below = [cells for cells in below[:TOP_ROWS] if cells != first]
    if len(first) < 2 or not below:
        return False
    # A header may be one short, so its cells are matched from the right.
    shift = is_unnamed(first, below)
    columns = [[row[at + shift] for row in below if at + shift < len(row)] for at in range(len(first))]
    if is_automatic(first):
        is_named_alike = all(_AUTOMATIC.fullmatch(heading_key(cell)) for cell in below[0])
        is_like_data = all(map(is_numeric, columns[:2])) if is_number(first[-1]) else is_named_alike
        return first[0] == "" or not is_like_data
    if first[0] == "" and all(first[1:]) and counts_up(columns[0]):
        return True
    # A word above a column of numbers, where no number is.
    words = (cells for cell, cells in zip(first, columns, strict=True) if _HEADING.fullmatch(str(cell)))
    return not any(map(is_number, first)) and any(map(_are_numbers, words))


def _are_numbers(cells: list[Any]) -> bool:
    return any(map(is_number, cells)) and all(is_number(cell) or NO_NUMBER.fullmatch(str(cell)) for cell in cells)
