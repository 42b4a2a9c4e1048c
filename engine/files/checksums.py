"""Checksums that are cheap to ask for again."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from engine.files.source import archive_holding, file_sha256


def current_sha256(path: Path) -> str:
    """The file is read again only if it has been written to or replaced since this process last read it."""
    status = path.stat()
    # A copy can restore the time of modification, but not that of the last change.
    return _sha256(path.resolve(), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def source_sha256(path: Path) -> str | None:
    """Of the file, or of the zip that holds it. None if it is not there."""
    path = archive_holding(path) or path
    return current_sha256(path) if path.is_file() else None


def joint_sha256(checksums: Iterable[str | None]) -> str:
    """Of the contents of some files in their order, whatever their names."""
    return hashlib.sha256("".join(filter(None, checksums)).encode()).hexdigest()


@lru_cache(maxsize=1_024)
def _sha256(path: Path, stamp: tuple[int, ...]) -> str:
    return file_sha256(path)
