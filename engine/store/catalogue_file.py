"""A workspace's SQLite file: opening it, upgrading it, and getting by on a disk that is read-only or full."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from db.connection import (
    CURRENT_FORMAT,
    DatabaseError,
    connect,
    copy_in_memory,
    format_version,
    journal_in_memory,
    lacks_room,
)
from engine.core.errors import UserError

CATALOGUE_FILE = "workspace.sqlite"
# Given up when the disk is full, so that the catalogue can still record a failure or a deletion.
SPARE_FILE, SPARE_BYTES = "spare-space", 512 * 1024
_OWN_FOLDERS = ("items", "jobs", "locks")

Value = TypeVar("Value")


class CatalogueFile:
    def __init__(self, folder: Path) -> None:
        self._folder, self._path, self._local = folder, folder / CATALOGUE_FILE, threading.local()
        self.may_write = all(os.access(path, os.W_OK) for path in (folder, self._path) if path.exists())
        # Stands in for an older file that cannot be upgraded where it is.
        self.upgraded_copy: Any = None
        # Looked at before the version: another process makes these only after it has set one.
        taken = [name for name in _OWN_FOLDERS if (folder / name).exists()]
        if taken and not (self._path.exists() and format_version(self.on_disk)):
            raise DatabaseError(f"it has a folder “{taken[0]}”, but {CATALOGUE_FILE} is missing or empty")
        self._upgrade()

    @property
    def on_disk(self) -> Any:
        """This thread's connection to the file itself."""
        if not hasattr(self._local, "connection"):
            self._local.connection = connect(self._path, writable=self.may_write)
        return self._local.connection

    def refresh(self) -> None:
        """Where a copy stands in for want of room, try the upgrade again, or else take a new copy."""
        if self.upgraded_copy and self.may_write:
            self._upgrade()

    def _upgrade(self) -> None:
        found = format_version(self.on_disk)
        if found > CURRENT_FORMAT:
            message = f"{self._folder} has format {found} and this version reads up to {CURRENT_FORMAT}."
            raise UserError("Workspace from a newer version", f"{message} Upgrade sparsekb-tui.")
        self.upgraded_copy = None if found == CURRENT_FORMAT else self._migrated()

    def _migrated(self) -> Any:
        """Upgrade the file, or else leave it as it is and give an upgraded copy."""
        from db.migrations import migrate  # sqlite-utils takes longer to load than most commands take to run.

        if self.may_write:
            try:
                return migrate(self.on_disk, self._folder)
            except DatabaseError as error:
                if not lacks_room(error):
                    raise
        # In memory, since the temporary folder is often on the same disk.
        return copy_in_memory(self.on_disk, lambda copy: migrate(copy, self._folder))

    def keep_spare_space(self) -> None:
        spare = self._folder / SPARE_FILE
        if spare.exists() and spare.stat().st_size == SPARE_BYTES:
            return
        try:
            spare.write_bytes(os.urandom(SPARE_BYTES))  # Random, since some file systems compress.
        except OSError:
            spare.unlink(missing_ok=True)

    def insist(self, change: Callable[[], Value]) -> Value:
        """Make a change to the file that must go through even on a full disk."""
        with suppress(DatabaseError):
            return change()
        (self._folder / SPARE_FILE).unlink(missing_ok=True)
        with suppress(DatabaseError):
            return change()
        with journal_in_memory(self.on_disk):
            return change()
