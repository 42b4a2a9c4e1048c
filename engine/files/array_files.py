"""Array files: writing those too large to hold in memory, and checking the sizes that a user's files declare."""

import math
import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from engine.core.errors import UserError
from engine.files.source import too_large, unpacked_limit

# An array with no rows may still have so many columns.
_EMPTY_AXIS = 1 << 20


@contextmanager
def growing_array(path: Path, dtype: DTypeLike, *row_shape: int) -> Iterator[Callable[[NDArray[Any]], object]]:
    """Yield a function that appends rows to a new `.npy` file."""
    kind = np.dtype(dtype)
    with path.open("wb") as file:

        def write_header(count: int) -> None:
            # NumPy pads the header so that it keeps its size as the first axis grows.
            file.seek(0)
            header = {"descr": kind.str, "fortran_order": False, "shape": (count, *row_shape)}
            np.lib.format.write_array_header_1_0(file, header)

        write_header(0)
        start = file.tell()
        yield lambda rows: file.write(np.ascontiguousarray(rows, kind).data)
        write_header((file.tell() - start) // (kind.itemsize * int(np.prod(row_shape))))


def read_header(file: IO[bytes], size: int) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape, Fortran order and type of a `.npy` file of `size` bytes. ValueError unless it can hold all that."""
    try:
        is_first_version = np.lib.format.read_magic(file) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
        shape, is_fortran, kind = read(file)
    except (EOFError, TypeError, SyntaxError, TokenError) as error:
        raise ValueError("its header cannot be read") from error
    if kind.hasobject:
        raise ValueError("it holds Python objects")
    # Empty rows and empty strings take no room in the file, but would once they were listed.
    if math.prod(shape) * kind.itemsize > size - file.tell() or max(shape, default=0) > max(size, _EMPTY_AXIS):
        raise ValueError(f"it declares the shape {shape} in {size:,} bytes")
    return shape, is_fortran, kind


def check_archive(path: Path) -> None:
    """Refuse a zip of arrays that unpacks to too much, before a library loads it. ValueError if it is damaged."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > (limit := unpacked_limit(path.stat().st_size)):
            raise too_large(path, limit)
        for member in (member for member in archive.infolist() if member.filename.endswith(".npy")):
            with archive.open(member) as file:
                read_header(file, member.file_size)


def check_room(folder: Path, needed: int, advice: str) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        message = f"This needs {needed / 1e9:,.1f} GB, and the workspace's disk has {free / 1e9:,.1f} GB free."
        raise UserError("Not enough disk space", f"{message} {advice}")
