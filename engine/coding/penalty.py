"""The λ that a user gave, or the one that gives the sparsity they asked for."""

import math
from dataclasses import dataclass, replace

import numpy as np

from engine.coding.lasso_solver import LassoSolver
from engine.core.arrays import Floats
from engine.core.errors import SettingError

# Some dictionaries never reach a target, k-means' above all. These shares of the λ that empties a typical word's
# code end the search: a user's own target is followed much further than the automatic one.
_AUTOMATIC_FLOOR = 0.02
EXPLICIT_FLOOR = 0.001


@dataclass(frozen=True)
class Sparsity:
    """A fixed `penalty`, or where that is None, a target of `nonzeros` active bases a word."""

    penalty: float | None
    nonzeros: float
    floor: float = _AUTOMATIC_FLOOR

    def penalty_for(self, solver: LassoSolver, sample: Floats) -> float:
        """Bisect on the sample. The result has three digits, so that typing what is shown gives the same codes."""
        if self.penalty is not None:
            return self.penalty
        silencing = solver.silencing_penalties(sample)
        silencing = silencing[silencing > 0]
        if not len(silencing):
            return 1.0
        low, high = self.floor * float(np.median(silencing)), float(silencing.max())
        while high > 1.01 * low:
            middle = math.sqrt(low * high)
            if solver.encode(sample, middle, tolerance=0.01).nnz > self.nonzeros * len(silencing):
                low = middle
            else:
                high = middle
        return float(f"{math.sqrt(low * high):.3g}")

    def too_large(self, solver: LassoSolver, sample: Floats) -> SettingError:
        """The error for a fixed λ that leaves every code empty."""
        workable = replace(self, penalty=None).penalty_for(solver, sample)
        return SettingError(
            "λ is too large",
            f"λ = {self.penalty:g} leaves every code empty. These vectors need about {workable:.2g}. "
            "Set “lambda” to that, or set “nonzeros” in its place to have λ found for you.",
        )
