"""The entries of a user's file of contexts, each with its fields under the names that we use."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import Any

from engine.core.errors import SettingError
from engine.core.progress import Progress
from engine.core.text import listed
from engine.files.cells import heading_key, is_numeric, number_in, share
from engine.files.json_values import is_json, json_values
from engine.files.lines import read_lines
from engine.files.source import Source, open_source
from engine.files.table_reader import InputTable, table_of_records
from engine.vectors.text_tables import is_several_words, other_columns, table_in, text_column
from engine.vectors.token_text import unmarked

# Where in the file it is, and its fields. A `line` is a sentence that may stand for itself or for each of its words.
Entry = tuple[str, dict[str, Any]]

SAMPLE_ENTRIES = 1_000
# The field that holds an entry's other cells, by heading.
OTHERS = "others"
FORMS = "Give a “sentence” with a “word”, a “position” or a “start” and “end”; or a list of “tokens”."

# Each field's headings. Where a file has several of them, the first counts.
_HEADINGS = {
    "sentence": "sentence context text",
    "word": "word token targetword target",
    "tokens": "tokens words strtokens",
    "position": "position tokenposition wordposition tokenindex wordindex tokenidx wordidx tokenpos targetindex pos",
    "char_start": "charstart startchar charbegin charoffset",
    "byte_start": "bytestart startbyte bytebegin byteoffset",
    "start": "start begin startoffset beginoffset offset",
    "end": "end charend endchar byteend endbyte endoffset stop",
    "char_spans": "charspans charspan charoffsets",
    "byte_spans": "bytespans bytespan byteoffsets",
    "spans": "spans span offsets offsetmapping",
}
_FIELDS = {heading: field for field, headings in _HEADINGS.items() for heading in headings.split()}
PLACES = frozenset(_HEADINGS) - {"sentence", "word", "tokens", "end"}
_LIKE_A_PLACE = re.compile(r"(?!.*(count|num|len|time|date))(.*(start|begin|offset|span|position)|(token|word)\w?\b)")
_RENAME = "Rename or remove that column, or say in “columns” what each holds, such as skip,sentence,position."


def read_entries(path: str, progress: Progress, columns: Sequence[str], header: bool | None) -> Iterator[Entry]:
    """`columns` and `header` are the user's word on what each column holds and on whether a header names them."""
    if unknown := [each for each in columns if each != "skip" and heading_key(each) not in _FIELDS]:
        raise SettingError.about("columns", f"takes skip, {listed(list(_HEADINGS), 20)} here, not “{unknown[0]}”.")
    with open_source(path, progress) as source:
        if is_json(source.stream.peek()):
            yield from _json_entries(source, columns)
            return
        if table := table_in(source, ("context", *columns), header, is_expected=bool(columns)):
            fields = _fields_of(table, columns)
            others = other_columns(table, fields)
            for number, row in table:
                entry = {field: row[at] for at, field in fields.items()}
                yield f"{table.unit} {number:,}", entry | {OTHERS: {name: row[at] for name, at in others.items()}}
            return
    with open_source(path, progress) as source:
        yield from ((f"Line {n:,}", {"line": line.strip()}) for n, line in read_lines(source.stream) if line.strip())


def _json_entries(source: Source, columns: Sequence[str]) -> Iterator[Entry]:
    """Unlike a table's rows, these may be lists of any length, and a missing field is not a blank one."""
    is_one_line = b"\n" not in source.stream.peek().strip()
    unit, values = json_values(source.stream)
    sample = list(islice(values, SAMPLE_ENTRIES))
    values = chain(sample, values)
    if is_one_line and all(isinstance(value, str) for _, value in sample):
        sample = [(1, [value for _, value in values])]
        values = iter(sample)
    texts = [each for _, value in sample if isinstance(value, list) for each in value if isinstance(each, str)]
    are_sentences = share(is_several_words, texts) >= 0.5
    fields: dict[str, str | None] = {}
    if records := [(number, value) for number, value in sample if isinstance(value, dict)]:
        table = table_of_records(source.name, unit, records, lambda _: None)
        found = _fields_of(table, columns)
        fields = {heading: found.get(place) for place, heading in enumerate(table.headings or ())}
    for number, value in values:
        place = f"{unit} {number:,}"
        if isinstance(value, dict):
            if not value.keys() <= fields.keys():
                fields |= {key: _FIELDS.get(heading_key(key)) for key in value.keys() - fields.keys()}
            others = {key: each for key, each in value.items() if not fields[key]}
            yield place, {field: each for key, each in value.items() if (field := fields[key])} | {OTHERS: others}
        elif isinstance(value, list) and not are_sentences:
            yield place, {"tokens": value}
        else:
            yield from ((place, {"line": each}) for each in (value if isinstance(value, list) else [value]))


