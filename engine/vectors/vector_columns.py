"""Which columns of a table hold the words and their vectors."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise
from operator import itemgetter
from statistics import mode
from typing import Any, NamedTuple

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError, SettingError
from engine.core.text import counted, listed
from engine.files.cells import NO_NUMBER, counts_up, is_number, share
from engine.files.source import Source
from engine.files.table_reader import InputTable, read_table
from engine.vectors.batches import Batch, excerpt, rows_per_batch

WORD, VECTOR, SKIP = "word", "vector", "skip"
SAMPLE_ROWS = 25
ADVICE = "Each line must hold a word and then its numbers, parted by spaces, tabs, commas or semicolons."
WORD_TITLE = re.compile(
    r"(?i)(word|token|term|lemma|key|name|label|entity|node|vocab|text|id|index|concept|item|phrase)s?"
)

_JUDGED_CELLS = 5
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

    @cached_property
    def _pick(self) -> Callable[[list[Any]], Any]:
        return itemgetter(*self.values)

    def split(self, cells: list[Any], width: int) -> tuple[Any, list[Any]]:
        """A row's word and values. One with another width than the table gets another number of values."""
        if len(cells) < width:
            return cells[0], cells[1:][: self.dimensions - 1]
        values = list(self._pick(cells)) if len(self.values) > 1 else values_in(cells[self.values[0]])
        return "" if self.word is None else cells[self.word], values + [cell for cell in cells[width:] if cell != ""]


def find_columns(table: InputTable, given: Given) -> VectorColumns:
    """Go by the user's columns, else by the headings, else by what the cells put beyond doubt."""
    places = table.places()
    numbers = {at for at in places if share(_is_value, table.cells(at)[:_JUDGED_CELLS]) >= 0.5}
    lists = [at for at in places if at not in numbers and share(_is_vector, table.cells(at)) >= 0.5]
    if given.columns:
        roles = roles_named(given.columns, table.width)
        word, values = roles.index(WORD) if WORD in roles else None, [at for at in places if roles[at] == VECTOR]
    else:
        # A few numbers may be words, whereas a few words among the dimensions are faults.
        numbers -= {at for at in places[:1] if not all(map(is_number, table.cells(at)))}
        texts = [at for at in places if at not in numbers and at not in lists]
        word = word_column(table, texts) if texts or not given.has_word_list else None
        word = _node_ids(table) if word is None and not (texts or given.has_word_list) else word
        values = lists[:1] or _dimensions(table, sorted(numbers - {word}), word)
        if lists[1:] or ((lists or values[1:]) and texts and word is None and not given.has_word_list):
            roles = [WORD if at in texts[:1] else VECTOR if at == values[0] else SKIP for at in range(table.width)]
            guess = ",".join(role for at, role in enumerate(roles) if at not in values[1:])
            cause = "Several columns could hold the words or the vectors."
            raise table.doubt("Ambiguous columns", cause, f"Say what each holds, such as --columns {guess}")
    # One number after a word is a list of counts or ratings.
    if not (values[1:] or set(values) & set(lists)):
        raise table.doubt("Not word vectors", "The rows hold no vectors.", ADVICE)
    dimensions = len(values) if values[1:] else mode(len(values_in(cell)) for cell in table.cells(values[0]))
    others = sorted(set(places) - {word, *values})
    names = listed([excerpt(table.headings[at]) if table.headings else f"column {at + 1}" for at in others])
    notes = [f"Left out {counted(len(others), 'column')} beside the vectors: {names}."] * bool(others)
    return VectorColumns(None if given.has_word_list and not table.dialect else word, values, dimensions, notes)


def word_column(table: InputTable, texts: Sequence[int]) -> int | None:
    """The column whose heading says so, or else the only one of the columns with text."""
    if (sure := table.find("word", "words", "token", "term")) is not None and table.cells(sure):
        return sure
    headings = table.headings or [""] * table.width
    # An id may be text too, but any other column of text says more.
    texts = [at for at in texts if not _NOT_A_DIMENSION.fullmatch(headings[at])] or texts
    titled = [at for at in texts or [0] if table.cells(at) and WORD_TITLE.fullmatch(headings[at])]
    found = [at for at in titled if headings[at].lower() != "label"] or titled or texts
    return found[0] if len(found) == 1 else None


def _node_ids(table: InputTable) -> int | None:
    """A first column of distinct whole numbers beside fractions, other than pandas' count of the rows."""
    place = int(0 not in table.places() and counts_up(table.cells(0)))
    ids = list(map(str, table.cells(place)))
    has_fractions = any("." in str(cell) for _, cells in table.sample for cell in cells[place + 1 :])
    are_ids = ids and all(map(str.isdecimal, ids)) and len(set(ids)) == len(ids)
    return place if are_ids and has_fractions and table.width > place + 2 else None


def _dimensions(table: InputTable, numbers: list[int], word: int | None) -> list[int]:
    """The columns of numbers, less those that count. A gap among them is a fault, to be reported with its line."""
    first = table.cells(numbers[0]) if numbers[2:] else []
    if first and all(str(cell).isdecimal() for cell in first):
        is_before_word = word is not None and numbers[0] < word < numbers[1]
        numbers = numbers[is_before_word or (word is None and len(first) > 4 and counts_up(first)) :]
    gaps = set(range(min(numbers, default=0), max(numbers, default=0))) - set(numbers)
    values = sorted({*numbers, *(at for at in gaps if not table.cells(at))})
    unwanted = other_columns([table.headings[at] for at in values]) if table.headings else []
    return [at for place, at in enumerate(values) if place not in unwanted]


def roles_named(columns: Sequence[str], width: int) -> list[str]:
    """A role for each column. A lone “vector” stands for all the columns that the others leave."""
    roles = [name.lower() for name in columns]
    is_known = set(roles) <= {WORD, VECTOR, SKIP} and set(roles) != {SKIP}
    if not is_known or roles.count(WORD) > 1 or len(roles) > width:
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
            if columns.word is not None and (blank := [place for place, word, _ in part if word == ""]):
                raise InputError("Bad row", f"{blank[0]} has no word. Correct or remove it.")
            vectors = [parse_values(values, columns.dimensions, place, str(word)) for place, word, values in part]
            yield Batch.decode([str(word).encode(errors="surrogatepass") for _, word, _ in part], np.array(vectors))

    return columns, batches()


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _is_value(cell: Any) -> bool:
    return not isinstance(cell, list) and (is_number(cell) or bool(NO_NUMBER.fullmatch(str(cell))))


def _is_vector(cell: Any) -> bool:
    values = [] if is_number(cell) else values_in(cell)
    return len(values) > (not isinstance(cell, list)) and all(map(is_number, values[:3]))
