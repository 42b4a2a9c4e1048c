"""File locks as signs of life: the system frees them when their process dies, however it dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def holding(path: Path) -> Iterator[None]:
    """Hold a lock that no other process will ever own, and remove its file afterwards."""
    try:
        with FileLock(path):
            yield
    finally:
        with suppress(OSError):
            path.unlink()


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True
