"""The loop that DLSC and k-SVD share: encode a batch, move the atoms, replace those that do no work."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from engine.coding.lasso_solver import LassoSolver
from engine.coding.problem import Atoms, Problem
from engine.coding.screening import CHUNK, SHORT_MAX, RoughAtoms, rough_products
from engine.core.arrays import Bools, Floats, Sparse, row_lengths, unit_rows
from engine.core.blockwise import map_blocks
from engine.core.progress import Progress

# Takes atoms, batch, the batch's CSC codes, λ and the share of the steps that is left. Returns the new atoms.
Update = Callable[[Floats, Floats, Sparse, float, float], Floats]

# Atoms move by far more than this leaves the codes off by.
TOLERANCE = 0.2
# Sparser codes are cheaper and pull atoms apart sooner, so λ starts at this share of the λ that empties a typical
# code, if that is more, and reaches its own value after this share of the steps.
OPENING_PENALTY = 0.35
EASING = 2 / 3
DUPLICATE_COSINE = 0.99
# Atoms that are replaced later than this would have no time to settle.
SETTLING = 0.15
# Steps between fresh estimates of λ, where it follows a target.
REVIEW = 6
PROBE_WORDS = 256


def alternate(problem: Problem, batches: Iterator[Floats], steps: int, update: Update, progress: Progress) -> Atoms:
    progress.stage("Learning the dictionary", steps)
    scale, sparsity = np.float32(problem.scale), problem.sparsity
    if sparsity.penalty is not None:
        sparsity = replace(sparsity, penalty=sparsity.penalty / problem.scale)
    atoms = problem.first_atoms()
    solver = LassoSolver(atoms)
    probe = problem.probe(PROBE_WORDS) / scale
    opening = OPENING_PENALTY * float(np.median(solver.silencing_penalties(probe)))
    goal = reported = sparsity.penalty_for(solver, probe)
    for step in range(steps):
        left = 1 - step / steps
        if step % REVIEW == REVIEW - 1:
            goal = sparsity.penalty_for(solver, probe)
        penalty = goal * max(1, opening / goal) ** max(0, 1 - step / steps / EASING)
        batch = next(batches) / scale
        codes = solver.encode(batch, penalty, tolerance=TOLERANCE)
        by_atom = codes.tocsc()
        moved = update(atoms, batch, by_atom, penalty, left)
        if left > SETTLING:
            idle = np.flatnonzero((np.diff(by_atom.indptr) == 0) | _duplicates(solver.atoms)[: len(atoms)])
            fresh = _unexplained(batch, codes, atoms, len(idle))
            moved[idle[: len(fresh)]] = fresh
        atoms = moved
        solver = LassoSolver(atoms)
        # Always the same words and the same λ, so that the curve shows the dictionary's progress alone.
        progress.objective(objective(probe, solver.encode(probe, reported), atoms, reported) * problem.scale**2)
        progress.advance()
    return Atoms(atoms)


def objective(rows: Floats, codes: Sparse, dictionary: Floats, penalty: float) -> float:
    """The mean over words of ½‖x − aD‖² + λ‖a‖₁."""
    errors = row_lengths(rows - codes @ dictionary) ** 2
    return float(errors.mean() / 2 + penalty * codes.data.sum(dtype=np.float64) / len(rows))


def _duplicates(atoms: RoughAtoms) -> Bools:
    """Which atoms nearly repeat an earlier one."""

    def among(block: slice) -> Bools:
        products, scales = np.empty((CHUNK, len(atoms.exact)), np.int16), np.empty(CHUNK, np.float32)
        numbers = np.arange(block.start, block.stop)
        rough_products(atoms, atoms.exact, numbers, products, scales)
        levels = DUPLICATE_COSINE / scales[: len(numbers), None].clip(min=1 / SHORT_MAX)
        is_close = products[: len(numbers), : block.stop] > levels.astype(np.int16)
        return np.asarray(is_close.any(axis=1) & (is_close.argmax(axis=1) < numbers))

    return np.concatenate(list(map_blocks(among, len(atoms.exact), CHUNK)))


def _unexplained(batch: Floats, codes: Sparse, atoms: Floats, count: int) -> Floats:
    """Directions of up to `count` large residuals. They come from a few words only, or outliers would take them all."""
    residuals = batch[: 4 * count] - codes[: 4 * count] @ atoms
    lengths = row_lengths(residuals)
    worst = np.argsort(-lengths, kind="stable")[: min(count, np.count_nonzero(lengths))]
    return unit_rows(residuals[worst])
