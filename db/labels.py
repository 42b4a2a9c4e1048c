"""Queries on a run's labelled bases, and on the user's marks."""

import json
from collections.abc import Iterable, Mapping
from itertools import chain
from sqlite3 import Connection
from typing import Any, Literal, NamedTuple

from db.catalogue import Record
from db.connection import transaction

LabelTable = Literal["bases", "top_words", "base_concepts", "leads"]

# Columns that SQLite has no type for.
_LISTS = frozenset({"concepts", "words", "linked", "languages", "promotes"})
_FLAGS = frozenset({"confident", "in_label", "starred"})
_KEYS = frozenset({"id", "run", "rank"})
# The full-text index holds trigrams, so it cannot find shorter text.
_SHORTEST_INDEXED = 3

# Not escaped, so that the full-text index sees the words themselves.
_encode_list = json.JSONEncoder(ensure_ascii=False).encode


def replace_rows(connection: Connection, table: LabelTable, run: str, records: Iterable[Mapping[str, Any]]) -> None:
    """Put these records, which have the same keys in the same order, in place of the run's rows."""
    records = iter(records)
    with transaction(connection):
        connection.execute(f"DELETE FROM {table} WHERE run = ?", (run,))
        if (first := next(records, None)) is None:
            return
        rows = ((run, *record.values()) for record in chain([first], records))
        if _LISTS & first.keys():
            rows = (tuple(_encode_list(cell) if isinstance(cell, list) else cell for cell in row) for row in rows)
        connection.executemany(f"INSERT INTO {table} (run, {', '.join(first)}) VALUES (?{', ?' * len(first)})", rows)


class Columns(NamedTuple):
    """Records as SQLite gives them. Making dictionaries and lists of them takes longer than reading them."""

    cells: dict[str, tuple[Any, ...]]

    def record(self, index: int) -> Any:
        return {name: next(iter(_decode(name, [cells[index]]))) for name, cells in self.cells.items()}

    def records(self) -> list[Any]:
        decoded = [_decode(name, cells) for name, cells in self.cells.items()]
        return [dict(zip(self.cells, cells, strict=True)) for cells in zip(*decoded, strict=True)]


def columns(
    connection: Connection,
    table: LabelTable | Literal["notes"],
    run: str,
    base: int | None = None,
    depth: int | None = None,
) -> Columns:
    """A run's records in order, or those of one base. `depth` keeps only so many of each base."""
    cursor = connection.cursor()
    cursor.row_factory = None
    order = "base" if table in ("bases", "notes", "leads") else "base, rank"
    condition, values = ("run = ?", [run]) if base is None else ("run = ? AND base = ?", [run, base])
    if depth is not None:
        condition, values = f"{condition} AND rank < ?", [*values, depth]
    found = cursor.execute(f"SELECT * FROM {table} WHERE {condition} ORDER BY {order}", values).fetchall()
    named = zip(cursor.description, zip(*found, strict=True), strict=False)
    return Columns({name: cells for (name, *_), cells in named if name not in _KEYS})


def _decode(column: str, cells: Iterable[Any]) -> Iterable[Any]:
    if column in _LISTS:
        return list(json.loads(f"[{','.join(cells)}]"))  # One call for a column costs a fifth of one for each cell.
    return map(bool, cells) if column in _FLAGS else cells


def bases_matching(connection: Connection, run: str, text: str, columns: Mapping[str, Iterable[str]]) -> list[int]:
    """The bases with `text`, in any letter case, in one of the searchable columns of `bases` or `notes`."""
    found: set[int] = set()
    for table, names in columns.items():
        if len(text) >= _SHORTEST_INDEXED:
            condition = f"id IN (SELECT rowid FROM {table}_fts WHERE {table}_fts MATCH ?)"
            phrase = text.replace('"', '""').replace("\0", " ")
            wanted = f'{{{" ".join(names)}}}: "{phrase}"'
        else:
            condition, wanted = f"instr(lower({' || char(10) || '.join(names)}), ?)", text.lower()
        query = f"SELECT base FROM {table} WHERE +run = ? AND {condition}"
        found.update(base for (base,) in connection.execute(query, (run, wanted)))
    return sorted(found)


def bases_with_rule(connection: Connection, run: str, part: str) -> list[int]:
    """Those whose rule holds this lower-case text. Most rules are also in a label, so they have no index."""
    query = "SELECT base FROM bases WHERE run = ? AND instr(lower(rule), ?) ORDER BY base"
    return [base for (base,) in connection.execute(query, (run, part))]


def has_any(connection: Connection, run: str, column: str) -> bool:
    """Whether some base has a value in this column."""
    return bool(connection.execute(f"SELECT 1 FROM bases WHERE run = ? AND {column} != '' LIMIT 1", (run,)).fetchall())


def concept_counts(connection: Connection, run: str, part: str) -> dict[str, int]:
    """How many bases carry each concept that has `part` in its name, commonest first."""
    query = """SELECT value, count(*) FROM bases, json_each(concepts)
               WHERE run = ? AND instr(concepts, ?2) AND instr(value, ?2) GROUP BY value ORDER BY 2 DESC, 1"""
    return dict(connection.execute(query, (run, part)).fetchall())


def save_note(connection: Connection, run: str, base: int, changes: Record) -> None:
    """Change only the parts given, so that two writers do not undo each other."""
    with transaction(connection):
        connection.execute("INSERT OR IGNORE INTO notes (run, base) VALUES (?, ?)", (run, base))
        for column, value in changes.items():
            connection.execute(f"UPDATE notes SET {column} = ? WHERE run = ? AND base = ?", (value, run, base))
