"""A dictionary for greedy pursuit: encode a batch cheaply, and move each atom towards what its rows still lack."""

import numpy as np
from scipy import sparse

from engine.coding.coder import BLOCK
from engine.coding.greedy import pursue
from engine.coding.problem import Atoms, Problem
from engine.coding.screening import rough_directions
from engine.core.arrays import Bools, Floats, Ints, Sparse, row_lengths, unit_rows
from engine.core.blockwise import map_blocks
from engine.core.kernels import kernel
from engine.core.progress import Progress

STEPS = 60
ROWS_PER_BASE = 3
SMALLEST_BATCH, LARGEST_BATCH = 2_000, 48_000
# Sparser codes are cheaper and give each atom a clearer job, so learning keeps to these shares of the final nonzeros.
FIRST_SHARE, LAST_SHARE = 0.1, 0.5
FEWEST_NONZEROS = 4
# Of the step that would be best if an atom moved alone. It shrinks to nothing.
RATE = 0.4
MEMORY = 0.8
# An atom that goes unused for so many steps starts again, unless less than this share of the steps is left.
PATIENCE, SETTLING = 4, 0.2


def learn(problem: Problem, progress: Progress) -> Atoms:
    progress.stage("Learning the dictionary", STEPS)
    scale, atoms = np.float32(problem.scale), problem.first_atoms()
    batches = problem.batches(min(max(ROWS_PER_BASE * problem.bases, SMALLEST_BATCH), LARGEST_BATCH))
    curvatures, idle = np.zeros(problem.bases), np.zeros(problem.bases, int)
    for step in range(STEPS):
        left = 1 - step / STEPS
        share = LAST_SHARE * (FIRST_SHARE / LAST_SHARE) ** max(0, 1 - step / STEPS / (1 - SETTLING))
        by_atom, residuals = rough_codes(atoms, next(batches) / scale, share_of_nonzeros(problem, share))
        squares = by_atom.power(2).sum(axis=1)
        curvatures = MEMORY * curvatures + (1 - MEMORY) * squares if step else squares
        move(atoms, by_atom, residuals, 1 / np.maximum(curvatures / (RATE * left), squares + 1e-30))

        errors = row_lengths(residuals)
        idle = np.where(squares > 0, 0, idle + 1)
        if left > SETTLING:
            idle[restart(atoms, idle >= PATIENCE, residuals, errors)] = 0
        progress.objective(float(np.mean(errors**2)) / 2 * problem.scale**2)
        progress.advance()
    return Atoms(atoms)


def share_of_nonzeros(problem: Problem, share: float) -> int:
    return round(min(max(share * problem.sparsity.nonzeros, FEWEST_NONZEROS), problem.sparsity.nonzeros))


def restart(atoms: Floats, is_lost: Bools, residuals: Floats, errors: Floats) -> Ints:
    """Point lost atoms at what the worst rows lack, and say which. A few rows compete, or outliers would take all."""
    lost = np.flatnonzero(is_lost)[: np.count_nonzero(errors) // 4]
    atoms[lost] = unit_rows(residuals[np.argsort(-errors[: 4 * len(lost)], kind="stable")[: len(lost)]])
    return lost


def rough_codes(atoms: Floats, batch: Floats, nonzeros: int) -> tuple[Sparse, Floats]:
    """Rough codes from one round, as atoms × rows, and the residuals."""
    rough, plan = rough_directions(atoms)[0], [(nonzeros + nonzeros // 2 + 6, nonzeros)]
    codes, residuals = zip(*map_blocks(lambda block: pursue(rough, batch[block], plan), len(batch), BLOCK), strict=True)
    return sparse.vstack(codes).T.tocsr()[: len(atoms)], np.concatenate(
        [each[:, : batch.shape[1]] for each in residuals]
    )


def move(atoms: Floats, pulls: Sparse, residuals: Floats, rates: Floats) -> None:
    """Add to each atom its rate times the residuals, weighed by its row of `pulls`, and give it length 1 again."""
    ends, steps = pulls.indptr, (pulls.data * np.repeat(rates, np.diff(pulls.indptr))).astype(np.float32)
    list(map_blocks(lambda at: _move(atoms[at], ends[at.start :], pulls.indices, steps, residuals), len(atoms), BLOCK))


@kernel(fastmath=True)
def _move(atoms: Floats, ends: Ints, rows: Ints, steps: Floats, residuals: Floats) -> None:
    for number in range(len(atoms)):
        atom, square = atoms[number], np.float32(1e-30)
        for entry in range(ends[number], ends[number + 1]):
            step, residual = steps[entry], residuals[rows[entry]]
            for index in range(len(atom)):
                atom[index] += step * residual[index]
        for index in range(len(atom)):
            square += atom[index] * atom[index]
        atom *= 1 / np.sqrt(square)
