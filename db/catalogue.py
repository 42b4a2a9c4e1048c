"""Queries on a workspace's items, results and preferences."""

import json
from collections.abc import Iterable, Mapping
from sqlite3 import Connection
from typing import Any

from db.connection import transaction

Record = dict[str, Any]

# Sorts after every character, so that a key prefix is an index range.
_LAST = chr(0x10FFFF)


def encode(value: Any) -> str:
    return json.dumps(value, allow_nan=False, separators=(",", ":"))


def items(connection: Connection, only: str | None = None) -> list[Record]:
    """Every item, finished or not, oldest first, or `only` the one with this id."""
    rows = connection.execute(
        """SELECT *, (SELECT json_group_object(role, input) FROM inputs WHERE item = id) AS inputs
           FROM items WHERE id = coalesce(?, id) ORDER BY rowid""",
        (only,),
    )
    return [{**row, **{key: json.loads(row[key]) for key in ("settings", "facts", "inputs")}} for row in rows]


def is_draft(connection: Connection, item: str) -> bool:
    return bool(connection.execute("SELECT 1 FROM items WHERE id = ? AND NOT finished", (item,)).fetchall())


def reserve_item(connection: Connection, item: Record, inputs: Mapping[str, str]) -> None:
    with transaction(connection):
        connection.execute(
            """INSERT INTO items (id, kind, name, operation, created, settings)
               VALUES (:id, :kind, :name, :operation, :created, :settings)""",
            {**item, "settings": encode(item["settings"])},
        )
        connection.executemany("INSERT INTO inputs VALUES (?, ?, ?)", [(item["id"], *pair) for pair in inputs.items()])


def publish_item(connection: Connection, item: str, settings: Record, facts: Record) -> None:
    connection.execute(
        "UPDATE items SET finished = 1, settings = ?, facts = ? WHERE id = ?", (encode(settings), encode(facts), item)
    )


def replace_inputs(connection: Connection, item: str, inputs: Mapping[str, str]) -> None:
    """An input that is younger than the item must have none of its own. It moves to the front of the list."""
    connection.executemany("INSERT OR REPLACE INTO inputs VALUES (?, ?, ?)", [(item, *each) for each in inputs.items()])
    query = """UPDATE items SET rowid = (SELECT min(rowid) - 1 FROM items)
               WHERE id = ? AND rowid > (SELECT rowid FROM items WHERE id = ?)"""
    connection.executemany(query, [(other, item) for other in inputs.values()])


def rename_item(connection: Connection, item: str, name: str) -> None:
    connection.execute("UPDATE items SET name = ? WHERE id = ?", (name, item))


def withdraw_items(connection: Connection, doomed: Iterable[str]) -> None:
    connection.executemany("UPDATE items SET finished = 0 WHERE id = ?", [(item,) for item in doomed])


def delete_items(connection: Connection, doomed: Iterable[str]) -> None:
    with transaction(connection):
        connection.executemany("DELETE FROM items WHERE id = ?", [(item,) for item in doomed])


def result(connection: Connection, item: str, key: str, version: int | None) -> Any:
    query = "SELECT value FROM results WHERE item = ? AND key = ? AND version = coalesce(?, version)"
    rows = connection.execute(query, (item, key, version)).fetchall()
    return json.loads(rows[0][0]) if rows else None


def results(connection: Connection, item: str, prefix: str, version: int) -> Record:
    query = "SELECT key, value FROM results WHERE item = ? AND key >= ? AND key < ? AND version = ?"
    rows = connection.execute(query, (item, prefix, prefix + _LAST, version))
    return {key: json.loads(value) for key, value in rows.fetchall()}


def save_results(
    connection: Connection, item: str, values: Mapping[str, Any], version: int, replacing: str | None
) -> None:
    rows = [(item, key, encode(value), version) for key, value in values.items()]
    with transaction(connection):
        if replacing is not None:
            connection.execute(
                "DELETE FROM results WHERE item = ? AND key >= ? AND key < ?", (item, replacing, replacing + _LAST)
            )
        connection.executemany("INSERT OR REPLACE INTO results (item, key, value, version) VALUES (?, ?, ?, ?)", rows)


def preference(connection: Connection, key: str) -> Any:
    rows = connection.execute("SELECT value FROM preferences WHERE key = ?", (key,)).fetchall()
    return json.loads(rows[0][0]) if rows else None


def save_preference(connection: Connection, key: str, value: Any) -> None:
    connection.execute("INSERT OR REPLACE INTO preferences VALUES (?, ?)", (key, encode(value)))
