"""Greedy pursuit as a coder: non-negative codes with at most so many active bases, and no shrinkage."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from engine.coding.coder import Coder
from engine.coding.greedy import pursue
from engine.coding.screening import RoughAtoms, rough_directions
from engine.coding.transform import Transform
from engine.core.arrays import Floats, Sparse, map_array

# More rounds find better atoms, each at the cost of one rough product with all of them.
ROUNDS = 4
FEWEST_SCREENED = 24
# Of a row's length. No active atom's product with the residual is left larger.
TOLERANCE = 2e-4
_LIMIT_FILE = "pursuit-nonzeros.npy"


@dataclass(frozen=True, eq=False)
class Pursuit(Coder):
    kind = "pursuit"

    nonzeros: int

    def save(self, folder: Path) -> None:
        np.save(folder / _LIMIT_FILE, self.nonzeros)

    @classmethod
    def load(cls, folder: Path, dictionary: Floats, transform: Transform, penalty: float | None) -> Self:
        return cls(dictionary, transform, int(map_array(folder / _LIMIT_FILE)))

    @cached_property
    def _atoms(self) -> tuple[RoughAtoms, Floats]:
        return rough_directions(self.dictionary)

    def _prepare(self, rows: int) -> None:
        _ = self._atoms

    def _encode(self, rows: Floats) -> Sparse:
        atoms, lengths = self._atoms
        rounds = min(ROUNDS, self.nonzeros)
        screened = max(FEWEST_SCREENED, 3 * self.nonzeros // rounds)
        plan = [(screened, math.ceil(self.nonzeros * (number + 1) / rounds)) for number in range(rounds)]
        codes = pursue(atoms, rows, plan, TOLERANCE)[0]
        codes.sort_indices()
        parts = codes.data / lengths[codes.indices], codes.indices, codes.indptr
        return sparse.csr_array(parts, shape=(len(rows), self.bases))

    def _with_atoms(self, atoms: Floats, sample: Floats, nonzeros: float) -> Self:
        # No more than its own: each further atom in a code blurs the others, which would make them easy to beat.
        return replace(self, dictionary=atoms, nonzeros=min(max(1, round(nonzeros)), self.nonzeros))
