"""The schema of a knowledge base, which is written once and then only read."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import orjson

from db.connection import connect

# Version 1 had no aliases, and kept edges of weight 0.
FORMAT_VERSION = 2

_SCHEMA = """
    CREATE TABLE relations (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
    CREATE TABLE terms (id INTEGER PRIMARY KEY, uri TEXT NOT NULL);
    CREATE TABLE aliases (uri TEXT PRIMARY KEY, term INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE edges (
        start INTEGER, end INTEGER, relation INTEGER, weight REAL NOT NULL, PRIMARY KEY (start, end, relation)
    ) WITHOUT ROWID;
    CREATE VIEW assertions AS
        SELECT name AS relation, starts.uri AS start, ends.uri AS end, weight FROM edges
        JOIN relations ON relations.id = edges.relation
        JOIN terms AS starts ON starts.id = edges.start
        JOIN terms AS ends ON ends.id = edges.end;
"""

# Many rows to a statement keep the work inside SQLite. It binds at most 32,766 values.
ROWS_PER_INSERT = 4096


def create(path: Path, threads: int) -> Connection:
    """Start a knowledge base. It has no journal, since a failed import discards the whole file."""
    connection = connect(path, writable=True)
    pragmas = {
        "page_size": 16384,
        "journal_mode": "OFF",
        "synchronous": "OFF",
        "cache_size": -4096,  # It is also how much is sorted at once for an index, and little is quicker.
        "threads": threads,
        "user_version": FORMAT_VERSION,
    }
    for name, value in pragmas.items():
        connection.execute(f"PRAGMA {name} = {value}")
    connection.executescript(_SCHEMA + "BEGIN;")
    return connection


def append(connection: Connection, table: str, *columns: Sequence[Any]) -> None:
    """Add up to `ROWS_PER_INSERT` rows, given column by column."""
    width, height = len(columns), len(columns[0])
    values: list[Any] = [None] * (width * height)
    for position, column in enumerate(columns):
        values[position::width] = column
    row = f"({','.join('?' * width)})"
    connection.execute(f"INSERT OR FAIL INTO {table} VALUES {','.join([row] * height)}", values)


def add_terms(connection: Connection, batches: Iterable[list[str]], aliases: Mapping[str, int]) -> None:
    """Number the URIs from 0 and index them, which is far quicker afterwards than row by row."""
    first = 0
    for uris in batches:
        # Told only the first id, SQLite appends the rest without a search.
        query = "INSERT OR FAIL INTO terms SELECT iif(? + key, NULL, 0), value FROM json_each(?)"
        connection.execute(query, (first, orjson.dumps(uris).decode()))
        first += len(uris)
    connection.executemany("INSERT INTO aliases VALUES (?, ?)", aliases.items())
    connection.execute("CREATE UNIQUE INDEX terms_by_uri ON terms (uri)")


def finish(connection: Connection) -> None:
    connection.execute("CREATE INDEX edges_by_end ON edges (end)")
    connection.execute("COMMIT")
