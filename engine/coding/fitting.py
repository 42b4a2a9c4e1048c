"""From dense vectors and a recipe to a coder."""

from pkgutil import resolve_name
from typing import NamedTuple, Self

import numpy as np

from engine.coding.coder import SAMPLE_ROWS, Fitted
from engine.coding.dictionary_file import Loaded
from engine.coding.lasso import Lasso
from engine.coding.lasso_solver import LassoSolver
from engine.coding.penalty import Sparsity
from engine.coding.problem import Atoms, CommonWords, Problem
from engine.coding.pursuit import PURSUITS
from engine.coding.recipe import Recipe
from engine.coding.settings import METHODS
from engine.coding.transform import Transform, mean_of, zca_matrix
from engine.core.arrays import Floats, Ints, Sparse, drawn, row_lengths
from engine.core.errors import InputError, SettingError
from engine.core.progress import Progress
from engine.core.threads import blocks, one_blas_thread


class TrainingRows(NamedTuple):
    """A matrix, which may be mapped and far larger than memory, and places in it."""

    matrix: Floats
    # λ is found on a sample of these.
    usable: Ints
    # These set the transform and the automatic size, and the atoms are learned from those that are not held out.
    training: Ints
    held_out: Ints
    of_common_words: CommonWords | None = None

    @classmethod
    def all_of(cls, matrix: Floats) -> Self:
        every = np.arange(len(matrix))
        return cls(matrix, every, every, every[:0])


def make_coder(rows: TrainingRows, recipe: Recipe, progress: Progress, loaded: Loaded | None = None) -> Fitted:
    """Learn a dictionary from the training rows, unless one was loaded."""
    matrix, bases, sparsity = rows.matrix, recipe.bases, recipe.sparsity
    # How BLAS shares a product among threads changes its rounding, so only our own fixed blocks run in parallel.
    with one_blas_thread():
        progress.stage("Preparing the vectors")
        transform = _fit_transform(matrix, rows.training, recipe, loaded.bias if loaded else None)
        sample = _sample(rows, transform, recipe.seed)
        if loaded:
            atoms, learned = Atoms(loaded.dictionary), None
        else:
            rest = rows.training[~np.isin(rows.training, rows.held_out)]
            learned = rest if len(rest) >= bases else rows.training
            problem = Problem(matrix, learned, transform, bases, sparsity, recipe.seed, rows.of_common_words)
            atoms = _make(problem, recipe, progress)

        if not any((sample[block] @ atoms.dictionary.T > 0).any() for block in blocks(len(sample), 64)):
            raise InputError("Useless dictionary", "Every atom is zero or points away from every word. Check its sign.")
        method, notes = ("file", loaded.notes) if loaded else (recipe.method, [])
        if pursuit := PURSUITS.get(recipe.method):
            return Fitted(pursuit(atoms.dictionary, transform, int(sparsity.nonzeros)), method, notes, None, learned)

        progress.stage("Choosing λ" if sparsity.penalty is None else "Preparing the encoder")
        coder = Lasso.at_sparsity(atoms.dictionary, transform, sparsity, sample)
        codes = coder.solver.encode(sample, coder.penalty)
        if not codes.nnz:
            raise sparsity.too_large(coder.solver, sample)
    return Fitted(coder, method, [*notes, *_caveats(codes, sparsity, coder.penalty)], atoms.rows, learned)


def _fit_transform(matrix: Floats, rows: Ints, recipe: Recipe, bias: Floats | None) -> Transform:
    if bias is not None and recipe.whiten:
        raise SettingError("Cannot whiten", "This decoder has a bias for the vectors as they are. Turn “whiten” off.")
    if bias is not None or not (recipe.centre or recipe.whiten):
        return Transform(bias, None, recipe.unit_length)
    mean = mean_of(matrix, rows)
    return Transform(mean, zca_matrix(matrix, rows, mean) if recipe.whiten else None, recipe.unit_length)


def _sample(rows: TrainingRows, transform: Transform, seed: int) -> Floats:
    """Words to find λ on. They depend on nothing that was learned, so an exported dictionary gets the same λ again."""
    sample = transform.apply(rows.matrix[drawn(rows.usable, SAMPLE_ROWS, seed)])
    if not sample.any():
        state = "zero" if transform.mean is None else "the same"
        raise InputError("Nothing to encode", f"The vectors are all {state}, or very nearly all. Check their file.")
    return sample


def _make(problem: Problem, recipe: Recipe, progress: Progress) -> Atoms:
    sample = problem.probe(SAMPLE_ROWS)
    # No atom is longer than 1, so no dictionary could give these words a code.
    if recipe.sparsity.penalty is not None and recipe.sparsity.penalty >= row_lengths(sample).max():
        raise problem.sparsity.too_large(LassoSolver(problem.first_atoms()), sample)
    atoms: Atoms = resolve_name(METHODS[recipe.method])(problem, progress)
    return atoms


def _caveats(codes: Sparse, sparsity: Sparsity, penalty: float) -> list[str]:
    words, notes = codes.shape[0], []
    empty = int(np.count_nonzero(np.diff(codes.indptr) == 0))
    if empty > words / 20:
        advice = "" if sparsity.penalty is None else " Lower “lambda”, or set “nonzeros” in its place."
        notes.append(f"λ = {penalty:g} leaves {empty / words:.0%} of the words with no active base.{advice}")
    reached = codes.nnz / (words - empty)
    if sparsity.penalty is None and reached < 0.85 * sparsity.nonzeros:
        notes.append(
            f"Words have {reached:.1f} active bases, short of the target of {sparsity.nonzeros:g}, "
            f"although λ went down to {penalty:g}."
        )
    return notes
