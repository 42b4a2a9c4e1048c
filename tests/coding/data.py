"""Small seeded problems, and plain measures of a solution."""

from types import SimpleNamespace

import numpy as np

from engine.coding.fitting import make_coder
from engine.coding.settings import CodingSettings
from engine.core.progress import Progress


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def gaussian(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns)).astype(np.float32)


def planted(words=1500, dimensions=24, bases=32, nonzeros=3):
    """Words that are noisy positive mixtures of a few known atoms, and those atoms."""
    random = np.random.default_rng(1)
    atoms = unit(random.normal(size=(bases, dimensions)))
    codes = np.zeros((words, bases))
    for code in codes:
        code[random.choice(bases, nonzeros, replace=False)] = random.uniform(1, 3, nonzeros)
    return (codes @ atoms + random.normal(0, 0.02, (words, dimensions))).astype(np.float32), atoms


def code(matrix, rows=None, progress=None, **settings):
    rows = np.arange(len(matrix)) if rows is None else rows
    fitted = make_coder(matrix, rows, CodingSettings(**settings), progress or Progress())
    return SimpleNamespace(**vars(fitted), **vars(fitted.coder), codes=fitted.coder.encode(matrix))


def objectives(words, codes, dictionary, penalty):
    codes = np.asarray(codes, float)
    return 0.5 * ((words - codes @ dictionary) ** 2).sum(axis=1) + penalty * codes.sum(axis=1)


def violations(words, codes, dictionary, penalty):
    """How far each word is from the optimality conditions."""
    codes = np.asarray(codes, float)
    slopes = (words - codes @ dictionary) @ dictionary.T - penalty
    return np.where(codes > 0, np.abs(slopes), slopes).max(axis=1)


def same_codes(first, second):
    return first.shape == second.shape and (first != second).nnz == 0
