"""A folder of knowledge bases, vectors and runs, listed in one SQLite file."""

import os
import shutil
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, TypeVar, cast

from platformdirs import user_data_path

from db import catalogue
from db.connection import (
    CURRENT_FORMAT,
    DatabaseError,
    connect,
    copy_database,
    format_version,
    journal_in_memory,
    transaction,
)
from engine.core.errors import ConflictError, NotFoundError, UserError
from engine.core.progress import Progress
from engine.core.settings import Settings, user_path
from engine.store.items import ITEM_TYPES, AnItem, Item, check_name
from engine.store.locks import holding, is_held

CATALOGUE_FILE = "workspace.sqlite"
# Given up when the disk is full, so that the catalogue can still record a failure or a deletion.
SPARE_FILE, SPARE_BYTES = "spare-space", 512 * 1024
PROBE_BYTES = 128 * 1024
# Left in a discarded folder that would not go, as on Windows while another process has a file of it mapped.
DISCARDED_FILE = "discarded"
_OWN_FOLDERS = ("items", "jobs", "locks")

Value = TypeVar("Value")


def default_folder() -> Path:
    return Path(os.environ.get("SPARSEKB_WORKSPACE") or user_data_path("sparsekb-tui"))


class Workspace:
    """Safe to share among threads and to open from several processes."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(user_path(str(folder))).resolve()
        self._catalogue, self._local = self.folder / CATALOGUE_FILE, threading.local()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.is_writable = all(os.access(path, os.W_OK) for path in (self.folder, self._catalogue) if path.exists())
            self._upgrade()
        except (OSError, DatabaseError) as error:
            advice = "Restore it from a backup if it is damaged, or choose another with --workspace."
            raise UserError("Cannot open the workspace", f"{self.folder}: {error}. {advice}") from error

    def _upgrade(self) -> None:
        # Looked at before the version: another process makes these only after it has set one.
        taken = [name for name in _OWN_FOLDERS if (self.folder / name).exists()]
        if taken and not (self._catalogue.exists() and format_version(self.connection)):
            raise DatabaseError(f"it has a folder “{taken[0]}”, but {CATALOGUE_FILE} is missing or empty")
        found = format_version(self.connection)
        if found > CURRENT_FORMAT:
            message = f"{self.folder} has format {found} and this version reads up to {CURRENT_FORMAT}."
            raise UserError("Workspace from a newer version", f"{message} Upgrade sparsekb-tui.")
        if found == CURRENT_FORMAT:
            return
        from db.migrations import migrate  # sqlite-utils takes longer to load than most commands take to run.

        if self.is_writable:
            migrate(self.connection, self.folder)
            return
        # A read-only workspace stays as it is, and a private copy of its catalogue is migrated.
        self._scratch = TemporaryDirectory(prefix="sparsekb-", ignore_cleanup_errors=True)
        self._catalogue = Path(self._scratch.name) / CATALOGUE_FILE
        with closing(self.connection) as original, closing(copy_database(original, self._catalogue)) as copy:
            migrate(copy, self.folder)
        del self._local.connection

    @property
    def connection(self) -> Any:
        """This thread's connection, for the functions in `db`."""
        if not hasattr(self._local, "connection"):
            self._local.connection = connect(self._catalogue, writable=self.is_writable)
        return self._local.connection

    def transaction(self) -> AbstractContextManager[None]:
        """Make the block's changes to the catalogue in one step, with no other writer in between."""
        return transaction(self.connection)

    def require_writable(self) -> None:
        if not self.is_writable:
            message = f"You cannot write to {self.folder}. Copy it, or choose another with --workspace."
            raise UserError("Read-only workspace", message)

    def has_room(self) -> bool:
        """Whether a job could be recorded. Only writing tells, since a quota does not show in a disk's free space."""
        with suppress(OSError):
            if self.is_writable:
                with TemporaryFile(dir=self.folder) as probe:
                    probe.write(os.urandom(PROBE_BYTES))
                return True
        return False

    def everything(self, *, drafts: bool = False) -> list[Item]:
        """Finished items of every kind, oldest first."""
        return [self._typed(record) for record in catalogue.items(self.connection) if record.pop("finished") or drafts]

    def _typed(self, record: dict[str, Any]) -> Item:
        item_type = ITEM_TYPES[record.pop("kind")]
        facts = item_type.facts_type(**record.pop("facts"))
        return item_type(folder=self.folder / "items" / record["id"], facts=facts, **record)

    def items(self, item_type: type[AnItem]) -> list[AnItem]:
        return [item for item in self.everything() if isinstance(item, item_type)]

    def item(self, item_type: type[AnItem], name: str) -> AnItem:
        named = {item.name: item for item in self.items(item_type)}
        if name not in named:
            known = f"The workspace has: {', '.join(named)}." if named else "The workspace has none yet."
            raise NotFoundError(f"No such {item_type.noun}", f"No {item_type.noun} is called “{name}”. {known}")
        return named[name]

    def input_of(self, item: Item, item_type: type[AnItem]) -> AnItem | None:
        return item.input_among(self.everything(), item_type)

    def check_name_is_free(self, item_type: type[Item], name: str) -> None:
        check_name(name)
        if any(isinstance(item, item_type) and item.name == name for item in self.everything(drafts=True)):
            message = f"There is already a {item_type.noun} called “{name}”. Choose another name, or delete it first."
            raise ConflictError("Name taken", message)

    @contextmanager
    def create(
        self,
        item_type: type[AnItem],
        name: str,
        operation: str,
        settings: Settings,
        inputs: Mapping[str, Item] | None = None,
    ) -> Iterator[AnItem]:
        """Yield a draft whose folder, facts and results the block fills. It appears, whole, if the block succeeds."""
        self.require_writable()
        self.clear_leftovers()
        self._keep_spare_space()
        record: dict[str, Any] = {
            "id": uuid.uuid4().hex[:16],
            "kind": item_type.kind,
            "name": name,
            "operation": operation,
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "settings": settings.record(),
        }
        input_ids = {role: item.id for role, item in (inputs or {}).items()}
        draft = cast("AnItem", self._typed({**record, "facts": {}, "inputs": input_ids}))
        with holding(self.lock_path(draft.id)):
            with self.transaction():
                self.check_name_is_free(item_type, name)
                catalogue.reserve_item(self.connection, record, input_ids)
            try:
                draft.folder.mkdir(parents=True)
                yield draft
                _flush(draft.folder)
                self.update(draft)
            except BaseException:
                self.discard([draft])
                raise

    def update(self, item: Item) -> None:
        """Store an item's settings and facts."""
        catalogue.publish_item(self.connection, item.id, item.settings, item.facts.record())

    def _keep_spare_space(self) -> None:
        spare = self.folder / SPARE_FILE
        if spare.exists() and spare.stat().st_size == SPARE_BYTES:
            return
        try:
            spare.write_bytes(os.urandom(SPARE_BYTES))  # Random, since some file systems compress.
        except OSError:
            spare.unlink(missing_ok=True)

    def discard(self, drafts: list[Item]) -> None:
        # Files go first: on a full disk the catalogue cannot change until they have.
        for draft in drafts:
            _remove(draft.folder)
        self.insist(lambda: catalogue.delete_items(self.connection, [draft.id for draft in drafts]))
        if self.has_room():
            self._keep_spare_space()

    def insist(self, change: Callable[[], Value]) -> Value:
        """Make a change to the catalogue that must go through even on a full disk."""
        with suppress(DatabaseError):
            return change()
        (self.folder / SPARE_FILE).unlink(missing_ok=True)
        with suppress(DatabaseError):
            return change()
        with journal_in_memory(self.connection):
            return change()

    def clear_leftovers(self) -> None:
        """Remove the drafts of processes that have died."""
        if not self.is_writable:
            return
        for marker in self.folder.glob(f"items/*/{DISCARDED_FILE}"):
            _remove(marker.parent)
        finished = self.everything()
        # Youngest first, since an item cannot go before those made from it.
        for draft in [item for item in reversed(self.everything(drafts=True)) if item not in finished]:
            # Looked up again after the lock is seen free, since its owner may just have finished.
            if not is_held(self.lock_path(draft.id)) and draft.id not in {item.id for item in self.everything()}:
                self.discard([draft])
                self.lock_path(draft.id).unlink(missing_ok=True)

    def fetch(self, source: str, progress: Progress) -> Path:
        """The file of an official download, fetched once for each workspace. Any other source is a path."""
        from engine.files.downloads import fetch

        return fetch(source, self.folder / "downloads", progress)

    def lock_path(self, name: str) -> Path:
        return self.folder / "locks" / f"{name}.lock"

    def result(self, item: Item, key: str, version: int | None) -> Any:
        """A stored JSON value, or None if another version of its method made it. `version=None` takes any."""
        return catalogue.result(self.connection, item.id, key, version)

    def results(self, item: Item, prefix: str, version: int) -> dict[str, Any]:
        return catalogue.results(self.connection, item.id, prefix, version)

    def save_results(self, item: Item, values: Mapping[str, Any], version: int, replacing: str | None = None) -> None:
        """Store values in one step, first dropping keys with the prefix `replacing`. Read-only, nothing is kept.

        `version` is that of the method. Raise it whenever a change to the code changes the values.
        """
        if self.is_writable:
            catalogue.save_results(self.connection, item.id, values, version, replacing)

    def cached(self, item: Item, key: str, version: int, compute: Callable[[], Value]) -> Value:
        """A JSON value that is computed once by this version of its method, and kept if there is room."""
        if (value := self.result(item, key, version)) is None:
            value = compute()
            with suppress(DatabaseError):
                self.save_results(item, {key: value}, version)
        return cast("Value", value)

    def preference(self, key: str) -> Any:
        return catalogue.preference(self.connection, key)

    def save_preference(self, key: str, value: Any) -> None:
        if self.is_writable:
            catalogue.save_preference(self.connection, key, value)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        (folder / DISCARDED_FILE).touch()


def _flush(folder: Path) -> None:
    """Put an item's files on disk before the catalogue calls them finished."""
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
