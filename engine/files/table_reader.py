"""The one reader of tables: separated text, JSON, Parquet or Arrow, as named columns."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from math import isnan
from statistics import mode
from typing import Any

from engine.core.errors import InputError
from engine.core.text import counted, printable
from engine.files.cells import Row, heading_key
from engine.files.headers import find_header, is_index, is_unnamed, title_rows
from engine.files.json_values import is_json, json_values
from engine.files.lines import read_lines
from engine.files.separated import NO_SEPARATOR, Dialect, HeaderTest, Line, dialect_of_prose, dialect_of_words
from engine.files.signatures import ARROW, PARQUET, signed_format
from engine.files.source import Source

_SAMPLE_ROWS = 1000
_SHOWN_ROWS, _SHOWN_WIDTH = 3, 80


@dataclass
class InputTable:
    """Iterating gives each row once, with as many cells as the table is wide."""

    name: str
    # What the rows' numbers count: “Line”, “Item” or “Row”.
    unit: str
    # None where the source has no header.
    headings: list[str] | None
    # The first rows, and all rows, with the cells that they were written with.
    sample: list[Row]
    rows: Iterator[Row]
    # The rows above the header or the data.
    titles: list[Row] = field(default_factory=list)
    # Of separated text: how it is written, and the lines of the comments that have been passed.
    dialect: Dialect | None = None
    comments: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        lengths = [len(cells) for _, cells in reversed(self.sample)]
        self.width = len(self.headings) if self.headings else mode(lengths or [0])

    def __iter__(self) -> Iterator[Row]:
        for number, cells in self.rows:
            if len(cells) != self.width:
                if any(str(cell).strip() for cell in cells[self.width :]):
                    advice = "Put quotes round a cell that holds the separator." * bool(self.dialect)
                    fault = f"{self.unit} {number:,} has {len(cells):,} cells, not {self.width:,}."
                    raise InputError("Malformed row", f"{fault} {advice}".strip())
                cells = cells[: self.width] + [""] * (self.width - len(cells))
            yield number, cells

    @property
    def notes(self) -> list[str]:
        if not self.titles:
            return []
        return [f"Skipped {counted(len(self.titles), 'line')} of title in {self.name}: “{_shown(self.titles[0][1])}”."]

    def cells(self, place: int) -> list[Any]:
        """The filled cells of a column in the first rows."""
        return [cells[place] for _, cells in self.sample if place < len(cells) and cells[place] != ""]

    def places(self) -> list[int]:
        """The columns that hold data: neither empty, nor the numbers that pandas and R give their rows."""
        headings = dict(enumerate(self.headings or []))
        columns = ((place, self.cells(place)) for place in range(self.width))
        return [place for place, cells in columns if cells and not is_index(headings.get(place, "-"), cells)]

    def find(self, *names: str) -> int | None:
        """The column with the first of these headings that the table has, whatever its case and punctuation."""
        exact, keys = self.headings or [], [heading_key(each) or None for each in self.headings or ()]
        spellings = (each for name in names for each in ((name, exact), (heading_key(name), keys)))
        return next((among.index(name) for name, among in spellings if name in among), None)

    def doubt(self, title: str, cause: str, advice: str) -> InputError:
        """The error that shows the first rows. `advice` names the flag that would settle the matter."""
        first = [self.headings] * bool(self.headings) + [cells for _, cells in self.sample]
        shown = ", ".join(f"“{_shown(cells or [])}”" for cells in first[:_SHOWN_ROWS])
        return InputError(title, f"{cause} The first rows of {self.name} are {shown}. {advice}")


def is_table(source: Source, is_header: HeaderTest) -> bool:
    """Whether a source that may be running text is a table. Nothing is taken from its stream."""
    start = source.stream.peek()
    return bool(has_schema(source) or is_json(start) or dialect_of_prose(first_lines(start), is_header))


def read_table(source: Source, is_header: HeaderTest, header: bool | None = None, is_prose: bool = False) -> InputTable:
    """`header` is the user's word on whether there is one. With `is_prose`, cells may be sentences and stay exact."""
    start = source.stream.peek()
    if has_schema(source):
        from engine.files.arrow_batches import arrow_batches, records_in  # Slow to load.

        records = chain.from_iterable(map(records_in, arrow_batches(source)))
        return table_of_records(source.name, "Row", enumerate(records, 1), is_header)
    if is_json(start):
        return table_of_records(source.name, *json_values(source.stream), is_header, header)
    lines = first_lines(start)
    dialect = dialect_of_prose(lines, is_header) if is_prose else dialect_of_words(lines)
    dialect = dialect or Dialect(NO_SEPARATOR, 1, is_prose=True, quote='"' if header else "", is_padded=False)
    comments: list[int] = []
    table = table_of_rows(source.name, "Line", dialect.rows(read_lines(source.stream), comments), is_header, header)
    table.dialect, table.comments = dialect, comments
    return table


