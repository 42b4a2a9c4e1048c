"""Lines of text as rows of cells: which separator they have, and whether quotes guard it."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import mode

from engine.files.cells import Row, share
from engine.files.source import MAX_LINE_BYTES

Line = tuple[int, str]
# Whether cells are headings that an input knows. False if they are surely data, and None if it cannot tell.
HeaderTest = Callable[[list[str]], bool | None]

SAMPLE_ROWS = 100
# A header is sought among this many rows.
TOP_ROWS = 10
# The separator of a table that has one column.
NO_SEPARATOR = "\x1f"

# In order of preference. A lone comma between digits may be a decimal one, so it is no evidence.
_EVIDENCE = {"\t": r"\S *\t\s*\S", ";": ";", "|": r"\|", ",": r"\D,|.,(?!\d)|,[^\s,]+,|^\S*,\S*$"}
# Blank lines, Markdown's fences and rules, and Excel's hint at the separator.
_NOT_DATA = re.compile(r"\s*($|```\w*\s*$|sep=.$|\|[-:| ]+\|\s*$)")
_COMMENT = re.compile(r"\s*#+( |\s*$)")

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str
    # The number of cells that most rows have.
    width: int = 0
    # Cells of prose may start with # and hold many lines.
    is_prose: bool = False
    # Empty where quotes are only text.
    quote: str = '"'
    # Whether the spaces round a cell are no part of it.
    is_padded: bool = True

    def rows(self, lines: Iterable[Line], comments: list[int] | None = None) -> Iterator[Row]:
        """The rows that hold something. The numbers of comment lines are added to `comments`."""
        source, returned = iter(lines), deque[Line]()

        def following() -> Line | None:
            return returned.popleft() if returned else next(source, None)

        for number, line in iter(following, None):
            if _NOT_DATA.match(line):
                continue
            if not self.is_prose and line.lstrip()[0] == "#" and self._is_comment(line):
                if comments is not None:
                    comments.append(number)
                continue
            cells = self.unquote([line]) or self._joined(line, following, returned) if '"' in line else None
            cells = cells or self.split(line)
            if any(stripped := [cell.strip() for cell in cells]):
                yield number, stripped if self.is_padded else cells

    def split(self, line: str) -> list[str]:
        return (
            list(filter(None, line.replace("\t", " ").split(" ")))
            if self.separator == " "
            else line.split(self.separator)
        )

    def unquote(self, lines: Iterable[str]) -> list[str] | None:
        """The cells of the row that the lines begin with, or None where its quotes do not pair up as CSV's do."""
        if not self.quote:
            return None
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip(" ") for line in lines)
        elif self.is_padded:
            lines = (re.sub(rf'" +(?={re.escape(self.separator)}|$)', '"', line) for line in lines)
        try:
            rows = csv.reader(
                lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=self.is_padded, strict=True
            )
            return next(rows)
        except csv.Error:
            return None

    def _joined(self, line: str, following: Callable[[], Line | None], returned: deque[Line]) -> list[str] | None:
        """The row whose quoted cell runs on past this line. A stray quote takes no line with it."""
        taken: list[Line] = []

        def parts() -> Iterator[str]:
            yield line + "\n"
            for each in iter(following, None):
                taken.append(each)
                yield each[1] + "\n"

        cells = self.unquote(parts())
        whole_rows = sum(len(self.split(part)) >= self.width for part in [line, *(text for _, text in taken)])
        # Prose has commas enough to pass for rows, but no tabs.
        may_join = whole_rows < 2 or (self.is_prose and self.separator != "\t")
        if cells and may_join and self.width in (0, len(cells)):
            return cells
        returned.extendleft(reversed(taken))
        return None

    def _is_comment(self, line: str) -> bool:
        """`# text` is a comment. `#text` is one only if it lacks the shape of a row, since #nlp is a word."""
        cells = self.split(line)
        if _COMMENT.match(line) or self.separator == " ":
            return bool(_COMMENT.match(line)) or len(cells) != self.width
        return len(cells) < max(self.width, 2) or (self.separator != "\t" and len(cells[0].split()) > 2)


def dialect_of_words(lines: Sequence[Line]) -> Dialect:
    """For cells of words and numbers: the first separator that half of the lines hold outside quotes, or spaces."""
    filled = (line for _, line in lines if not (_NOT_DATA.match(line) or _COMMENT.match(line)))
    texts = [re.sub(r'"[^"]*"', "q", line) for line in islice(filled, SAMPLE_ROWS)]
    plain = [text for text in texts if not text.lstrip().startswith("#")] or texts
    found = (
        separator
        for sample in (texts, plain)
        for separator, evidence in _EVIDENCE.items()
        if share(re.compile(evidence).search, sample) >= 0.5
    )
    dialect = Dialect(next(found, " "))
    widths = [width for text in reversed(plain) if (width := len(dialect.split(text))) > 1]
    return replace(dialect, width=mode(widths or [0]))


def dialect_of_prose(lines: Sequence[Line], is_header: HeaderTest) -> Dialect | None:
    """For cells that may be sentences. None unless known headings or very regular rows show that this is a table."""
    regular = None
    for separator in (*_EVIDENCE, NO_SEPARATOR):
        quote = '"' if separator != "\t" or _has_quotes(lines) else ""
        dialect = Dialect(separator, is_prose=True, quote=quote, is_padded=False)
        rows = [cells for _, cells in islice(dialect.rows(lines), SAMPLE_ROWS)]
        for place, cells in enumerate(rows[: 1 if separator == NO_SEPARATOR else TOP_ROWS]):
            if (len(cells) > 1 or separator == NO_SEPARATOR) and is_header([cell.strip() for cell in cells]):
                # A space after each comma is also how prose is written.
                found = replace(dialect, width=len(cells), is_padded=cells[-1].startswith(" "))
                below = [len(row) for _, row in islice(found.rows(lines), place + 1, SAMPLE_ROWS)]
                if not (found.is_padded or place) or share(len(cells).__eq__, below) > 0.5:
                    return found
        width = mode([*map(len, reversed(rows))] or [0])
        even = [cells for cells in rows if len(cells) == width and sum(bool(cell.strip()) for cell in cells) > 1]
        is_tight = separator == "\t" or (len(even) > 1 and share(lambda cells: cells[1][:1] == " ", even) < 0.5)
        if even and is_tight and len(even) >= 0.9 * (len(rows) - (len(even) > 1)):
            regular = regular or replace(dialect, width=width)
    return regular


def _has_quotes(lines: Sequence[Line]) -> bool:
    """Unlike CSV, much TSV has no quoting. A cell such as `"Yes," she said` gives that away."""
    try:
        deque(csv.reader((line for _, line in lines), delimiter="\t", strict=True), maxlen=0)
    except csv.Error as error:
        return "end of data" in str(error)  # The sample may end inside a cell.
    return True
