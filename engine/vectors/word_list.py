"""A file that names the rows of a matrix: a word on each line, a table, JSON or an array of strings."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import IO

import numpy as np

from engine.core.errors import InputError, SettingError
from engine.files.array_files import read_header
from engine.files.delimited import read_lines
from engine.vectors.batches import WORD_TITLE

_NUMBER = re.compile(r"-?\d[\d,]*(\.\d*)?(e[-+]?\d+)?|")
_MAX_HEADING_LINES = 5
_FEW_WORDS = 5
_LINE_ENDS = str.maketrans("\n\r", "␊␍")


def read_word_list(stream: "io.BufferedReader", counts: Collection[int]) -> list[str]:
    """The words, less any header, counts or quotes. `counts` holds the numbers of words that would fit the matrix."""
    if stream.peek().startswith(b"\x93NUMPY"):
        return _from_array(stream)
    content = stream.read()  # Whole, since JSON may have all its words on one line.
    if (words := _from_json(content)) is not None:
        return words
    lines = [line.strip(" ") for _, line in read_lines(io.BytesIO(content))]
    filled = [line for line in lines if line.strip("\t")]
    while lines and not lines[-1].strip("\t"):
        lines.pop()
    # An empty line is a word only where that makes the count right.
    lines = lines if len(lines) in counts and len(filled) not in counts else filled
    header = None
    above = min((len(lines) - count for count in counts if count <= len(lines)), default=0)
    if 0 < above <= _MAX_HEADING_LINES and _is_header(lines[above - 1]):
        header, lines = lines[above - 1], lines[above:]
    words = _word_column(lines, header)
    for quote in "\"'":
        is_quoted = [len(word) > 1 and word[0] == word[-1] == quote for word in words]
        # Whatever writes a header also quotes a word that needs it.
        if all(is_quoted) or (header and quote == '"'):
            words = [w[1:-1].replace(2 * quote, quote) if q else w for w, q in zip(words, is_quoted, strict=True)]
    return [word or " " for word in words]


def word_lines(words: Iterable[str]) -> str:
    """A word list as it is written."""
    return "".join(f"{word.translate(_LINE_ENDS)}\n" for word in words)


def word_list_needed(file_name: str) -> SettingError:
    message = f"{file_name} holds only numbers. Set “words” to a text file with each row's word on a line."
    return SettingError("Word list needed", message)


def word_list_not_needed(file_name: str) -> SettingError:
    return SettingError("Word list not needed", f"{file_name} has its own words, so leave “words” empty.")


def _from_array(stream: IO[bytes]) -> list[str]:
    content = stream.read()
    with suppress(ValueError):
        read_header(io.BytesIO(content), len(content))
        words = np.load(io.BytesIO(content), allow_pickle=False)
        if words.ndim == 1 and words.dtype.kind in "US":
            return [word if isinstance(word, str) else word.decode() for word in words.tolist()]
    raise InputError("Not a word list", "The word list is not an array of plain strings. Save it as text.")


def _from_json(content: bytes) -> list[str] | None:
    """A list of words, or a tokenizer's vocabulary that gives each word its row."""
    if not re.match(rb"(\xef\xbb\xbf)? *[\[{]", content):
        return None
    try:
        found = json.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None
    if not found:  # Two words, such as [ and ].
        return None
    if isinstance(found, dict) and all(isinstance(row, int) for row in found.values()):
        found = sorted(found, key=found.__getitem__) if set(found.values()) == set(range(len(found))) else None
    if not isinstance(found, list) or not all(isinstance(word, str) for word in found):
        message = "A word list in JSON must be a list of strings, or give each word its row, from 0."
        raise InputError("Not a word list", message)
    return [word.encode(errors="backslashreplace").decode() for word in found]


def _is_header(line: str) -> bool:
    """A data frame's column may also have no name, and is then called 0."""
    cells = [cell.strip('"#') for cell in re.split(r"[\t,; ]+", line)]
    return [cell for cell in cells if cell] == ["0"] or any(cell and WORD_TITLE.fullmatch(cell) for cell in cells)


def _word_column(lines: list[str], header: str | None) -> list[str]:
    """Where every line has the same further cells, such as a count or an id, the column that holds the words."""
    for separator in "\t,; ":
        if not lines or not all(separator in line for line in lines):
            continue
        rows = _cells(lines, separator)
        if len({len(row) for row in rows}) > 1:
            continue
        columns = [[cell.strip(" ") for cell in column] for column in zip(*rows, strict=True)]
        texts = [place for place, column in enumerate(columns) if not all(map(_NUMBER.fullmatch, column))]
        titles = _cells([header], separator)[0] if header and separator in header else []
        titled = [place for place in texts if place < len(titles) and WORD_TITLE.fullmatch(titles[place].strip())]
        # In a list such as “item 1”, “item 2”, the number is part of the word.
        are_words = len(texts) == 1 and 2 * len(set(columns[texts[0]])) > len(lines)
        if are_words or (texts and (titles or separator == "\t")):
            _check_order(columns)
            return columns[(titled or texts)[0]]
    return [line.strip("\t") for line in lines]


def _check_order(columns: list[list[str]]) -> None:
    """Numbers that name every row once, in another order than the lines, leave two ways to match words to rows."""
    count = len(columns[0])
    from_0, from_1 = (list(map(str, range(first, first + count))) for first in (0, 1))
    if from_0 in columns or from_1 in columns:
        return
    # A few counts may run from 1 by chance.
    if any(set(column) == set(from_0) or (count > _FEW_WORDS and set(column) == set(from_1)) for column in columns):
        advice = "If they are the words' rows, sort the list by them. If not, delete them."
        raise InputError("Ambiguous word list", f"The word list has numbers for its words, out of order. {advice}")


def _cells(lines: list[str], separator: str) -> list[list[str]]:
    if separator == "\t":
        return [line.split("\t") for line in lines]
    if separator == " ":
        return [line.rsplit(" ", 1) for line in lines]
    with suppress(csv.Error):
        rows = [next(csv.reader([line], delimiter=separator, strict=True)) for line in lines]
        if len({len(row) for row in rows}) == 1:
            return rows
    return [line.rsplit(separator, 1) for line in lines]