def first_lines(start: bytes) -> list[Line]:
    """The lines of a file's first bytes, to judge it by. Any fault in them is reported when they are read."""
    lines = io.TextIOWrapper(io.BytesIO(start), encoding="utf-8-sig", errors="replace")
    return list(enumerate((line.removesuffix("\n") for line in islice(lines, _SAMPLE_ROWS)), 1))


def table_of_rows(
    name: str, unit: str, rows: Iterable[Row], is_header: HeaderTest, header: bool | None = None
) -> InputTable:
    """Rows whose first may be a title or a header."""
    rows = iter(rows)
    sample = list(islice(rows, _SAMPLE_ROWS))
    place = find_header(sample, is_header, header)
    if place is None:
        place = title_rows(sample, header) if unit == "Line" else 0
        return InputTable(name, unit, None, sample[place:], chain(sample[place:], rows), sample[:place])
    written, titles = sample[place][1], sample[:place]
    # Files that were joined end to end repeat their header.
    sample = [row for row in sample[place + 1 :] if row[1] != written or len(written) == 1]
    rows = (row for row in rows if row[1] != written or len(written) == 1)
    headings = [""] * is_unnamed(written, [cells for _, cells in sample]) + [str(cell).strip() for cell in written]
    return InputTable(name, unit, headings, sample, chain(sample, rows), titles)


def table_of_records(
    name: str, unit: str, records: Iterable[tuple[int, Any]], is_header: HeaderTest, header: bool | None = None
) -> InputTable:
    """Dictionaries name their columns, lists are rows as they stand, and any other value is a row of one cell."""
    records = iter(records)
    first = list(islice(records, _SAMPLE_ROWS))
    if len(first) == 1 and _holds_columns(columns := first[0][1]):
        rows_named = enumerate(next(iter(columns.values())), 1)
        first = [(number, {key: cells.get(row) for key, cells in columns.items()}) for number, row in rows_named]
    keys = list(dict.fromkeys(key for _, record in first if isinstance(record, Mapping) for key in record))

    def rows() -> Iterator[Row]:
        for number, record in chain(first, records):
            if isinstance(record, Mapping) != bool(keys) and record is not None:
                raise InputError("Malformed row", f"{unit} {number:,} is not a record like the others.")
            values = map((record or {}).get, keys) if keys else record if isinstance(record, list | tuple) else [record]
            cells = ["" if value is None or (type(value) is float and isnan(value)) else value for value in values]
            if len(cells) == 1 or any(cell != "" for cell in cells):
                yield number, cells

    if not keys:
        has_rows = any(isinstance(record, list | tuple) for _, record in first)
        return table_of_rows(name, unit, rows(), is_header, header if has_rows else False)
    rest = rows()
    sample = list(islice(rest, _SAMPLE_ROWS))
    return InputTable(name, unit, list(map(str, keys)), sample, chain(sample, rest))


def _holds_columns(record: Any) -> bool:
    """pandas' `to_json` writes one object, in which each column is an object with a key for each row's number."""
    columns = record.values() if isinstance(record, dict) and record else [None]
    return all(isinstance(cells, dict) and all(str(row).isdecimal() for row in cells) for cells in columns)


def has_schema(source: Source) -> bool:
    """True for Parquet and Arrow, and False for what may be text. Any other format is refused by name."""
    if (found := signed_format(source.stream.peek())) not in (None, PARQUET, ARROW):
        advice = "Save what it holds as UTF-8 text, CSV, JSON Lines or Parquet."
        raise InputError("Cannot read this format", f"{source.name} is {found}. {advice}")
    return found is not None


def _shown(cells: Sequence[Any]) -> str:
    text = printable(" | ".join(str(cell)[:40] for cell in cells[:_SHOWN_WIDTH]).strip(" |"))
    return text[:_SHOWN_WIDTH] + "…" * (len(text) > _SHOWN_WIDTH)
