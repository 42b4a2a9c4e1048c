"""Solving the non-negative lasso: for each word x, the code a ≥ 0 that minimises ½‖x − aD‖² + λ‖a‖₁.

Three solvers stand in line, each slower and more general than the last: `screened_descent`, `descent` and
`active_set`. A word goes on to the next if one cannot vouch for its code.
"""

from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from engine.coding.active_set import finish
from engine.coding.descent import descend
from engine.coding.screened_descent import descend_screened
from engine.coding.screening import SHORT_MAX, rough_directions
from engine.coding.simd import aligned_zeros
from engine.core.arrays import Floats, Sparse
from engine.core.blockwise import map_blocks, stack
from engine.core.errors import InputError

# What is left of any slope, as a share of λ.
TOLERANCE = 5e-4
BLOCK = 512
# With no more atoms than this, their exact products cost less than screening does.
FEW_BASES = 160
# Atoms whose lengths differ by no more than this share, which is rounding, have one λ.
EVEN = 1e-5


class LassoSolver:
    """Encodes with a dictionary (bases × dimensions) whose atoms may have any length, zero included."""

    def __init__(self, dictionary: Floats) -> None:
        self.bases, dimensions = dictionary.shape
        # The solvers see unit atoms, each with its own penalty, padded with zeros.
        self.atoms, lengths = rough_directions(dictionary)
        self._units = self.atoms.exact[:, :dimensions]
        self._lengths = np.zeros(len(self._units))
        self._lengths[: self.bases] = lengths
        self._lengths[self._lengths == 0] = self._lengths.max() or 1
        is_screened = self.bases > FEW_BASES and self._lengths.min() >= (1 - EVEN) * self._lengths.max()
        self._cosines = self._all_cosines(np.int16) if is_screened else None
        self._gram: Floats | None = None
        self._gram_lock = Lock()

    def _all_cosines(self, dtype: type) -> NDArray[Any]:
        table = aligned_zeros(len(self._units), len(self._units), dtype)

        def fill(block: slice) -> None:
            cosines = self._units[block] @ self._units[: block.stop].T
            if dtype == np.int16:
                cosines *= SHORT_MAX
                np.rint(cosines, out=cosines)
            table[block, : block.stop] = cosines
            table[: block.start, block] = table[block, : block.start].T

        list(map_blocks(fill, len(table), BLOCK // 2))
        return table

    def silencing_penalties(self, rows: Floats) -> Floats:
        """For each word, the least λ that leaves its code empty."""
        parts = map_blocks(
            lambda block: (rows[block] @ self._units.T * self._lengths).max(axis=1, initial=0), len(rows), BLOCK
        )
        return np.concatenate(list(parts))

    def encode(self, rows: Floats, penalty: float, tolerance: float = TOLERANCE) -> Sparse:
        """CSR float32 codes of every row, with positive values only."""
        rows = np.asarray(rows, np.float32)
        parts = map_blocks(lambda block: self.encode_block(rows[block], penalty, tolerance), len(rows), BLOCK)
        return stack(parts, self.bases)

    def encode_block(self, rows: Floats, penalty: float, tolerance: float = TOLERANCE) -> Sparse:
        """The same for a few float32 rows, on this thread."""
        if self._cosines is not None:
            codes, solved = descend_screened(self.atoms, self._cosines, rows, penalty / self._lengths[0], tolerance)
            if not solved.all():
                order = np.argsort(np.argsort(~solved, kind="stable"))
                codes = sparse.vstack([codes[solved], self._solve_exactly(rows[~solved], penalty, tolerance)])[order]
        else:
            codes = self._solve_exactly(rows, penalty, tolerance)
        values = (codes.data / self._lengths[codes.indices]).astype(np.float32)
        return sparse.csr_array((values, codes.indices, codes.indptr), shape=(len(rows), self.bases))

    def _solve_exactly(self, rows: Floats, penalty: float, tolerance: float) -> Sparse:
        with self._gram_lock:
            gram = self._gram = self._all_cosines(np.float32) if self._gram is None else self._gram
        penalties = np.minimum(penalty / self._lengths, np.finfo(np.float32).max).astype(np.float32)
        tolerance *= float(penalties.min())
        products = rows @ self._units.T
        codes, solved = descend(gram, products, penalties, tolerance)
        if solved.all():
            return codes
        dense = codes.toarray()
        for word in np.flatnonzero(~solved):
            if not finish(gram, products[word] - penalties, tolerance, dense[word]):
                raise InputError(
                    "Encoding did not converge",
                    f"The atoms are too nearly dependent for λ = {penalty:g}. Raise “lambda” or lower “nonzeros”.",
                )
        return sparse.csr_array(dense)
