"""How a text file of vectors is laid out, judged from its first lines."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product, takewhile
from statistics import mode

from engine.core.errors import InputError
from engine.files.delimited import line_too_long
from engine.files.source import MAX_LINE_BYTES
from engine.vectors.batches import WORD_TITLE, excerpt, other_columns

HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\Z)")
FILLED_LINE = re.compile(rb"^[^\S\n]*\S.*", re.MULTILINE)
NUMBER = re.compile(rb"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
ADVICE = "Each line must hold a word and then its numbers, parted by spaces, tabs, commas or semicolons."

_NOT_FINITE = re.compile(rb"[-+]?(nan|inf|infinity)", re.IGNORECASE)
_QUOTED = re.compile(rb"""\s*(?:"((?:[^"]|""|(?<=\\)")*)"|'(.*?)')(?=[\s,;]|\Z)""")
_FRACTION = re.compile(rb"\d[.,]\d")
_ENDS_IN_DECIMAL = re.compile(rb"\s\[?[-+]?\d*\.\d+(e[-+]?\d+)?\Z")
_COUNT_AND_VECTOR = re.compile(rb"[^\t]+\t\d+\t\S+ +\S[^\t]*\Z")
# In order of preference.
_SEPARATORS = (b"\t", b";", b",", b" ")
_SAMPLE_LINES = 25
_FEW_ROWS = 10


@dataclass(frozen=True)
class Layout:
    separator: bytes = b" "
    # Whether each line starts with its number, as a data frame's do.
    is_numbered: bool = False
    has_words: bool = True
    is_word_last: bool = False
    # The marks that may stand round a word without being part of it.
    quotes: tuple[bytes, ...] = ()
    # The numbers in a row, and the places of those that count the word rather than describe it.
    width: int = 0
    unwanted: tuple[int, ...] = ()
    # The number of words, where the file states it.
    promised: int | None = None
    # Where the rows begin.
    start: int = 0

    @property
    def name(self) -> str:
        if self.separator in b",;":
            return "CSV text"
        return "GloVe text" if self.promised is None else "word2vec text"

    @cached_property
    def is_plain(self) -> bool:
        """Whether a word is just the bytes before its numbers."""
        return self.separator == b" " and not self.quotes

    def split(self, line: bytes) -> tuple[bytes, list[bytes]]:
        """The definition of the format: a line's word as written, and its values."""
        separator = self.separator
        if self.is_numbered:
            line = (line.lstrip() if separator == b" " else line).partition(separator)[2]
        if self.is_word_last:
            rest, token = line.rstrip().rpartition(separator)[::2]
            if token.endswith(b'"') and (start := line.find(separator + b'"')) >= 0 and not line.startswith(b'"'):
                rest, token = line[:start], line[start + 1 :]
            return token, self._values(rest)
        if not self.has_words:
            return b"", self._values(line)
        if self.quotes and line.lstrip().startswith(self.quotes) and (quoted := _QUOTED.match(line)):
            return quoted[0], self._values(line[quoted.end() :].lstrip(b" ").removeprefix(separator))
        if separator != b" " and separator in line:
            token, _, rest = line.partition(separator)
            return token, self._values(rest)
        fields = line.rsplit(None, self.width) if self.width else line.split()
        is_blank = len(fields) == self.width and line[:1].isspace() and NUMBER.fullmatch(fields[0])
        token = b" " if is_blank or not fields else fields.pop(0).lstrip()
        # A word may hold spaces, but a number after one cannot be told from a row that is too long.
        if any(map(NUMBER.fullmatch, token.split()[1:])):
            token, *fields = line.split()
        return token, fields

    def word(self, token: bytes) -> bytes:
        token = token.strip() or b" "
        if not (token.startswith(self.quotes) and (quoted := _QUOTED.fullmatch(token))):
            return token
        word = quoted[2] if quoted[1] is None else re.sub(rb'["\\]"', b'"', quoted[1])
        # The apostrophe with which an export stops spreadsheets from seeing a formula.
        return re.sub(rb"\A'(?='*[-+=@])", b"", word) or b" "

    def starts_with_words(self, block: bytes, start: int = 0) -> bool:
        """Whether any line starts with something other than a number."""
        if self.is_numbered or self.is_word_last:
            return True
        number = rb"%b\s" if self.separator == b" " else rb'"?%b"?[\s,;]|[,;]'
        return bool(re.compile(rb"(?m)^[^\S\n]*+(?!%b)\S" % (number % NUMBER.pattern)).search(block, start))

    def _values(self, text: bytes) -> list[bytes]:
        """Values may be quoted, have decimal commas, or be one cell that holds a list."""
        if self.separator == b" ":
            return text.split()
        text = text.translate(None, b'"[]').strip().rstrip(self.separator + b" ")
        if self.separator in b",;" and self.separator in text:
            fields = text.split(self.separator)
        else:
            fields = text.split(b",") if b", " in text or len(text.split(None, 1)) == 1 else text.split()
        return [field.strip().replace(b",", b".") for field in fields]

    def cells(self, line: bytes) -> list[bytes]:
        """A line that may be a header or a title, in plain cells."""
        cells = line.split(self.separator) if self.separator in b",;" else line.split()
        if self.separator == b"\t" and not any(map(is_numeric, cells[1:2])):
            cells = line.split(b"\t")
        cells = [cell for each in cells if (cell := each.strip().strip(b'"'))]
        return cells[-1:] + cells[:-1] if self.is_word_last else cells


