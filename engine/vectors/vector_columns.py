"""Which columns of a table hold the words and their vectors."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from statistics import mode
from typing import Any, NamedTuple

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError, SettingError
from engine.core.text import counted
from engine.files.cells import is_number, is_numeric, share
from engine.files.source import Source
from engine.files.table_reader import InputTable, read_table
from engine.vectors.batches import Batch, excerpt, rows_per_batch

WORD, VECTOR, SKIP = "word", "vector", "skip"
SAMPLE_ROWS = 25
ADVICE = "Each line must hold a word and then its numbers, parted by spaces, tabs, commas or semicolons."
WORD_TITLE = re.compile(
    r"(?i)(word|token|term|lemma|key|name|label|entity|node|vocab|text|id|index|concept|item|phrase)s?"
)

_NOT_A_DIMENSION = re.compile(r"(?i)(\w+_)?(count|freq|frequency|id|idx|index|rank)|__index_level_\d+__|unnamed: 0")
_NUMBERED_TITLE = re.compile(r"\D*(\d{1,6})\W*")


class Given(NamedTuple):
    """What the user said about a table of vectors."""

    columns: Sequence[str] = ()
    header: bool | None = None
    has_word_list: bool = False


@dataclass(frozen=True)
class VectorColumns:
    word: int | None
    # A column for each dimension, or one that holds lists.
    values: list[int]
    dimensions: int
    notes: list[str] = field(default_factory=list)

    def split(self, cells: list[Any], width: int) -> tuple[Any, list[Any]]:
        """A row's word and values. One with another width than the table gets another number of values."""
        if len(cells) < width:
            return cells[0], cells[1:][: self.dimensions - 1]
        values = [cells[at] for at in self.values] if len(self.values) > 1 else values_in(cells[self.values[0]])
        return "" if self.word is None else cells[self.word], values + [cell for cell in cells[width:] if cell != ""]


def find_columns(table: InputTable, given: Given) -> VectorColumns:
    """Go by the user's columns, else by the headings, else by what the cells put beyond doubt."""
    headings, places = table.headings, table.places()
    lists = [at for at in places if share(_is_vector, table.cells(at)) >= 0.5]
    if given.columns:
        roles = roles_named(given.columns, table.width)
        word, values = roles.index(WORD) if WORD in roles else None, [at for at in places if roles[at] == VECTOR]
    else:
        word = word_column(table, lists)
        if word is None and not given.has_word_list and places and _are_node_ids(table, places[0]):
            word = places[0]
        numbers = [at for at in places if at != word and is_numeric(table.cells(at))]
        # A gap among the numbers is a fault, to be reported with its line.
        gaps = [at for at in range(min(numbers, default=0), max(numbers, default=0)) if not table.cells(at)]
        values = lists or sorted(numbers + gaps)
        if headings and not lists:
            unwanted = other_columns([headings[at] for at in values])
            values = [at for place, at in enumerate(values) if place not in unwanted]
    # One number after a word is a list of counts or ratings.
    if len(values) < 2 and not set(values) & set(lists):
        raise table.doubt("Not word vectors", "The rows hold no vectors.", ADVICE)
    others = [at for at in places if at != word and at not in values]
    texts = [at for at in others if not is_numeric(table.cells(at))]
    if not given.columns and (lists[1:] or (texts and (not headings or (word is None and not given.has_word_list)))):
        first = texts[0] if word is None and texts else word
        roles = [WORD if at == first else VECTOR if at == values[0] else SKIP for at in range(table.width)]
        guess = [role for at, role in enumerate(roles) if lists or at not in values[1:]]
        advice = f"Say what each holds, such as --columns {','.join(guess)}"
        raise table.doubt("Ambiguous columns", "Several columns could hold the words or the vectors.", advice)
    dimensions = len(values) if values[1:] else mode(len(values_in(cell)) for cell in table.cells(values[0]))
    names = ", ".join(excerpt(headings[at]) if headings else f"column {at + 1}" for at in others[:5])
    notes = [f"Left out {counted(len(others), 'column')} beside the vectors: {names}."] * bool(others)
    return VectorColumns(None if given.has_word_list and not table.dialect else word, values, dimensions, notes)


def word_column(table: InputTable, lists: Sequence[int] = ()) -> int | None:
    """The column whose heading says so, or else the only one with text."""
    headings = table.headings or [""] * table.width
    places = [at for at in table.places() if at not in lists]
    # A few numbers may be words, whereas a few words among the dimensions are faults.
    texts = [
        at
        for at in places
        if not (all(map(is_number, table.cells(at))) if at == places[0] else is_numeric(table.cells(at)))
    ]
    # An id may be text too, but a column called “word” says more.
    texts = [at for at in texts if not _NOT_A_DIMENSION.fullmatch(headings[at])] or texts
    titled = [at for at in texts or places[:1] if WORD_TITLE.fullmatch(headings[at])]
    titled.sort(key=lambda at: headings[at].lower() in ("label", "name", "key"))
    return titled[0] if titled else texts[0] if len(texts) == 1 or (texts and not table.headings) else None


