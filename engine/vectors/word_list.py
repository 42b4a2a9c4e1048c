"""A file that names the rows of a matrix: a word on each line, a table, JSON or an array of strings."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

from engine.core.errors import InputError, SettingError
from engine.files.array_files import map_npy
from engine.files.cells import counts_up, is_number
from engine.files.json_values import is_json, json_values, python_list
from engine.files.lines import read_lines
from engine.files.separated import NO_SEPARATOR, TOP_ROWS, Dialect
from engine.files.signatures import NUMPY, signed_format
from engine.files.source import Source
from engine.files.table_reader import InputTable, has_schema, read_table, table_of_records
from engine.vectors.vector_columns import WORD, WORD_TITLE, roles_named, word_column

_FEW_WORDS = 5
_LINE_ENDS = str.maketrans("\n\r", "␊␍")


def read_word_list(source: Source, counts: Collection[int], columns: Sequence[str] = ()) -> list[str]:
    """The words, less any header, counts or quotes. `counts` holds the numbers of words that would fit the matrix."""
    start = source.stream.peek()
    if signed_format(start) == NUMPY:
        return _from_array(source)
    if has_schema(source):
        table = read_table(source, _is_header)
    elif is_json(start):
        unit, values = json_values(source.stream)
        table = table_of_records(source.name, unit, _in_row_order(list(values)), _is_header, header=False)
    else:
        table = _from_text(source, counts, columns)
    table.sample = list(table)
    texts = [at for at in range(table.width) if not all(map(is_number, table.cells(at)))]
    roles = roles_named(columns, table.width) if columns else [WORD] * (table.width == 1)
    place = roles.index(WORD) if WORD in roles else word_column(table, texts)
    if place is None:
        advice = "Say which holds the words, such as --columns word,skip. --columns word keeps each line whole."
        raise table.doubt("Ambiguous word list", "The word list has several columns.", advice)
    if not columns:
        _check_order([[str(cell) for cell in table.cells(at)] for at in range(table.width) if at != place])
    blank = " " if table.unit == "Line" else ""
    return [str(cells[place]).encode(errors="backslashreplace").decode() or blank for _, cells in table.sample]


def word_lines(words: Iterable[str]) -> str:
    """A word list as it is written."""
    return "".join(f"{word.translate(_LINE_ENDS)}\n" for word in words)


def word_list_needed(file_name: str) -> SettingError:
    message = f"{file_name} holds only numbers. Set “words” to a text file with each row's word on a line."
    return SettingError("Word list needed", message)


def word_list_not_needed(file_name: str) -> SettingError:
    return SettingError("Word list not needed", f"{file_name} has its own words, so leave “words” empty.")


def _from_array(source: Source) -> list[str]:
    with suppress(InputError, ValueError):
        if (words := map_npy(source)).ndim == 1 and words.dtype.kind in "US":
            return [word if isinstance(word, str) else word.decode() for word in words.tolist()]
    raise InputError("Not a word list", "The word list is not an array of plain strings. Save it as text.")


def _in_row_order(values: list[tuple[int, Any]]) -> Iterable[tuple[int, Any]]:
    """A lone object is a tokenizer's vocabulary, which gives each word its row."""
    if len(values) > 1 or not isinstance(rows := values[0][1], dict):
        return values
    if sorted(row for row in rows.values() if isinstance(row, int)) != list(range(len(rows))):
        message = "A word list in JSON must be a list of strings, or give each word its row, from 0."
        raise InputError("Not a word list", message)
    return enumerate(sorted(rows, key=rows.__getitem__), 1)


def _from_text(source: Source, counts: Collection[int], columns: Sequence[str]) -> InputTable:
    """Any line may be a word, even a # or a comma. So only the number of rows shows a header or an empty word."""
    lines = [line.strip(" ") for _, line in read_lines(source.stream)]
    filled = [line for line in lines if line.strip("\t")]
    if len(filled) not in counts and (listed := python_list("\n".join(filled))):
        return table_of_records(source.name, "Item", enumerate(listed, 1), _is_header)
    while lines and not lines[-1].strip("\t"):
        lines.pop()
    lines = lines if len(lines) in counts and len(filled) not in counts else filled
    above = min((len(lines) - count for count in counts if count <= len(lines)), default=0)
    has_header = 0 < above < TOP_ROWS and _is_header(re.split(r"[\t,; ]+", lines[above - 1]))
    rows = _split(lines[above - 1 :] if has_header else lines, bool(has_header), columns)
    headings = rows.pop(0) if has_header else None
    return InputTable(source.name, "Line", headings, sample := list(enumerate(rows, 1)), iter(sample))


def _split(lines: list[str], has_header: bool, columns: Sequence[str]) -> list[list[str]]:
    """Lines are rows of a table only where all have equally many cells."""
    # Whatever writes a header also quotes a word that needs it.
    marks = (mark for mark in "\"'" if all(line.count(mark) > 1 and mark in (line[0], line[-1]) for line in lines))
    quote = next(marks, '"' if has_header else "")
    for separator in "\t,; " * (len(columns) != 1):
        if not (lines and all(separator in line for line in lines)):
            continue
        dialect = Dialect(separator, quote=quote or '"' * (separator in ",;"))
        rows = [(dialect.quote in line and dialect.unquote([line])) or dialect.split(line) for line in lines]
        if len(set(map(len, rows))) > 1:
            rows = [line.rsplit(separator, 1) for line in lines]
        texts = [column for column in zip(*rows, strict=True) if not all(map(is_number, filter(None, column)))]
        # In “item 1”, “item 2” and in “1,000”, the number is part of the word.
        are_words = len(texts) == 1 and 2 * len(set(texts[0])) > len(lines)
        are_numbers = not texts and not all(re.fullmatch(r"\d{1,3}(,\d{3})+", line) for line in lines)
        if len(rows[0]) > 1 and (are_words or are_numbers or has_header or columns or separator == "\t"):
            return [[cell.strip(" ") for cell in row] for row in rows]
    whole = Dialect(NO_SEPARATOR, quote=quote)
    return [(line.startswith(quote) and whole.unquote([line])) or [line.strip("\t")] for line in lines]


def _is_header(cells: list[str]) -> bool | None:
    """A data frame's column may also have no name, and is then called 0."""
    named = [name for cell in cells if (name := cell.strip('"#'))]
    return named == ["0"] or any(map(WORD_TITLE.fullmatch, named)) or None


def _check_order(columns: list[list[str]]) -> None:
    """Numbers that name every row once, in another order than the lines, leave two ways to match words to rows."""
    ordered = (sorted(column, key=int) for column in columns if all(map(str.isdecimal, column)))
    # A few counts may run from 1 by chance.
    if not any(map(counts_up, columns)) and any(
        counts_up(ids) and (ids[0] == "0" or ids[_FEW_WORDS:]) for ids in ordered
    ):
        advice = "If they are the words' rows, sort the list by them. If not, delete them."
        raise InputError("Ambiguous word list", f"The word list has numbers for its words, out of order. {advice}")