def is_numeric(field: bytes) -> bool:
    return bool(NUMBER.fullmatch(field) or _NOT_FINITE.fullmatch(field))


def count_numbers(line: bytes) -> int:
    """How many numbers end a line, after at least one field for the word."""
    return sum(1 for _ in takewhile(is_numeric, reversed(line.split()[1:])))


def find_layout(block: bytes, has_word_list: bool) -> Layout:
    """The layout of a file that begins with `block`. With a word list, a first column of numbers is never words."""
    header = HEADER.match(block)
    start, promised, width = (header.end(), int(header[1]), int(header[2])) if header else (0, None, 0)
    found = list(islice(FILLED_LINE.finditer(block, start), _SAMPLE_LINES))
    if found and len(found[0][0]) > MAX_LINE_BYTES:
        raise line_too_long(1 + block.count(b"\n", 0, found[0].start()))
    lines = [match[0] for match in found]
    layout, rows = _best_fit(lines)
    if header:
        first = next(iter(rows), b"")
        has_words = len(layout.split(first)[1]) != width - 1 or layout.starts_with_words(block, start)
        return replace(layout, width=width, promised=promised, start=start, has_words=has_words or not rows)
    # One number after a word is a list of counts or ratings.
    if not rows or (layout.width < 2 and layout.starts_with_words(rows[-1])):
        raise InputError("Not word vectors", f"The file starts {excerpt(b''.join(lines[:1]).strip())}. {ADVICE}")
    above = list(takewhile(lambda line: _is_heading(line, layout, rows), lines[: lines.index(rows[-1])]))
    rows = [row for row in rows if row not in above]
    layout = replace(layout, start=found[len(above)].start())
    titles = layout.cells(above[-1]) if above else []
    if not layout.starts_with_words(block, layout.start):
        layout = _with_numbers_first(layout, rows, len(titles), has_word_list)
    if layout.is_word_last and not layout.is_numbered and above and above[-1].startswith(layout.separator):
        layout = replace(layout, is_numbered=True, width=layout.width - 1)
    if len(titles) < layout.width:
        return replace(layout, unwanted=(0,)) if all(map(_COUNT_AND_VECTOR.match, rows)) else layout
    names = [title.decode(errors="replace") for title in titles[-layout.width :]]
    unwanted = tuple(other_columns(names))
    # Whatever writes a header also quotes a word that needs it.
    return replace(layout, unwanted=unwanted, quotes=layout.quotes or (b'"',))