def roles_named(columns: Sequence[str], width: int) -> list[str]:
    """A role for each column. A lone “vector” stands for all the columns that the others leave."""
    roles = [name.lower() for name in columns]
    if (
        set(roles) - {WORD, VECTOR, SKIP}
        or roles.count(WORD) > 1
        or not {WORD, VECTOR} & set(roles)
        or len(roles) > width
    ):
        rule = f"It takes word, vector and skip, in the order of the file's {counted(width, 'column')}"
        raise SettingError("Bad setting", f"“columns” cannot be {','.join(columns)}. {rule}.")
    at = roles.index(VECTOR) if roles.count(VECTOR) == 1 else len(roles)
    return roles[:at] + (roles[at : at + 1] or [SKIP]) * (width - len(roles)) + roles[at:]


def other_columns(titles: Sequence[str]) -> list[int]:
    """The columns of numbers that are no dimensions: counts and ids, and any named one among numbered ones."""
    numbers = {at: int(found[1]) for at, title in enumerate(titles) if (found := _NUMBERED_TITLE.fullmatch(title))}
    is_series = 2 * len(numbers) > len(titles) and all(b == a + 1 for a, b in pairwise(numbers.values()))
    named = set(range(len(titles))) - numbers.keys() if is_series else ()
    return [at for at, name in enumerate(titles) if _NOT_A_DIMENSION.fullmatch(name) or at in named]


def values_in(cell: Any) -> list[Any]:
    """The numbers of a cell that holds a whole vector."""
    if isinstance(cell, list):
        return cell
    text = str(cell).strip('[]"() ')
    return text.split(",") if ", " in text or " " not in text else text.split()


def parse_values(values: Sequence[Any], dimensions: int, place: str, word: str | bytes) -> Floats:
    if len(values) != dimensions:
        found = f"{len(values):,} values" + (f" after {excerpt(word)}" if word else "")
        advice = "Correct or delete it; if it is the last, the file was cut short."
        if len(values) > dimensions and word:
            advice = "Correct or delete it. If a word ends in a number, put a tab after every word of the file."
        raise InputError("Ragged row", f"{place} has {found}, where {dimensions:,} are expected. {advice}")
    try:
        if isinstance(values[0], bytes) and b"_" in b"".join(values):
            raise ValueError("only Python allows _ in a number")
        with np.errstate(over="ignore"):
            row = np.array(list(map(float, values)), np.float32)
    except (ValueError, TypeError, OverflowError):
        odd = next((text for text in map(_text, values) if not is_number(text) or "," in text), "")
        raise InputError("Not a number", f"{place} has {excerpt(odd)} where a number should be. {ADVICE}") from None
    if not np.isfinite(row).all():
        value = excerpt(_text(values[int(np.isfinite(row).argmin())]))
        raise InputError(
            "NaN or infinity", f"{place} has {value}, which is not a finite 32-bit number. Correct or delete it."
        )
    return row


def read_record_vectors(source: Source, given: Given) -> tuple[VectorColumns, Iterator[Batch]]:
    """Vectors as JSON, which is also how Python's own rows arrive."""
    table = read_table(source, lambda _: None, given.header)
    table.sample = table.sample[:SAMPLE_ROWS]
    columns = find_columns(table, given)

    def batches() -> Iterator[Batch]:
        rows = ((f"{table.unit} {number:,}", *columns.split(cells, table.width)) for number, cells in table)
        while part := list(islice(rows, rows_per_batch(columns.dimensions) // 8 + 1)):
            vectors = [parse_values(values, columns.dimensions, place, str(word)) for place, word, values in part]
            yield Batch.decode([str(word).encode(errors="surrogatepass") for _, word, _ in part], np.array(vectors))

    return columns, batches()


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _is_vector(cell: Any) -> bool:
    values = [] if is_number(cell) else values_in(cell)
    return len(values) > (not isinstance(cell, list)) and all(map(is_number, values[:3]))


def _are_node_ids(table: InputTable, place: int) -> bool:
    """Distinct whole numbers beside fractions."""
    ids = list(map(str, table.cells(place)))
    has_fractions = any("." in str(cell) for _, cells in table.sample for cell in cells[place + 1 :])
    return all(map(str.isdecimal, ids)) and len(set(ids)) == len(ids) and has_fractions and table.width > place + 2
