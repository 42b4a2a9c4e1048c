"""Array types, and arrays as files."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
# A scipy.sparse array. SciPy ships no type information.
Sparse = Any

_REMADE_BY_RELABELLING = ("vocabulary.json", "shown-rows.npy")


def row_lengths(rows: Floats) -> Floats:
    """Euclidean lengths in float64, where no float32 overflows or vanishes when squared."""
    lengths: Floats = np.sqrt(np.einsum("...i,...i", rows, rows, dtype=np.float64))
    return lengths


def unit_rows(rows: Floats) -> Floats:
    """Scale each row to length 1, as float32. Zero rows stay zero."""
    lengths = row_lengths(rows)
    return (rows / np.where(lengths > 0, lengths, 1)[..., None]).astype(np.float32)


def drawn(rows: Ints, count: int, seed: int) -> Ints:
    """Up to so many of these places, in a random order."""
    return rows[np.random.default_rng(seed).choice(len(rows), min(len(rows), count), replace=False)]


def map_array(path: Path) -> NDArray[Any]:
    """Map one of the workspace's `.npy` files into memory, read-only."""
    try:
        return np.asarray(np.load(path, mmap_mode="r"))
    except (FileNotFoundError, ValueError, EOFError) as error:
        raise damaged(path) from error


def damaged(path: Path) -> InputError:
    advice = (
        "“relabel” makes it again for its run, and keeps your stars and notes."
        if path.name in _REMADE_BY_RELABELLING
        else "Restore it from a backup, or make its item again under another name. A run's stars and notes go when the "
        "run is deleted, so save them first with “bases RUN --output FILE.csv”."
    )
    return InputError("Damaged workspace", f"{path} is missing or cut short. {advice}")
