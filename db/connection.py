"""Connections and transactions."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

# Lets callers catch SQLite's failures without importing it.
DatabaseError = sqlite3.DatabaseError

BUSY_SECONDS = 30
# That of a catalogue which has had every migration.
CURRENT_FORMAT = 3


def file_uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so the server of a Windows network drive goes into the path."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def connect(path: Path, *, writable: bool) -> sqlite3.Connection:
    """Open a database with the default rollback journal, since WAL is unsafe on NFS."""
    uri = f"{file_uri(path.resolve())}?mode={'rwc' if writable else 'ro'}"
    return _open(uri, uri=True, timeout=BUSY_SECONDS)


def _open(address: str, **options: Any) -> sqlite3.Connection:
    connection: sqlite3.Connection = sqlite3.connect(address, isolation_level=None, check_same_thread=False, **options)
    connection.row_factory = sqlite3.Row
    connection.execute("PRAGMA foreign_keys = ON")
    return connection


def format_version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def copy_in_memory(source: sqlite3.Connection, change: Callable[[sqlite3.Connection], None]) -> sqlite3.Connection:
    """A changed copy that needs no disk. It is then read-only, and threads may share it."""
    copy = _open(":memory:", cached_statements=0)  # Python would hand one cached statement to two threads.
    source.backup(copy)
    copy.execute("PRAGMA temp_store = MEMORY")
    change(copy)
    copy.execute("PRAGMA query_only = ON")
    return copy


def lacks_room(error: sqlite3.DatabaseError) -> bool:
    """A spent quota shows as a failure to write, and a disk with no inode left as a journal that cannot be made."""
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN"))


@contextmanager
def journal_in_memory(connection: sqlite3.Connection) -> Iterator[None]:
    """Let a change need no free disk space. It is a last resort, since a power cut during the commit would do harm."""
    connection.execute("PRAGMA journal_mode = MEMORY")
    try:
        yield
    finally:
        connection.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Take the write lock at once, so that what the block reads stays true. A nested use joins the outer one."""
    if connection.in_transaction:
        yield
        return
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield
