"""A dictionary for selective pursuit. Most atoms start as a common word, and learn only from their strong firings.

Most firings are weak, and only help to fill in some other word. An atom that follows those drifts into a blend.
"""

import numpy as np

from engine.coding.methods.pursuit import LARGEST_BATCH, SETTLING, move, restart, rough_codes, share_of_nonzeros
from engine.coding.problem import Atoms, Problem
from engine.coding.pursuit import FIRST_SHARE
from engine.core.arrays import Floats, row_lengths, unit_rows
from engine.core.progress import Progress
from engine.core.whitening import principal_axes

STEPS = 150
ROWS_PER_BASE, SMALLEST_BATCH = 2 / 3, 256
# The other atoms start as random rows and follow all their firings, so they take up what no word explains.
WORD_SHARE, ROWS_PER_WORD = 0.85, 16
# Of a batch's median firing. A word's atom learns from a firing as far as it is above this.
FLOOR = 1.0
# Of the step that would be best if an atom moved alone. It shrinks to nothing.
RATE = 0.25
# Long, as a rare word is missing from most batches.
MEMORY, PATIENCE = 0.97, 8
SCATTER_ROWS = 8_000


def learn(problem: Problem, progress: Progress) -> Atoms:
    progress.stage("Learning the dictionary", STEPS)
    scale, atoms = np.float32(problem.scale), _first_atoms(problem)
    batches = problem.batches(min(max(round(ROWS_PER_BASE * problem.bases), SMALLEST_BATCH), LARGEST_BATCH))
    nonzeros, words = share_of_nonzeros(problem, FIRST_SHARE), round(WORD_SHARE * problem.bases)
    curvatures, idle = np.zeros(problem.bases), np.zeros(problem.bases, int)
    for step in range(STEPS):
        left = 1 - step / STEPS
        by_atom, residuals = rough_codes(atoms, next(batches) / scale, nonzeros)
        pulls, floor = by_atom.copy(), FLOOR * np.median(by_atom.data) if by_atom.nnz else 0
        pulls.data[: pulls.indptr[words]] = (pulls.data[: pulls.indptr[words]] - floor).clip(min=0)
        pulls.eliminate_zeros()
        squares = pulls.multiply(by_atom).sum(axis=1)
        curvatures = MEMORY * curvatures + (1 - MEMORY) * squares if step else squares.clip(min=squares.mean())
        move(atoms, pulls, residuals, 1 / np.maximum(curvatures / (RATE * left), squares + 1e-30))

        errors = row_lengths(residuals)
        idle = np.where(np.diff(by_atom.indptr), 0, idle + 1)
        if left > SETTLING:
            idle[restart(atoms, idle >= PATIENCE, residuals, errors)] = 0
        progress.objective(float(np.mean(errors**2)) / 2 * problem.scale**2)
        progress.advance()
    return Atoms(atoms)


def _first_atoms(problem: Problem) -> Floats:
    """They are whitened halfway, which leaves less of what many words share."""
    atoms, means = problem.first_atoms(), problem.word_means(round(WORD_SHARE * problem.bases), ROWS_PER_WORD)
    atoms[: len(means)] = unit_rows(means)
    sample = problem.probe(SCATTER_ROWS) / np.float32(problem.scale)
    variances, axes = (each.astype(np.float32) for each in principal_axes(sample.T @ sample, shrinkage=0.05))
    return unit_rows((atoms @ axes * variances**-0.25) @ axes.T)
