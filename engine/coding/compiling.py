"""Compiles the kernels that a build on words needs, by solving a tiny problem: `python -m engine.coding.compiling`."""

import numpy as np

from engine.coding.lasso_solver import LassoSolver
from engine.coding.methods import dlsc
from engine.coding.penalty import Sparsity
from engine.coding.problem import Problem
from engine.coding.transform import Transform
from engine.core.progress import Progress


def compile_kernels() -> None:
    rows = np.random.default_rng(0).standard_normal((600, 128), np.float32)
    atoms = dlsc.learn(Problem(rows, np.arange(len(rows)), Transform(), 300, Sparsity(1, 0), seed=0), Progress())
    # So low a penalty needs the exact solver.
    LassoSolver(atoms.dictionary).encode(rows[:8], 0.01)


if __name__ == "__main__":
    compile_kernels()
