"""Files written for the user: whole or not at all, and never over another unasked."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.core.errors import ConflictError, UserError
from engine.core.settings import user_path
from engine.core.tables import Column, Table

# Names a file in which a job lists the exports that it begins, since being killed leaves it no time to clear them.
LEDGER_VARIABLE = "SPARSEKB_LEDGER"
_UNFINISHED = ".unfinished-"


def check_free(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise ConflictError("That is a folder", f"{path} is a folder. Give the name of a file.")
    if path.exists() and not overwrite:
        raise ConflictError("File exists", f"{path} is already there. Choose another name, or set “overwrite”.")


def check_folder(path: Path) -> None:
    """That a file can be made at or under `path`. Missing folders are made later, in the nearest that is there."""
    if _is_stream(path) and not path.is_dir():
        return
    place = path.resolve()
    nearest = next(each for each in (place, *place.parents) if each.is_dir() or (each != place and each.exists()))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise UserError(
            "Cannot write there", f"{nearest}: {error.strerror}. Choose another place for {path.name}."
        ) from error


@contextmanager
def new_file(path: str | Path, overwrite: bool) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that takes the place of `path` when the block succeeds."""
    with new_files([path], overwrite) as (temporary,):
        yield temporary


@contextmanager
def new_files(paths: Sequence[str | Path], overwrite: bool, stale: Sequence[Path] = ()) -> Iterator[list[Path]]:
    """As `new_file`, for files that belong together. `stale` names others that an earlier set may have left.

    All the old files go before any new one comes, so a process that is killed in between never leaves a mixture.
    The last file is the first to go and the last to come: where it is, the set is whole.
    """
    targets = [Path(user_path(str(path))) for path in paths]
    for target in (*targets, *stale):
        check_free(target, overwrite)
    temporaries: list[Path] = []
    try:
        temporaries.extend(map(_begin, targets))
        yield temporaries
        for target in (*targets, *stale):
            check_free(target, overwrite)
        for temporary, target in zip(temporaries, targets, strict=True):
            _keep_access(target, temporary)
        for old in (*(target.resolve() for target in targets[:0:-1]), *stale):
            if old.is_file():
                old.unlink()
        for temporary, target in zip(temporaries, targets, strict=True):
            _deliver(temporary, target)
    finally:
        for temporary in temporaries:
            temporary.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, which takes the content and stays what it is."""
    return path.exists() and not path.is_file()


def _begin(target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.gettempdir()) if _is_stream(target) else target.resolve().parent
    temporary = folder / f"{_UNFINISHED}{uuid.uuid4().hex[:12]}{target.suffix}"
    if ledger := os.environ.get(LEDGER_VARIABLE):
        with Path(ledger).open("ab") as file:
            file.write(os.fsencode(temporary) + b"\0")
    # What replaces a file is private until it takes that file's mode.
    temporary.touch(0o600 if target.exists() else 0o666)
    return temporary


def _keep_access(target: Path, temporary: Path) -> None:
    if target.is_file():
        with suppress(OSError, AttributeError):  # Only root may give a file away, and Windows has no chown.
            os.chown(temporary, -1, target.stat().st_gid)
            os.chown(temporary, target.stat().st_uid, -1)
        shutil.copymode(target, temporary)


def _deliver(temporary: Path, target: Path) -> None:
    if _is_stream(target):
        with temporary.open("rb") as content, target.open("wb") as stream:
            shutil.copyfileobj(content, stream)
    else:
        temporary.replace(target.resolve())


def remove_unfinished(ledger: Path) -> None:
    with suppress(OSError):
        for path in map(Path, os.fsdecode(ledger.read_bytes()).split("\0")):
            if path.name.startswith(_UNFINISHED):
                path.unlink(missing_ok=True)


def written_files(paths: Iterable[Path]) -> Table:
    rows = [{"file": str(path), "bytes": path.stat().st_size} for path in paths]
    return Table("files", "Files written", [Column("file", "File"), Column("bytes", "Bytes", "int")], rows)
