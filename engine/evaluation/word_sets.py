"""A set of words that was typed, or is in a file."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.settings import user_path
from engine.files.delimited import read_lines
from engine.files.source import open_source

MAX_ENTRIES = 20_000

_FILE_NAME = re.compile(r"\.(txt|csv|tsv|json|gz)$|^(~|\.{0,2})/", re.IGNORECASE)
_NOT_DATA = re.compile(r"[\s,;|:-]*$|\s*#+ |sep=.$|```")
_HEADINGS = ("word", "words", "term", "terms")
_TITLE_LINES = 5


def read_word_set(typed: Sequence[str], whole_lines: bool) -> tuple[list[str], list[str]]:
    """The entries, and notes on how they were read. A lone entry that names a file stands for what is in it."""
    entries, notes = list(typed), list[str]()
    if len(typed) == 1 and (_FILE_NAME.search(typed[0]) or _is_file(typed[0])):
        with open_source(user_path(typed[0]), Progress()) as source:
            filled = (
                line.strip() if whole_lines else line
                for _, line in read_lines(source.stream)
                if not _NOT_DATA.match(line)
            )
            entries = list(islice(filled, MAX_ENTRIES + 1))
        if not whole_lines:
            entries, notes = _words_of(entries, typed[0])
    if len(entries) > MAX_ENTRIES:
        raise InputError("Too many words", f"A list holds at most {MAX_ENTRIES:,}.")
    return list(dict.fromkeys(entries)), notes


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except (OSError, ValueError):  # A sentence may be too long for a name.
        return False


def _words_of(lines: list[str], name: str) -> tuple[list[str], list[str]]:
    """The column under a heading such as “word”, or else every cell. Numbers beside words are counts or ranks."""
    rows = [[cell.strip(' \xa0"“”[]') for cell in re.split("[,;|\t]", line)] for line in lines]
    if len(rows) == 1 == len(rows[0]):
        return rows[0][0].split(), []
    for number, row in enumerate(rows[:-1][:_TITLE_LINES]):
        if places := [place for place, cell in enumerate(row) if cell.lower() in _HEADINGS]:
            cells = [below[places[0]] for below in rows[number + 1 :] if len(below) > places[0]]
            has_total = len(row) > 1 and rows[-1][0].lower() == "total"
            return list(filter(None, cells[: -1 if has_total else None])), [
                f"Took “{row[places[0]]}” in {name} for a heading."
            ]
        # Below a lone word, “word” is just another.
        if len(row) == 1 and " " not in row[0]:
            break
    is_number = re.compile(r"[-+]?[\d.]+").fullmatch
    has_words = any(cell and not is_number(cell) for row in rows for cell in row)
    return [cell for row in rows for cell in row if cell and not (has_words and row[1:] and is_number(cell))], []
