"""A folder of knowledge bases, vectors and runs, listed in one SQLite file."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar, cast

from platformdirs import user_data_path

from db import catalogue
from db import jobs as job_records
from db.connection import DatabaseError, lacks_room, transaction
from engine.core.errors import ConflictError, NotFoundError, UserError
from engine.core.progress import Progress
from engine.core.settings import Settings, user_path
from engine.store.catalogue_file import CatalogueFile
from engine.store.items import ITEM_TYPES, AnItem, Item, RunItem, check_name
from engine.store.locks import holding, is_held

PROBE_BYTES = 128 * 1024
# Left in a discarded folder that would not go, as on Windows while another process has a file of it mapped.
DISCARDED_FILE = "discarded"

Value = TypeVar("Value")


def default_folder() -> Path:
    return Path(os.environ.get("SPARSEKB_WORKSPACE") or user_data_path("sparsekb-tui"))


class Workspace:
    """Safe to share among threads and to open from several processes."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(user_path(str(folder))).resolve()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._file = CatalogueFile(self.folder)
        except (OSError, DatabaseError) as error:
            advice = "Restore it from a backup if it is damaged, or choose another with --workspace."
            raise UserError("Cannot open the workspace", f"{self.folder}: {error}. {advice}") from error

    @property
    def connection(self) -> Any:
        """This thread's connection, for the functions in `db`."""
        return self._file.upgraded_copy or self._file.on_disk

    @property
    def is_writable(self) -> bool:
        return self._file.may_write and not self._file.upgraded_copy

    def transaction(self) -> AbstractContextManager[None]:
        """Make the block's changes to the catalogue in one step, with no other writer in between."""
        return transaction(self.connection)

    def require_writable(self, *, only_to_delete: bool = False) -> None:
        if not self._file.may_write:
            message = f"You cannot write to {self.folder}. Copy it, or choose another with --workspace."
            raise UserError("Read-only workspace", message)
        self._file.refresh()
        if not (self.is_writable or only_to_delete):
            message = f"{self.folder} must be upgraded before it is changed, and its disk has no room for that."
            raise UserError("Out of disk space", f"{message} Free some space, or delete an item.")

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

    def has_changed(self, item: Item) -> bool:
        """Whether it has been relabelled or deleted since it was looked up."""
        if not (records := catalogue.items(self.connection, item.id)):
            return True
        is_finished, now = records[0].pop("finished"), self._typed(records[0])
        return bool(is_finished) and (now.settings, now.facts, now.inputs) != (item.settings, item.facts, item.inputs)

    def check_name_is_free(self, item_type: type[Item], name: str) -> None:
        check_name(name)
        if any(isinstance(item, item_type) and item.name == name for item in self.everything(drafts=True)):
            message = f"There is already a {item_type.noun} called “{name}”. Choose another name, or delete it first."
            raise ConflictError("Name taken", message, blames="name")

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
        self._file.keep_spare_space()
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

    def discard(self, drafts: list[Item]) -> None:
        # Files go first: on a full disk the catalogue cannot change until they have.
        for draft in drafts:
            _remove(draft.folder)
        # On the file itself, since every format deletes alike.
        self.insist(lambda: catalogue.delete_items(self._file.on_disk, [draft.id for draft in drafts]))
        self._file.refresh()
        if self.has_room():
            self._file.keep_spare_space()

    def insist(self, change: Callable[[], Value]) -> Value:
        return self._file.insist(change)

    @contextmanager
    def folder_for_words(self, run: RunItem) -> Iterator[str]:
        """The name of a new folder in the run's. It lasts beyond the block only while the run's facts name it."""
        with self._claimed(run.folder, "words") as folder:
            yield folder.name

    def folder_for_arguments(self) -> AbstractContextManager[Path]:
        """A new folder, which lasts beyond the block only while a job's settings name it."""
        return self._claimed(self.folder / "jobs", "arguments")

    @contextmanager
    def _claimed(self, parent: Path, prefix: str) -> Iterator[Path]:
        folder = parent / f"{prefix}-{uuid.uuid4().hex[:8]}"
        try:
            with holding(self.lock_path(folder.name)):
                folder.mkdir(parents=True)
                yield folder
        finally:
            with suppress(DatabaseError):
                self._clear_folders()

    def clear_leftovers(self) -> None:
        """Remove the drafts and working folders of processes that have died."""
        if not self._file.may_write:
            return
        for marker in self.folder.glob(f"items/*/{DISCARDED_FILE}"):
            _remove(marker.parent)
        finished = self.everything()
        # Youngest first, since an item cannot go before those made from it.
        for draft in [item for item in reversed(self.everything(drafts=True)) if item not in finished]:
            # Looked up again after the lock is seen free, since its owner may just have finished.
            if not is_held(self.lock_path(draft.id)) and catalogue.is_draft(self._file.on_disk, draft.id):
                self.discard([draft])
                self.lock_path(draft.id).unlink(missing_ok=True)
        self._clear_folders()

    def _clear_folders(self) -> None:
        folders = [*self.folder.glob("items/*/words-*/"), *self.folder.glob("jobs/arguments-*/")]
        if not (unclaimed := [folder for folder in folders if not is_held(self.lock_path(folder.name))]):
            return
        # Read after the locks were seen free, since an owner may just have handed its folder over.
        named = {record["facts"].get("words_folder") for record in catalogue.items(self._file.on_disk)}
        for folder in unclaimed:
            if folder.name not in named and not job_records.is_mentioned(self._file.on_disk, folder.name):
                shutil.rmtree(folder, ignore_errors=True)
                self.lock_path(folder.name).unlink(missing_ok=True)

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
        """Store values in one step, first dropping keys with the prefix `replacing`.

        `version` is that of the method. Raise it whenever a change to the code changes the values.
        Nothing is kept if the item has changed since it was looked up, or the workspace is read-only or full.
        """
        if not self.is_writable:
            return
        is_essential = self.connection.in_transaction or catalogue.is_draft(self.connection, item.id)
        try:
            with self.transaction():
                if not self.has_changed(item):
                    catalogue.save_results(self.connection, item.id, values, version, replacing)
        except DatabaseError as error:
            if is_essential or not lacks_room(error):
                raise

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
