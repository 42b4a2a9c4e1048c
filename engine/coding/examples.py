"""For each base, the rows where it is strongest, and a few at random from each band of strength."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from engine.core.arrays import Floats, Ints, map_array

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

    def save(self, folder: Path) -> None:
        for name, array in vars(self).items():
            np.save(folder / f"examples-{name}.npy", array)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(map_array(folder / f"examples-{each.name}.npy") for each in fields(cls)))
