"""Tables as people type them and spreadsheets save them."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from engine.core.errors import InputError
from engine.files.source import MAX_LINE_BYTES

_SAMPLE_LINES = 100
_MAX_CELL_BREAKS = 10
# Blank lines, Markdown's fences and Excel's hint at the separator.
_NOT_DATA = re.compile(r"\s*($|```|sep=.$)")
_COMMENT = re.compile(r"\s*#+( |\s*$)")
_QUOTED = re.compile(r'"[^"]*"')
# In order of preference. A lone comma between digits may be a decimal one, so it is no evidence.
_SEPARATORS = {"\t": r"\S *\t\s*\S", ";": ";", "|": r"\|", ",": r"(?<!\d),|,(?!\d)|,[\d.]+,"}


def read_rows(stream: IO[bytes], comments: list[int] | None = None) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and stripped cells of each row, and add the numbers of comment lines to `comments`.

    `# text` is a comment. `#text` is one only if it lacks the shape of a row, since words such as #nlp start so.
    """
    skipped = [] if comments is None else comments
    lines = _data_lines(stream, skipped)
    ahead = deque(islice(lines, _SAMPLE_LINES))
    sample = [line for _, line in ahead]
    plain = [line for line in sample if not _is_hashed(line)] or sample
    separator = _find_separator(sample) or _find_separator(plain) or " "
    counts = [count for line in plain if (count := len(_unquote(line, separator) or ())) > 1]
    # Until a row has been read, a broken one is expected to be as wide as most.
    widths, width = set(counts), max(reversed(counts), key=counts.count, default=0)
    while ahead:
        ahead.extend(islice(lines, _SAMPLE_LINES - len(ahead)))
        number, line = ahead.popleft()
        cells = _unquote(line, separator) if '"' in line else _split(line, separator)
        cells = cells or _join_broken_cell(line, ahead, separator, width) or _split(line, separator)
        if _is_hashed(line) and not _has_row_shape(cells, separator, widths):
            skipped.append(number)
        elif any(cells := [cell.strip() for cell in cells]):
            width = len(cells) if len(cells) > 1 else width
            yield number, cells


def read_lines(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines of UTF-8 text, without their ends."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig")
    number = 0
    try:
        while line := text.readline(MAX_LINE_BYTES + 1):
            number += 1
            if len(line) > MAX_LINE_BYTES:
                raise line_too_long(number)
            if "\0" in line:
                raise not_utf8(number)
            yield number, line.removesuffix("\n")
    except UnicodeDecodeError as error:
        raise not_utf8(number + 1 + error.object[: error.start].count(b"\n")) from error
    finally:
        # The stream is the caller's to close, and may be closed already.
        with suppress(ValueError):
            text.detach()


def line_too_long(number: int) -> InputError:
    message = f"Line {number:,} is over the limit of {MAX_LINE_BYTES >> 20} MB. Check that this is the right file."
    return InputError("Line too long", message)


def not_utf8(number: int) -> InputError:
    advice = "Check that this is the right file, and save it as UTF-8 (in a spreadsheet, “CSV UTF-8”)."
    return InputError("Not UTF-8 text", f"Line {number:,} is not UTF-8 text. {advice}")


def _data_lines(stream: IO[bytes], comments: list[int]) -> Iterator[tuple[int, str]]:
    for number, line in read_lines(stream):
        if _COMMENT.match(line):
            comments.append(number)
        elif not _NOT_DATA.match(line):
            yield number, line


def _is_hashed(line: str) -> bool:
    return line.lstrip().startswith("#")


def _has_row_shape(cells: list[str], separator: str, widths: set[int]) -> bool:
    """Prose holds spaces and commas too, so it must not pass for a row by having enough of them."""
    if separator == " ":
        return len(cells) in widths
    return len(cells) >= min(widths, default=2) and (separator == "\t" or len(cells[0].split()) < 3)


def _find_separator(lines: list[str]) -> str | None:
    """The first separator that half of the lines hold outside quotes."""
    unquoted = [_QUOTED.sub("q", line) for line in lines]
    for separator, evidence in _SEPARATORS.items():
        if 2 * sum(bool(re.search(evidence, line)) for line in unquoted) >= len(lines):
            return separator
    return None


def _split(line: str, separator: str) -> list[str]:
    return re.split("[ \t]+", line.strip(" \t")) if separator == " " else line.split(separator)


def _unquote(text: str, separator: str) -> list[str] | None:
    """The cells of one row, or None where its quotes do not pair up as CSV's do."""
    if separator == " ":
        text = text.replace("\t", " ").strip()
    tight = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', text)
    try:
        return next(csv.reader([tight], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def _join_broken_cell(line: str, ahead: deque[tuple[int, str]], separator: str, width: int) -> list[str] | None:
    """Take the lines that finish a quoted cell. A stray quote stays text: two whole rows are never joined."""
    parts = [line]
    for _, following in islice(ahead, _MAX_CELL_BREAKS):
        parts.append(following)
        if sum(len(_split(part, separator)) >= width for part in parts) > 1:
            break
        if len(cells := _unquote(" ".join(parts), separator) or []) == width:
            for _ in parts[1:]:
                ahead.popleft()
            return cells
    return None