def _fields_of(table: InputTable, columns: Sequence[str]) -> dict[int, str]:
    """The field that each column holds, for those that hold one."""
    if columns:
        if len(columns) != table.width:
            cause = f"“columns” names {len(columns)}, but the contexts have {table.width}."
            raise table.doubt("Wrong number of columns", cause, "Name each, with skip for those to leave out.")
        return {place: _FIELDS[heading_key(name)] for place, name in enumerate(columns) if name != "skip"}
    if not table.headings:
        if table.width == 1:
            return {0: "sentence"}
        advice = "Name them on the first line, such as “word” and “sentence”, or in “columns”."
        raise table.doubt("Header needed", "The contexts have columns but no header.", advice)
    keys = list(map(heading_key, table.headings))
    fields = {place: _FIELDS[key] for place, key in enumerate(keys) if key in _FIELDS and _suits(key, table, place)}
    for place, field in list(fields.items()):
        rank = _HEADINGS[field].split().index
        rivals = [at for at, other in fields.items() if other == field and rank(keys[at]) < rank(keys[place])]
        if any(at < len(cells) and cells[at] != "" != cells[place] for at in rivals for cells in _rows(table)):
            del fields[place]
    if {"sentence", "tokens"}.isdisjoint(fields.values()):
        if (place := text_column(table, None, f"Give the sentences the heading “sentence”. {FORMS}")) in fields:
            raise table.doubt("Bad contexts", "No column holds sentences.", FORMS)
        fields[place] = "sentence"
    if PLACES.isdisjoint(fields.values()) and (index := table.find("index", "idx")) is not None:
        fields |= {index: "position"} if _is_position(table, index, fields) else {}
    if set(fields.values()) == {"sentence"}:
        _check_whole_sentences(table, fields)
    return fields


def _suits(key: str, table: InputTable, place: int) -> bool:
    """`pos` may be a part of speech, `target` a class and `tokens` a count."""
    if key == "target" and (sentence := table.find(*_HEADINGS["sentence"].split())) is not None:
        return not is_numeric(table.cells(place)) or all(str(row[place]) in str(row[sentence]) for row in _rows(table))
    return key not in ("pos", "target", "tokens", "words") or is_numeric(table.cells(place)[:20]) == (key == "pos")


def _is_position(table: InputTable, index: int, fields: dict[int, str]) -> bool:
    """An `index` is a word's position, or else the number that pandas gave the row."""
    entries = [{field: cells[at] for at, field in fields.items()} for cells in _rows(table)]
    numbers = [-1 if (number := number_in(cells[index])) is None else int(number) for cells in _rows(table)]
    fits = all(map(_has_word_at, entries, numbers))
    is_rising = all(earlier < later for earlier, later in pairwise(numbers))
    if fits and ("word" in fields.values() or len(set(numbers)) < len(numbers)):
        return True
    if not fits and is_rising:
        return False
    cause = f"“{(table.headings or [])[index]}” could be each word's position, counted from 0, or the row's number."
    raise table.doubt("Column unclear", cause, _RENAME)


def _has_word_at(entry: dict[str, Any], position: int) -> bool:
    tokens = entry["tokens"] if isinstance(entry.get("tokens"), list) else str(entry.get("sentence")).split()
    word = unmarked(str(entry.get("word", ""))).casefold()
    return 0 <= position < len(tokens) and word in unmarked(str(tokens[position])).casefold()


def _check_whole_sentences(table: InputTable, fields: dict[int, str]) -> None:
    """Rows of words must not pass for rows of sentences because the column that places them has an unknown name."""
    others = [(table.headings or [])[place] for place in table.places() if place not in fields]
    repeats = share(lambda pair: pair[0] == pair[1], list(pairwise(table.cells(next(iter(fields))))))
    suspects = [each for each in others if _LIKE_A_PLACE.match(heading_key(each)) or repeats >= 0.5]
    if suspects:
        cause = f"“{suspects[-1]}” may say which word each row is, but is not a name that is known."
        raise table.doubt("Column unclear", cause, f"{FORMS} {_RENAME}")


def _rows(table: InputTable) -> Iterable[list[Any]]:
    return (cells + [""] * (table.width - len(cells)) for _, cells in table.sample)
