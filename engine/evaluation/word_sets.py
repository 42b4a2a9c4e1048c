"""A set of words that was typed, or is in a file."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.settings import user_path
from engine.core.text import counted, listed
from engine.files.cells import heading_key, is_number, share
from engine.files.json_values import python_list
from engine.files.lines import read_lines
from engine.files.source import Source, open_source
from engine.files.table_reader import InputTable, first_lines, is_table, read_table
from engine.vectors.text_tables import table_in, text_column, texts_in

MAX_ENTRIES = 20_000

_FILE_NAME = re.compile(r"\.(txt|csv|tsv|json|gz)$|^(~|\.{0,2})/", re.IGNORECASE)
# Lexicons such as Hu and Liu's have comments after a semicolon.
_NOT_DATA = re.compile(r"[\s,;|:-]*$|\s*(#+|;+|//|%+) |sep=.$|```")
# The name of a set before its words, as in “Female: she, her”, or with its role in an association test.
_SET_NAME = re.compile(r"(targ|attr)\w*\d\t[^\t]*\t|[^\t,;:]+:\s+(?=.*[\t,;])")
_RUNNING_TEXT = re.compile(r"(?:[^\s,;:|]+ ){3}\w|\w \w+[.?!]")
_HEADINGS = ("word", "words", "term", "terms", "token")
_SHOWN = 20


def read_word_set(typed: Sequence[str], whole_lines: bool) -> tuple[list[str], list[str]]:
    """The entries, and notes on how they were read. A lone entry that names a file stands for what is in it."""
    entries, notes = list(dict.fromkeys(typed)), list[str]()
    if len(typed) == 1 and (_FILE_NAME.search(typed[0]) or _is_file(typed[0])):
        with open_source(path := user_path(typed[0]), Progress()) as source:
            whole_lines = whole_lines or _holds_sentences(source)
            found = _sentences(source, path) if whole_lines else _words(source)
        entries = list(dict.fromkeys(filter(None, map(str.strip, found))))
        shown = listed([f"“{entry[:40]}”" for entry in entries], 3 if whole_lines else _SHOWN)
        notes = [f"Read {counted(len(entries), 'sentence' if whole_lines else 'word')} from {source.name}: {shown}."]
    if len(entries) > MAX_ENTRIES:
        raise InputError("Too many words", f"A list holds at most {MAX_ENTRIES:,}.")
    return entries, notes


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except (OSError, ValueError):  # A sentence may be too long for a name.
        return False


def _holds_sentences(source: Source) -> bool:
    lines = [line for _, line in first_lines(source.stream.peek()) if not _NOT_DATA.match(line)]
    # One line of words with spaces between is a list, unless it ends as a sentence does.
    is_list = len(lines) == 1 and not re.search(r"[.?!]", lines[0])
    return not is_list and share(_RUNNING_TEXT.search, lines) >= 0.5


def _lines(source: Source) -> list[str]:
    return list(islice((line for _, line in read_lines(source.stream) if not _NOT_DATA.match(line)), MAX_ENTRIES + 1))


def _sentences(source: Source, path: str | Path) -> list[str]:
    if table := table_in(source):
        place = text_column(table, None, "Put the heading “sentence” above the one to read.")
        return [text for text, _ in islice(texts_in(table, place), MAX_ENTRIES + 1)]
    with open_source(path, Progress()) as source:
        return python_list("\n".join(lines := _lines(source))) or lines


def _is_header(cells: list[str]) -> bool | None:
    """At the top of a plain list, “token” is a word like any other."""
    return (any(heading_key(cell) in _HEADINGS for cell in cells) and cells != ["token"]) or None


def _words(source: Source) -> list[str]:
    start = source.stream.peek()
    is_header = _is_header if b"\n" in start.strip() else lambda _: None
    if is_table(source, is_header) and not re.search(rb"(?m)^(targ|attr)\w*\d\t", start):
        return _from_table(read_table(source, is_header, is_prose=True))
    lines = _lines(source)
    # Below a lone word, “word” is just another.
    top = next((place for place, line in enumerate(lines) if " " not in line.strip()), 0)
    lines = lines[top + 1 :] if lines[top + 1 :] and _is_header([lines[top]]) else lines
    if words := python_list("\n".join(lines)):
        return words
    if sum(bool(_SET_NAME.match(line)) for line in lines) > 1:
        raise InputError("Several sets of words", f"{source.name} names several sets. Put each in a file of its own.")
    rows = [re.split("[,;|\t]", line[name.end() :] if (name := _SET_NAME.match(line)) else line) for line in lines]
    if len(rows) == 1 == len(rows[0]):
        return rows[0][0].split()
    # Numbers beside words are counts or ranks.
    return [
        cell.strip(' \xa0"“”[]')
        for row in rows
        for cell in row
        if not (is_number(cell) and not all(map(is_number, row)))
    ]


def _from_table(table: InputTable) -> list[str]:
    """The column under a known heading, or else the only one with text, or else the only row."""
    table.sample = list(islice(table.rows, MAX_ENTRIES + 1))
    rows = [cells for _, cells in table.sample if not _NOT_DATA.match(str(cells[0]) or "cell")]
    texts = [at for at in table.places() if not all(map(is_number, table.cells(at)))] or table.places()
    places = texts if (named := table.find(*_HEADINGS)) is None else [named]
    if places[1:] and (table.headings or rows[1:]):
        advice = "Put the heading “word” above the one to read, or one word on each line."
        raise table.doubt("Ambiguous word list", "The list has several columns of text.", advice)
    rows = rows[:-1] if rows and table.headings and table.width > 1 and str(rows[-1][0]).lower() == "total" else rows
    cells = [row[at] for row in rows for at in places if at < len(row)]
    return [str(entry) for cell in cells for entry in (cell if isinstance(cell, list) else [cell])]
