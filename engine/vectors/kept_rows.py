"""The dense rows of a text that is too long for all of them to be kept."""

from pathlib import Path

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, map_array, row_lengths, unit_rows
from engine.core.errors import InputError

ROLES_FILE, LENGTHS_FILE = "row-roles.npy", "row-lengths.npy"
# What is true of a row, as bits: it belongs to a word, it is kept, and it is of the texts that were drawn at random.
USABLE, KEPT, SAMPLED = 1, 2, 4


def packed(rows: Floats, is_kept: Bools) -> tuple[Floats, Floats]:
    """The kept rows' directions, and all rows' lengths. Some models' rows are too long for float16 as they are."""
    with np.errstate(over="ignore", invalid="ignore"):
        return unit_rows(rows[is_kept]).astype(np.float16), row_lengths(rows).astype(np.float32)


class KeptRows:
    """Read as a matrix with a row for every occurrence, at those places that are kept."""

    def __init__(self, folder: Path, directions: Floats) -> None:
        self._directions, self._lengths = directions, map_array(folder / LENGTHS_FILE)
        self._places = np.flatnonzero(is_kept := has_role(folder, KEPT))
        self.shape = len(is_kept), directions.shape[1]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, places: Ints) -> Floats:
        slots = self._places.searchsorted(places).clip(max=len(self._places) - 1)
        if (self._places[slots] != places).any():
            raise not_kept()
        return np.asarray(self._directions[slots].astype(np.float32) * self._lengths[places, None])


def has_role(folder: Path, roles: int) -> Bools:
    return np.asarray(map_array(folder / ROLES_FILE) & roles == roles)


def not_kept() -> InputError:
    message = "This needs the dense row of every occurrence, and of so long a text only a sample was kept."
    return InputError("Rows not kept", f"{message} Use a shorter text, or “vectors extract” without “sample”.")
