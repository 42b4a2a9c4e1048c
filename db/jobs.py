"""Queries on a workspace's jobs."""

import json
import time
from sqlite3 import Connection
from typing import Any

from db.catalogue import Record, encode

KEPT_JOBS = 100
_ACTIVE = "state IN ('queued', 'running')"
_JSON_COLUMNS = ("settings", "uses", "process", "error")


def jobs(connection: Connection) -> list[Record]:
    """Every job, oldest first, without its tables."""
    return _select(connection, "TRUE")


def active_jobs(connection: Connection, queue: str) -> list[Record]:
    return _select(connection, f"{_ACTIVE} AND queue = ?", queue)


def is_active(connection: Connection, job: int) -> bool:
    return bool(connection.execute(f"SELECT 1 FROM jobs WHERE {_ACTIVE} AND id = ?", (job,)).fetchall())


def is_mentioned(connection: Connection, text: str) -> bool:
    """Whether the settings of a job that has not ended hold this text."""
    return bool(connection.execute(f"SELECT 1 FROM jobs WHERE {_ACTIVE} AND instr(settings, ?)", (text,)).fetchall())


def _select(connection: Connection, condition: str, *values: object) -> list[Record]:
    rows = connection.execute(
        f"""SELECT id, command, title, settings, uses, queue, state, process, error, created, started, ended
            FROM jobs WHERE {condition} ORDER BY id""",
        values,
    )
    return [{**row, **{key: json.loads(row[key]) for key in _JSON_COLUMNS}} for row in rows.fetchall()]


def forget_old_jobs(connection: Connection) -> None:
    """A queue stays whole while any of it is recent or active, since someone may be waiting for it."""
    kept = f"SELECT queue FROM jobs WHERE {_ACTIVE} OR id > (SELECT max(id) FROM jobs) - ?"
    connection.execute(f"DELETE FROM jobs WHERE queue NOT IN ({kept})", (KEPT_JOBS,))


def add_job(connection: Connection, command: str, title: str, settings: Record, uses: list[Any], queue: str) -> int:
    cursor = connection.execute(
        "INSERT INTO jobs (command, title, settings, uses, queue, created) VALUES (?, ?, ?, ?, ?, ?)",
        (command, title, encode(settings), encode(uses), queue, time.time()),
    )
    assert cursor.lastrowid is not None
    return cursor.lastrowid


def set_process(connection: Connection, queue: str, process: Record) -> None:
    connection.execute(f"UPDATE jobs SET process = ? WHERE {_ACTIVE} AND queue = ?", (encode(process), queue))


def start_job(connection: Connection, job: int) -> bool:
    """False if it was cancelled while it waited."""
    cursor = connection.execute(
        "UPDATE jobs SET state = 'running', started = ? WHERE id = ? AND state = 'queued'", (time.time(), job)
    )
    return cursor.rowcount > 0


def end_job(connection: Connection, job: int, error: Record, tables: list[Record]) -> None:
    """Record the outcome. The first one recorded stands."""
    connection.execute(
        f"UPDATE jobs SET state = ?, error = ?, tables = ?, ended = ? WHERE id = ? AND {_ACTIVE}",
        ("failed" if error else "done", encode(error), encode(tables), time.time(), job),
    )


def job_tables(connection: Connection, job: int) -> Any:
    return json.loads(connection.execute("SELECT tables FROM jobs WHERE id = ?", (job,)).fetchall()[0][0])
