"""A matrix in NumPy's .npy format."""

import os
from pathlib import Path

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.files.array_files import read_header
from engine.files.source import Source


def map_matrix(source: Source, scratch: Path | None = None) -> Floats:
    """Map a user's .npy file of real numbers in two dimensions, without ever unpickling it."""
    with source.seekable(scratch) as file:
        try:
            shape, is_fortran, kind = read_header(file, os.fstat(file.fileno()).st_size)
            if len(shape) != 2 or kind.kind not in "fiu":
                message = f"The .npy file holds {kind} in the shape {shape}. Save a matrix of real numbers."
                raise InputError("Not a matrix", message)
            return np.memmap(file, kind, "r", file.tell(), shape, "F" if is_fortran else "C")
        except (ValueError, OverflowError) as error:
            message = "The .npy file is cut short, damaged or holds Python objects. Save it as a plain float matrix."
            raise InputError("Cannot read the matrix", message) from error
