"""The non-negative lasso: for each word x, the code a ≥ 0 that minimises ½‖x − aD‖² + λ‖a‖₁."""

import numpy as np
from scipy import sparse

from engine.coding.active_set import finish
from engine.coding.blockwise import map_blocks, stack
from engine.coding.descent import descend
from engine.coding.simd import LANES, aligned_zeros
from engine.core.arrays import Floats, Sparse, row_lengths, unit_rows
from engine.core.errors import InputError

# The optimality conditions hold to this share of λ, or as closely as float32 can tell if λ is tiny.
TOLERANCE = 5e-4
BLOCK = 512


class LassoSolver:
    """Encodes with a dictionary (bases × dimensions) whose atoms may have any length, zero included."""

    def __init__(self, dictionary: Floats) -> None:
        self.bases, dimensions = dictionary.shape
        # The solvers see unit atoms, each with its own penalty, padded with zero atoms to a whole number of lanes.
        width = self.bases + -self.bases % LANES
        self._atoms = np.zeros((width, dimensions), np.float32)
        self._gram = aligned_zeros(width, width)
        self._lengths = np.zeros(width)
        self.replace(dictionary)

    def replace(self, dictionary: Floats) -> None:
        """Take another dictionary of the same shape."""
        self._lengths[: self.bases] = row_lengths(dictionary)
        self._lengths[self._lengths == 0] = self._lengths.max() or 1
        self._atoms[: self.bases] = unit_rows(dictionary)
        list(map_blocks(self._fill_gram, len(self._gram), BLOCK))

    def _fill_gram(self, block: slice) -> None:
        self._gram[block, : block.stop] = self._atoms[block] @ self._atoms[: block.stop].T
        self._gram[: block.start, block] = self._gram[block, : block.start].T

    @property
    def overlaps(self) -> Floats:
        """The cosine of every pair of atoms."""
        return self._gram[: self.bases, : self.bases]

    def silencing_penalties(self, rows: Floats) -> Floats:
        """For each word, the least λ that leaves its code empty."""
        parts = map_blocks(
            lambda block: (rows[block] @ self._atoms.T * self._lengths).max(axis=1, initial=0), len(rows), BLOCK
        )
        return np.concatenate(list(parts))

    def encode(self, rows: Floats, penalty: float, tolerance: float = TOLERANCE) -> Sparse:
        """CSR float32 codes of every row, with positive values only."""
        rows = np.asarray(rows, np.float32)
        return stack(map_blocks(lambda block: self._solve(rows[block], penalty, tolerance), len(rows), BLOCK))

    def _solve(self, rows: Floats, penalty: float, tolerance: float) -> Sparse:
        penalties = np.minimum(penalty / self._lengths, np.finfo(np.float32).max).astype(np.float32)
        tolerance *= float(penalties.min())
        products = rows @ self._atoms.T
        codes, solved = descend(self._gram, products, penalties, tolerance)
        if not solved.all():
            dense = codes.toarray()
            for word in np.flatnonzero(~solved):
                if not finish(self._gram, products[word] - penalties, tolerance, dense[word]):
                    raise InputError(
                        "Encoding did not converge",
                        f"The atoms are too nearly dependent for λ = {penalty:g}. Raise “lambda” or lower “nonzeros”.",
                    )
            codes = sparse.csr_array(dense)
        values = (codes.data / self._lengths[codes.indices]).astype(np.float32)
        return sparse.csr_array((values, codes.indices, codes.indptr), shape=(len(rows), self.bases))
