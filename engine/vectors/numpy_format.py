"""A matrix in NumPy's .npy format."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.files.source import Source


def map_matrix(source: Source, scratch: Path | None = None) -> Floats:
    """Map a user's .npy file of real numbers in two dimensions, without ever unpickling it."""
    with source.seekable(scratch) as file:
        try:
            is_first_version = np.lib.format.read_magic(file) == (1, 0)
            read = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
            shape, is_fortran, kind = read(file)
            if kind.hasobject:
                raise ValueError("objects are pickled")
            if len(shape) != 2 or kind.kind not in "fiu":
                message = f"The .npy file holds {kind} in the shape {shape}. Save a matrix of real numbers."
                raise InputError("Not a matrix", message)
            return np.memmap(file, kind, "r", file.tell(), shape, "F" if is_fortran else "C")
        except (ValueError, EOFError, OverflowError, TypeError, SyntaxError, TokenError) as error:
            message = "The .npy file is cut short, damaged or holds Python objects. Save it as a plain float matrix."
            raise InputError("Cannot read the matrix", message) from error
