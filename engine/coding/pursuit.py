"""Greedy pursuit as a coder: non-negative codes with at most so many active bases."""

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
# Selective pursuit's λ, over the length that its first round leaves, and times the root of the nonzeros.
TOLL = 0.33
# Of the nonzeros: what that round chooses, which is also what the atoms are learned with.
FIRST_SHARE = 5 / 8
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

    def _pursue(self, atoms: RoughAtoms, rows: Floats) -> Sparse:
        rounds = min(ROUNDS, self.nonzeros)
        screened = max(FEWEST_SCREENED, 3 * self.nonzeros // rounds)
        plan = [(screened, math.ceil(self.nonzeros * (number + 1) / rounds)) for number in range(rounds)]
        return pursue(atoms, rows, plan, TOLERANCE)[0]

    def _encode(self, rows: Floats) -> Sparse:
        atoms, lengths = self._atoms
        codes = self._pursue(atoms, rows)
        codes.sort_indices()
        parts = codes.data / lengths[codes.indices], codes.indices, codes.indptr
        return sparse.csr_array(parts, shape=(len(rows), self.bases))

    def _with_atoms(self, atoms: Floats, sample: Floats, nonzeros: float) -> Self:
        # No more than its own: each further atom in a code blurs the others, which would make them easy to beat.
        return replace(self, dictionary=atoms, nonzeros=min(max(1, round(nonzeros)), self.nonzeros))


class SelectivePursuit(Pursuit):
    """Two rounds, and weak firings are shrunk. It trades a little of the fit for bases that are easier to predict."""

    kind = "selective"

    def _pursue(self, atoms: RoughAtoms, rows: Floats) -> Sparse:
        first = max(FEWEST_SCREENED, 3 * self.nonzeros // 2), math.ceil(FIRST_SHARE * self.nonzeros)
        plan = [first, (max(FEWEST_SCREENED, self.nonzeros), self.nonzeros)]
        return pursue(atoms, rows, plan, TOLERANCE, TOLL / math.sqrt(self.nonzeros))[0]


# By the method that learns their atoms.
PURSUITS = {coder.kind: coder for coder in (Pursuit, SelectivePursuit)}