def _best_fit(lines: list[bytes]) -> tuple[Layout, list[bytes]]:
    """The layout under which most lines are a word and equally many numbers, and those lines."""
    best: tuple[Layout, list[bytes]] = Layout(), []
    for is_word_last, is_numbered, separator in product((False, True), (False, True), _SEPARATORS):
        if is_word_last if separator == b" " else not any(separator in line for line in lines):
            continue
        layout = Layout(separator, is_numbered, is_word_last=is_word_last, quotes=(b'"', b"'"))
        rows = [line for line in lines if not is_numbered or re.match(rb'"?\d*"?' + separator, line)]
        rows = [line for line in rows if separator == b" " or separator in line]
        layout = replace(layout, quotes=_quotes_in_use(layout, rows))
        parts = {line: layout.split(line) for line in rows}
        widths = {line: len(fields) for line, (_, fields) in parts.items() if fields and all(map(is_numeric, fields))}
        width = mode(widths.values() or [0])
        rows = [line for line in rows if widths.get(line) == width]
        # A word that ends in a fraction has swallowed a value.
        swallows = 2 * sum(bool(_ENDS_IN_DECIMAL.search(parts[line][0])) for line in rows) > len(rows)
        if len(rows) > len(best[1]) and not swallows:
            best = replace(layout, width=width), rows
    return best


def _quotes_in_use(layout: Layout, lines: list[bytes]) -> tuple[bytes, ...]:
    """Quotes belong to a word unless every word has them, or the file puts them round words that need them."""
    parts = map(layout.split, lines)
    tokens = [token.strip() for token, fields in parts if fields and all(map(is_numeric, fields))]
    if len(tokens) > 1 and WORD_TITLE.fullmatch(tokens[0].decode(errors="replace")):  # A header has its own rules.
        del tokens[0]
    for mark in layout.quotes:
        if tokens and all(token[:1] == mark and _QUOTED.fullmatch(token) for token in tokens):
            return (mark,)
    guards_spaces = layout.separator == b" " and any(token[:1] == b'"' and b" " in token for token in tokens)
    return (b'"',) if guards_spaces or layout.separator in b",;" else ()


def _is_heading(line: bytes, layout: Layout, rows: list[bytes]) -> bool:
    """Whether a line above the rows is a title, or a header that names or numbers the columns."""
    cells = layout.cells(line.lstrip(b"# "))
    numbers = list(takewhile(is_numeric, reversed(cells)))[::-1]
    if len(numbers) < layout.width:
        is_prose = 2 * sum(map(is_numeric, cells)) < max(len(cells), 1) and len(_FRACTION.findall(line)) < 2
        # A data frame may have named columns beside its numbered ones.
        is_prose |= len(cells) > layout.width > 2 and _counts_up(list(filter(is_numeric, cells)))
        # An odd quote opens a word that runs on into the next line.
        return is_prose and line not in rows and line.count(b'"') % 2 == 0
    if not _counts_up(numbers):
        return False
    lead = b" ".join(cells[: -len(numbers)]).decode(errors="replace")
    has_fractions = any(b"." in value for row in rows for value in layout.split(row)[1])
    if not lead:
        return has_fractions or len(numbers) == layout.width
    # Under any other first cell, a short run such as 1 2 3 may well be a vector that someone typed.
    is_odd_one = len(rows) > _FEW_ROWS and all(b"." in b"".join(layout.split(row)[1]) for row in rows if row != line)
    is_long = len(numbers) >= (3 if numbers[0] == b"0" else 5)
    return bool(WORD_TITLE.fullmatch(lead)) or is_odd_one or (has_fractions and is_long)


def _counts_up(cells: list[bytes]) -> bool:
    return cells in ([b"%d" % (first + n) for n in range(len(cells))] for first in (0, 1))


def _with_numbers_first(layout: Layout, rows: list[bytes], titles: int, has_word_list: bool) -> Layout:
    """A first column of numbers may count the rows, name them as a graph's node ids do, or be a dimension."""
    parts = [layout.split(row) for row in rows]
    firsts = [layout.word(token) for token, _ in parts]
    are_ids = all(map(bytes.isdigit, firsts)) and len(set(firsts)) == len(firsts)
    has_fractions = any(b"." in value for _, values in parts for value in values)
    counts_rows = are_ids and _counts_up(firsts)
    if counts_rows and (titles == layout.width or (has_word_list and has_fractions and len(rows) > 4)):
        return replace(layout, has_words=False, is_numbered=True)
    if are_ids and has_fractions and not has_word_list and layout.width > 1:
        return layout
    return replace(layout, has_words=False, width=layout.width + 1)
