"""Telling a table of texts from running text, and which of its columns holds the texts."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from engine.core.errors import InputError
from engine.core.text import listed
from engine.files.cells import heading_key, is_number, is_numeric, share
from engine.files.folders import ending
from engine.files.headers import is_index
from engine.files.source import Source
from engine.files.table_reader import InputTable, first_lines, is_table, read_table
from engine.vectors.batches import excerpt
from engine.vectors.text_columns import Cells

# Headings that name the texts, and others that show only that their row is a header.
_TEXT = {"text", "texts", "sentence", "sentences"}
_USUAL = re.compile(
    r"\w*text|(document|doc|context|content|body|review|comment|message|tweet|post|passage|paragraph|abstract|title"
    r"|description|prompt|response|question|answer|query|utterance|premise|caption|sentence|id|index|label|class"
    r"|category|topic|genre|sentiment|intent)s?\d?"
)
_TWO_WORDS = re.compile(r"[^\W\d][^\w\s]* +[^\w\s]*[^\W\d]|[\u0e00-\u0e7f\u3040-\u9fff]{4}")


def table_in(
    source: Source, names: Collection[str] = (), header: bool | None = None, is_expected: bool = False
) -> InputTable | None:
    """None for running text, which must then be opened again. `names` are headings that the user gave or may use."""
    is_header = partial(_is_header, set(map(heading_key, names)), _is_named_as_table(source.name))
    if not (header or is_table(source, is_header)):
        lines = [line for _, line in first_lines(source.stream.peek()) if line.strip()]
        if share(lambda line: line.startswith('{"'), lines) >= 0.5 or (lines and "json" in ending(source.name)):
            message = f"{source.name} seems to be JSON Lines, but starts with {excerpt(lines[0])}."
            raise InputError("Bad JSON", f'{message} Each line must be a record, such as {{"text": "Dogs bark"}}.')
        return None
    table = read_table(source, is_header, header, is_prose=True)
    if header or is_expected or _has_sure_columns(table):
        return table
    if table.headings:  # “Review, then send” starts no table.
        known = [each for each in table.headings if each in names or _USUAL.fullmatch(heading_key(each))]
        return table if not (table.dialect and table.dialect.is_padded) or len(known) > 1 else None
    rows = [cells for _, cells in table.sample]
    has_thousands = share(lambda cells: re.search(r"\d,\d{3}\b", ",".join(cells)), rows) > 0.5
    has_numbers = any(is_numeric(table.cells(place)) for place in table.places())
    return table if has_numbers and not has_thousands and len(_prose_columns(table)) == 1 else None


def text_column(table: InputTable, column: str | None, advice: str) -> int:
    """The place of the column that the user names or numbers, or else of the only one that it can be."""
    if column is not None:
        place = table.find(column)
        if place is None and not (column.isdecimal() and int(column) < table.width):
            raise table.doubt("No such column", f"There is no column “{column}”.", advice)
        return int(column) if place is None else place
    keys, prose = [heading_key(each) for each in table.headings or ()], _prose_columns(table)
    named = [place for place, key in enumerate(keys) if key in _TEXT or (key == "document" and place in prose)]
    numbers = {place for place in table.places() if keys and is_numeric(table.cells(place))}
    found = [place for place in named if place not in numbers] or prose or table.places()
    if len(found := [] if numbers.issuperset(found) else found) != 1:
        choices = listed([f"“{table.headings[place]}”" if table.headings else str(place) for place in found])
        cause = f"The texts could be in any of the columns {choices}." if found else "No column holds text."
        raise table.doubt("Column unclear", cause, advice)
    # A number shows that the first row is no header.
    if not (keys or table.width == 1 or (_has_sure_columns(table) and any(map(is_number, table.sample[0][1])))):
        cause = f"The texts seem to be in column {found[0]}, but no heading says so."
        raise table.doubt("Column unclear", cause, advice)
    return found[0]


def other_columns(table: InputTable, used: Collection[int]) -> dict[str, int]:
    """The places of the other columns by heading, less the numbers that pandas and R give their rows."""
    others: dict[str, int] = {}
    for place, heading in enumerate(table.headings or [""] * table.width):
        if place not in used and not (table.headings and is_index(heading, table.cells(place))):
            others[f"{heading} {place}" if heading in others else heading or str(place)] = place
    return others


def texts_in(table: InputTable, place: int) -> Iterator[tuple[str, Cells]]:
    """Each cell on one line, with the rest of its row. A list holds one text's words, or several texts."""
    others = other_columns(table, [place])
    for number, cells in table:
        cell, rest = cells[place], {heading: cells[at] for heading, at in others.items()}
        if isinstance(cell, list) and all(isinstance(each, str) for each in cell):
            texts = cell if share(is_several_words, cell) > 0.5 else [" ".join(cell)]
            yield from ((_on_one_line(text), rest) for text in texts)
        elif isinstance(cell, list | dict | bytes):
            message = f"{table.unit} {number:,} of {table.name} holds a {type(cell).__name__} where its text should be."
            raise InputError("Not text", f"{message} Save a record for each text, with the text as a plain string.")
        else:
            yield _on_one_line(str(cell)), rest


def is_several_words(text: str) -> bool:
    return len(text.split(maxsplit=1)) > 1


def _on_one_line(text: str) -> str:
    # JSON can hold half of a character, which neither UTF-8 nor a tokenizer can.
    return " ".join((text if text.isascii() else text.encode(errors="replace").decode()).splitlines())


def _is_header(names: set[str], is_named_as_table: bool, cells: list[str]) -> bool | None:
    keys = list(map(heading_key, cells))
    if len(cells) == 1:  # A document may well start with the title “Abstract”.
        is_usual = is_named_as_table and (keys[0] == "0" or bool(_USUAL.fullmatch(keys[0])))
        return (cells[0].lower().strip() in _TEXT | {"document"} or keys[0] in names or is_usual) or None
    has_sentence = any(cell.endswith(".") or len(cell.split()) > 3 for cell in cells)
    if (has_sentence or is_number(cells[0])) and names.isdisjoint(keys):
        return None
    usual = sum(bool(_USUAL.fullmatch(key)) for key in keys)
    is_named = not (names | _TEXT).isdisjoint(keys)
    return is_named or usual > any(map(is_several_words, cells)) or None


def _is_named_as_table(name: str) -> bool:
    return ending(name) in (".csv", ".tsv")


def _has_sure_columns(table: InputTable) -> bool:
    """Whether the columns cannot be an accident of punctuation."""
    return not table.dialect or table.dialect.separator == "\t" or _is_named_as_table(table.name)


def _prose_columns(table: InputTable) -> list[int]:
    """Those whose cells are mostly several words."""

    def is_prose(cell: Any) -> object:
        return _TWO_WORDS.search((" ".join(map(str, cell[:50])) if isinstance(cell, list) else str(cell))[:200])

    return [place for place in table.places() if share(is_prose, table.cells(place)) >= 0.5]
