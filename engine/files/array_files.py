"""Array files: writing those too large to hold in memory, and mapping a user's with the sizes checked."""

import math
import os
import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from engine.core.errors import InputError, UserError
from engine.files.source import Source, too_large, unpacked_limit

# An array with no rows may still have so many columns.
_EMPTY_AXIS = 1 << 20
# Without its sign, a bfloat16 from 1e-9 to 1e5 has these bits. Counts and quantised values do not crowd there.
_FLOAT_BITS = range(0x3080, 0x47C0)


@contextmanager
def growing_array(
    path: Path, dtype: DTypeLike, *row_shape: int, kept: int = 0
) -> Iterator[Callable[[NDArray[Any]], object]]:
    """Yield a function that appends rows to a `.npy` file, which is new unless its first rows are `kept`."""
    kind = np.dtype(dtype)
    row_bytes = kind.itemsize * math.prod(row_shape)
    with path.open("r+b" if kept else "wb") as file:

        def write_header(count: int) -> None:
            # NumPy pads the header so that it keeps its size as the first axis grows.
            file.seek(0)
            header = {"descr": kind.str, "fortran_order": False, "shape": (count, *row_shape)}
            np.lib.format.write_array_header_1_0(file, header)

        write_header(kept)
        start = file.tell()
        file.truncate(file.seek(start + kept * row_bytes))
        yield lambda rows: file.write(np.ascontiguousarray(rows, kind).data)
        write_header((file.tell() - start) // row_bytes)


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


def map_npy(source: Source, scratch: Path | None = None) -> NDArray[Any]:
    """Map a user's .npy file without ever unpickling it. `scratch` is a folder with room to unpack it."""
    with source.seekable(scratch) as file:
        try:
            shape, is_fortran, kind = read_header(file, os.fstat(file.fileno()).st_size)
            if kind == np.dtype("V2"):  # All that NumPy records of bfloat16.
                import ml_dtypes

                kind = np.dtype(ml_dtypes.bfloat16)
            return np.memmap(file, kind, "r", file.tell(), shape, "F" if is_fortran else "C")
        except (ValueError, OverflowError) as error:
            message = f"{source.name} is cut short, damaged or holds Python objects. Save it as a plain float matrix."
            raise InputError("Cannot read the matrix", message) from error


def map_matrix(source: Source, scratch: Path | None = None) -> NDArray[Any]:
    """Map a user's .npy file of real numbers in two dimensions."""
    check_numbers(matrix := map_npy(source, scratch), source.name)
    return matrix


def holds_floats(array: Any) -> bool:
    return bool(array.dtype.kind == "f" or array.dtype.name == "bfloat16")


def check_numbers(array: Any, name: str, axes: tuple[int, ...] = (2,)) -> None:
    """Refuse an array that has another number of axes, or holds anything but real numbers."""
    if len(array.shape) not in axes or not (holds_floats(array) or array.dtype.kind in "iu"):
        message = f"{name} holds {array.dtype} in the shape {array.shape}. Save a matrix of real numbers."
        raise InputError("Not a matrix", message)
    if array.dtype.kind in "iu" and array.dtype.itemsize == 2 and all(array.shape):
        sizes = np.ravel(array[: min(array.shape[0], 16)]) & 0x7FFF
        sizes = sizes[sizes > 0]
        if np.count_nonzero((sizes >= _FLOAT_BITS.start) & (sizes < _FLOAT_BITS.stop)) > 0.95 * len(sizes):
            message = f"{name} holds {array.dtype} values such as {sizes[0]}, which are the bits of bfloat16 numbers."
            advice = "Save it as floats: (x.astype('uint32') << 16).view('float32'), or tensor.float() in PyTorch."
            raise InputError("bfloat16 saved as integers", f"{message} {advice}")


def check_archive(path: Path) -> int:
    """The unpacked size of a zip of arrays, refused if too much for a library to load. ValueError if it is damaged."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > (limit := unpacked_limit(path.stat().st_size)):
            raise too_large(path, limit)
        for member in (member for member in archive.infolist() if member.filename.endswith(".npy")):
            with archive.open(member) as file:
                read_header(file, member.file_size)
    return size


def check_room(folder: Path, needed: int, advice: str, disk: str = "the workspace's disk") -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        message = f"This needs {needed / 1e9:,.1f} GB, and {disk} has {free / 1e9:,.1f} GB free."
        raise UserError("Not enough disk space", f"{message} {advice}")
