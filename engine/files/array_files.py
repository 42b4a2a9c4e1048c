"""Array files that are too large to hold in memory while they are made."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from engine.core.errors import UserError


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


def check_room(folder: Path, needed: int, advice: str) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        message = f"This needs {needed / 1e9:,.1f} GB, and the workspace's disk has {free / 1e9:,.1f} GB free."
        raise UserError("Not enough disk space", f"{message} {advice}")
