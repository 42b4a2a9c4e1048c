"""How a text file of vectors is laid out, judged from its first lines."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile, islice

from engine.core.errors import InputError
from engine.files.cells import NO_NUMBER, NUMBER, counts_up, is_number, share
from engine.files.lines import line_too_long
from engine.files.separated import Dialect, Line, dialect_of_words
from engine.files.source import MAX_LINE_BYTES
from engine.files.table_reader import InputTable, table_of_rows
from engine.vectors.batches import check_dimensions, excerpt
from engine.vectors.recognition import HEADER
from engine.vectors.vector_columns import ADVICE, SAMPLE_ROWS, WORD_TITLE, Given, VectorColumns, find_columns

FILLED_LINE = re.compile(rb"^[^\S\n]*\S.*", re.MULTILINE)

_STARTS_WITH_WORD = re.compile(rb'(?mi)^[^\S\n]*+(?!"?%b"?[\s,;]|[,;])\S.*' % NUMBER.pattern.encode())
_FRACTION = re.compile(r"\d[.]\d|\d,\d+;")


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    columns: VectorColumns
    # The cells in a row.
    width: int
    # Where the rows begin, and their number where the file states it.
    start: int = 0
    promised: int | None = None

    @property
    def name(self) -> str:
        if self.dialect.separator in ",;":
            return "CSV text"
        return "GloVe text" if self.promised is None else "word2vec text"

    @cached_property
    def scanned(self) -> int:
        """How many numbers the kernel finds after a line's word, or 0 where the word is not first."""
        after_word = self.width - (self.columns.word is not None)
        if self.columns.word or (len(self.columns.values) == 1 and after_word > 1):
            return 0
        return max(self.columns.dimensions, after_word)

    @cached_property
    def is_plain(self) -> bool:
        """Whether a word is just the bytes before its numbers."""
        is_bare = self.dialect.separator == " " and not self.dialect.quote
        return is_bare and self.columns.word == 0 and self.width == self.columns.dimensions + 1

    def split(self, line: bytes) -> tuple[bytes, list[bytes]]:
        """The definition of the format: a line's word and its values."""
        if self.is_plain:
            fields = _spaced_cells(line, self.columns.dimensions)
            return fields.pop(0), fields
        word, values = self.columns.split(_cells(_decoded(line).rstrip("\r"), self.dialect), self.width)
        text = _encoded("\n".join(values)).replace(b",", b"." if self.dialect.separator in "\t;" else b",")
        return _encoded(word) or b" ", text.split(b"\n")[: len(values)]

    def word(self, token: bytes) -> bytes:
        """That of a line whose numbers the kernel has read."""
        if b'"' not in token and b"'" not in token:
            return token.strip(b" ") or b" "
        return _encoded(_cells(_decoded(token), self.dialect)[0]) or b" "


def find_layout(block: bytes, name: str, given: Given) -> Layout:
    """The layout of a file that begins with `block`."""
    header = HEADER.match(block)
    start = header.end() if header else 0
    found = list(islice(FILLED_LINE.finditer(block, start), SAMPLE_ROWS))
    if found and len(found[0][0]) > MAX_LINE_BYTES:
        raise line_too_long(1 + block.count(b"\n", 0, found[0].start()))
    # A sorted vocabulary starts with words such as 0 and 1.5.
    if found and not any(_STARTS_WITH_WORD.match(line[0]) for line in found[1:] or found):
        found += islice(_STARTS_WITH_WORD.finditer(block, found[-1].end()), 1)
    lines = [(match.start(), _decoded(match[0]).rstrip("\r")) for match in found if len(match[0]) <= MAX_LINE_BYTES]
    dialect = _dialect(lines)
    if header:
        return replace(_as_promised(lines, dialect, int(header[2])), start=start, promised=int(header[1]))
    if dialect.separator == " " and not (dialect.quote or given.columns or given.header) and _is_glove(lines):
        return _as_promised(lines, dialect, dialect.width - 1)
    table = _as_table(name, lines, dialect, given.header)
    # Whatever writes a header also quotes a word that needs it.
    dialect = replace(dialect, quote=dialect.quote or '"' * bool(table.headings))
    columns = find_columns(table, given)
    is_unsure = dialect.separator in ",;" and columns.word == 0 and not (table.headings or given.columns)
    if is_unsure and share(lambda word: " " in word and is_number(word.split()[-1]), table.cells(0)) > 0.5:
        advice = f"If it is a value, put “{dialect.separator}” before it. If not, give --columns word,vector"
        raise table.doubt("Ambiguous columns", "The words end in a number, which may be their first value.", advice)
    return Layout(dialect, columns, table.width, table.sample[0][0])


def _is_glove(lines: list[Line]) -> bool:
    """Whether the first line is a word and its fractions, so that there is no table to make out."""
    word, *values = (lines[0][1] if lines else "").split(" ")[:4]
    return len(values) > 1 and not is_number(word) and all("." in value and is_number(value) for value in values)


