"""Queries on a knowledge base. Terms are numbered in the order of their URIs, so a prefix is a range of ids."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from db.connection import connect

DATABASE_FILE = "knowledge.sqlite"

# Sorts after every character, so that a prefix is an index range.
_LAST = chr(0x10FFFF)


def open_reader(folder: Path) -> Connection:
    connection = connect(folder / DATABASE_FILE, writable=False)
    # A vocabulary visits the index of terms in no order, and the default 2 MB of cache makes that over twice as slow.
    connection.execute("PRAGMA cache_size = -32000")
    return connection


def relations(connection: Connection) -> list[str]:
    return [name for (name,) in connection.execute("SELECT name FROM relations ORDER BY id")]


def term_count(connection: Connection) -> int:
    return int(connection.execute("SELECT max(id) + 1 FROM terms").fetchone()[0])


def term_ids(connection: Connection, uris: Sequence[str]) -> list[int]:
    """The id of each URI, or -1."""
    # One JSON value each way: a Python row for every term would cost more than finding it.
    query = "SELECT json_group_array(coalesce((SELECT id FROM terms WHERE uri = value), -1)) FROM json_each(?)"
    return list(json.loads(connection.execute(query, (json.dumps(uris),)).fetchone()[0]))


def has_aliases(connection: Connection) -> bool:
    return connection.execute("SELECT 1 FROM aliases").fetchone() is not None


def aliased_ids(connection: Connection, uris: Sequence[str]) -> list[int]:
    """The id of the term that each URI is an alias of, or -1."""
    query = "SELECT json_group_array(coalesce((SELECT term FROM aliases WHERE uri = value), -1)) FROM json_each(?)"
    return list(json.loads(connection.execute(query, (json.dumps(uris),)).fetchone()[0]))


def term_uris(connection: Connection, ids: Sequence[int]) -> list[str]:
    query = "SELECT json_group_array((SELECT uri FROM terms WHERE terms.id = value)) FROM json_each(?)"
    return list(json.loads(connection.execute(query, (json.dumps(ids),)).fetchone()[0]))


def terms_starting(connection: Connection, prefix: str) -> range:
    query = "SELECT id FROM terms WHERE uri >= ? AND uri < ? ORDER BY uri {} LIMIT 1"
    first, last = (
        connection.execute(query.format(order), (prefix, prefix + _LAST)).fetchone() for order in ("ASC", "DESC")
    )
    return range(first[0], last[0] + 1) if first else range(0)


def all_edges(connection: Connection) -> Iterator[Any]:
    """Start, end, relation and weight of every edge, in that order."""
    cursor = connection.cursor()
    cursor.row_factory = None
    return cursor.execute("SELECT start, end, relation, weight FROM edges WHERE weight ORDER BY start, end, relation")
