"""For each base, the rows where it is strongest, and a few at random from each band of strength."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, Sparse, map_array
from engine.core.kernels import kernel

TOP_ROWS = 20
BANDS = 5
ROWS_PER_BAND = 3


@dataclass(frozen=True)
class Examples:
    """Band 0 holds the top fifth of a base's range of activation. Places that no row fills hold -1."""

    # Bases × TOP_ROWS, strongest first.
    top_rows: Ints
    top_values: Floats
    # Bases × BANDS × ROWS_PER_BAND.
    band_rows: Ints
    # Bases × BANDS: how many rows each band has in all.
    band_counts: Ints

    @classmethod
    def choose(cls, codes: Sparse, is_usable: Bools) -> Self:
        """Two passes over the CSR codes, which may be far larger than memory."""
        bases = codes.shape[1]
        top_rows, top_values = np.full((bases, TOP_ROWS), -1, np.int32), np.zeros((bases, TOP_ROWS), np.float32)
        band_rows, counts = np.full((bases, BANDS, ROWS_PER_BAND), -1, np.int32), np.zeros((bases, BANDS), np.int32)
        _choose(codes.indptr, codes.indices, codes.data, is_usable, top_rows, top_values, band_rows, counts)
        return cls(top_rows, top_values, band_rows, counts)

    def save(self, folder: Path) -> None:
        for name, array in vars(self).items():
            np.save(folder / f"examples-{name}.npy", array)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(map_array(folder / f"examples-{each.name}.npy") for each in fields(cls)))


@kernel()
def _choose(
    starts: Ints,
    bases: Ints,
    values: Floats,
    is_usable: Bools,
    top_rows: Ints,
    top_values: Floats,
    band_rows: Ints,
    counts: Ints,
) -> None:
    for row in range(len(is_usable)):
        for entry in range(starts[row], starts[row + 1] if is_usable[row] else 0):
            base, place = bases[entry], TOP_ROWS - 1
            if values[entry] > top_values[base, place]:
                while place and values[entry] > top_values[base, place - 1]:
                    top_rows[base, place] = top_rows[base, place - 1]
                    top_values[base, place] = top_values[base, place - 1]
                    place -= 1
                top_rows[base, place], top_values[base, place] = row, values[entry]
    state = 1
    for row in range(len(is_usable)):
        for entry in range(starts[row], starts[row + 1] if is_usable[row] else 0):
            base = bases[entry]
            band = min(int(BANDS * (1 - values[entry] / top_values[base, 0])), BANDS - 1)
            seen = counts[base, band]
            counts[base, band] += 1
            # Reservoir sampling, with Lehmer's generator.
            state = state * 48_271 % 2_147_483_647
            place = seen if seen < ROWS_PER_BAND else state % (seen + 1)
            if place < ROWS_PER_BAND:
                band_rows[base, band, place] = row