def _as_promised(lines: list[Line], dialect: Dialect, dimensions: int) -> Layout:
    check_dimensions(dimensions)
    first = _cells(lines[0][1], dialect) if lines else []
    if dialect.separator == "\t" and len(first) == 2 and " " in first[1]:
        return Layout(dialect, VectorColumns(0, [1], dimensions), 2)
    has_words = len(first) != dimensions or any(_STARTS_WITH_WORD.match(_encoded(line)) for _, line in lines)
    width = has_words + dimensions
    return Layout(dialect, VectorColumns(0 if has_words else None, list(range(has_words, width)), dimensions), width)


def _dialect(lines: list[Line]) -> Dialect:
    """Quotes belong to a word unless every word has them, or the file puts them round words that need them."""
    # No line is a comment here, since # and ## are words.
    dialect = dialect_of_words([(start, line.replace("#", "_")) for start, line in lines])
    rows = [line for _, line in lines[len(lines) // 2 * (len(lines) > 2) :]]  # Below any header.
    for mark in "\"'":
        if rows and all(re.match(rf"{mark}.+{mark}[\s,;]", line) for line in rows):
            return replace(dialect, quote=mark)
    guards_spaces = dialect.separator == " " and any(re.match(r'"[^" ]+ [^"]*" ', line) for _, line in lines)
    return replace(dialect, quote='"' * (guards_spaces or dialect.separator in ",;"))


def _as_table(name: str, lines: list[Line], dialect: Dialect, header: bool | None) -> InputTable:
    """Its rows are numbered by where they start in the file."""

    def cells_of(line: str) -> list[str]:
        is_bare = dialect.separator == " " and not dialect.quote
        return (
            list(map(_decoded, _spaced_cells(_encoded(line), dialect.width - 1))) if is_bare else _cells(line, dialect)
        )

    def is_title(line: Line) -> bool:
        cells = [cell for cell in _cells(line[1], dialect) if cell]
        # An odd quote opens a word that runs on into the next line.
        is_prose = not _FRACTION.search(line[1]) and share(is_number, cells[-3:]) < 0.5 and line[1].count('"') % 2 == 0
        return is_prose and (not max(2, dialect.width - 1) <= len(cells) <= dialect.width or cells[0] == "#")

    rows = [(start, cells) for start, line in dropwhile(is_title, lines) if any(cells := cells_of(line))]
    if header is None and rows:
        header = _is_header(rows[0][1], has_fractions=any(_FRACTION.search(line) for _, line in lines))
    table = table_of_rows(name, "Row", rows, lambda _: None, bool(header))
    if not table.sample:
        start = excerpt(_encoded("".join(line for _, line in lines[:1])))
        raise InputError("Not word vectors", f"The file starts {start}. {ADVICE}")
    if header is None:
        raise table.doubt("Ambiguous first row", "It may number the columns.", "Give --header or --no-header.")
    # A header need not have the rows' cells, as where each vector is one cell.
    is_fitting = table.width == len(table.sample[0][1]) or dialect.separator in ",;"
    return replace(table, headings=table.headings if is_fitting else None, dialect=dialect)


def _is_header(cells: list[str], has_fractions: bool) -> bool | None:
    """Whether the cells name the columns or number them. A short run such as 1 2 3 may be someone's typed vector."""
    numbers = [cell for cell in cells if is_number(cell)]
    names = [cell for cell in cells if not (is_number(cell) or NO_NUMBER.fullmatch(cell))]
    if not numbers:
        return len(names) > 1 and not re.match(r"\W*\d\S*[ ,]", names[-1])
    if len(numbers) < 2 or not counts_up(numbers):
        return False
    is_long = len(numbers) >= (3 if numbers[0] == "0" else 5)
    if not names or any(map(WORD_TITLE.fullmatch, names)) or (has_fractions and is_long):
        return True
    return None if has_fractions else False


def _cells(line: str, dialect: Dialect) -> list[str]:
    if not dialect.quote or dialect.quote not in line:
        return [cell.strip(" ") for cell in dialect.split(line)] if " " in line else dialect.split(line)
    # R escapes a quote with a backslash.
    cells = dialect.unquote([line]) or dialect.unquote([line.replace('\\"', '""')]) or dialect.split(line)
    # The apostrophe with which an export stops spreadsheets from seeing a formula.
    return [re.sub(r"\A'(?='*[-+=@])", "", cells[0]), *cells[1:]] if line.startswith("\"'") else cells


def _spaced_cells(line: bytes, dimensions: int) -> list[bytes]:
    """A word may hold spaces, but a number after one cannot be told from a row that is too long."""
    cells = line.rsplit(None, dimensions)
    if len(cells) == dimensions and line[:1].isspace() and is_number(_decoded(cells[0])):
        return [b" ", *cells]
    cells[0] = cells[0].lstrip()
    parts = cells[0].split()[1:]
    return line.split() if parts and any(is_number(_decoded(part)) for part in parts) else cells


def _decoded(data: bytes) -> str:
    """Bytes that are not UTF-8 come back from `_encoded`, to be counted and written as \\xNN."""
    return data.decode(errors="surrogateescape")


def _encoded(word: str) -> bytes:
    return word.encode(errors="surrogateescape")
