"""The non-negative lasso as a coder: for each row x, the code a ≥ 0 that minimises ½‖x − aD‖² + λ‖a‖₁."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from engine.coding.coder import Coder
from engine.coding.lasso_solver import TOLERANCE, LassoSolver
from engine.coding.penalty import EXPLICIT_FLOOR, Sparsity
from engine.coding.transform import Transform
from engine.core.arrays import Floats, Sparse

# Controls need only the order of their strongest rows, which settles long before the last digits do.
CONTROL_TOLERANCE = 0.1


@dataclass(frozen=True, eq=False)
class Lasso(Coder):
    kind = "lasso"

    penalty: float
    tolerance: float = TOLERANCE

    @classmethod
    def load(cls, folder: Path, dictionary: Floats, transform: Transform, penalty: float | None) -> Self:
        assert penalty is not None
        return cls(dictionary, transform, penalty)

    @classmethod
    def at_sparsity(
        cls, atoms: Floats, transform: Transform, sparsity: Sparsity, sample: Floats, tolerance: float = TOLERANCE
    ) -> Self:
        """With the λ that was given, or that gives a sample of transformed rows the nonzeros that were asked for."""
        solver = LassoSolver(atoms)
        coder = cls(atoms, transform, sparsity.penalty_for(solver, sample), tolerance)
        vars(coder)["solver"] = solver  # It is costly to make twice.
        return coder

    @cached_property
    def solver(self) -> LassoSolver:
        return LassoSolver(self.dictionary)

    def _prepare(self, rows: int) -> None:
        _ = self.solver

    def _encode(self, rows: Floats) -> Sparse:
        return self.solver.encode_block(rows, self.penalty, self.tolerance)

    def _with_atoms(self, atoms: Floats, sample: Floats, nonzeros: float) -> "Lasso":
        return self.at_sparsity(
            atoms, self.transform, Sparsity(None, nonzeros, EXPLICIT_FLOOR), sample, CONTROL_TOLERANCE
        )
