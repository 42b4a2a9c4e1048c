"""What the sparse-coding benchmarks share: their arguments, any vector file as a matrix, and SPAMS at its best."""

import argparse
import os
import platform
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from engine.coding.alternation import objective
from engine.coding.lasso_solver import LassoSolver
from engine.coding.penalty import Sparsity
from engine.coding.problem import Problem
from engine.coding.transform import Transform
from engine.core.arrays import Floats, Sparse
from engine.core.progress import Progress
from engine.core.threads import limit_threads, thread_count
from engine.operations.vectors.importing import import_vectors
from engine.operations.vectors.settings import VectorImportSettings
from engine.store.items import VectorItem
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet

# SPAMS's wheel bundles an OpenBLAS that falls back to a slow kernel on processors newer than itself. "" is its choice.
KERNELS = ("", "Haswell", "SkylakeX") if platform.machine().lower() in ("x86_64", "amd64") else ("",)


def command_line(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vectors", help="anything that “vectors import” takes, or a bare .npy matrix")
    parser.add_argument("--bases", type=int, default=1_000)
    parser.add_argument("--lambda", type=float, default=0.5, dest="penalty")
    parser.add_argument("--threads", type=int, default=thread_count(), help="for both sides")
    return parser


def prepare(arguments: argparse.Namespace) -> Floats:
    """Limit the threads of this process and its children, and load the vectors."""
    limit_threads(arguments.threads)
    arguments.threads = thread_count()
    threadpool_limits(arguments.threads)
    if arguments.vectors.endswith(".npy"):
        matrix = np.ascontiguousarray(np.load(arguments.vectors), np.float32)
    else:
        with TemporaryDirectory() as scratch:
            workspace = Workspace(Path(scratch))
            import_vectors(workspace, VectorImportSettings(source=arguments.vectors, name="timed"), Progress())
            matrix = np.array(VectorSet(workspace.item(VectorItem, "timed").folder).matrix)
    kernels = {
        pool.get("architecture", pool["internal_api"]) for pool in threadpool_info() if pool["user_api"] == "blas"
    }
    print(f"{len(matrix):,} × {matrix.shape[1]:,}, {arguments.bases:,} bases, λ = {arguments.penalty:g}")
    print(f"Threads: {arguments.threads}. NumPy's BLAS kernel: {', '.join(sorted(kernels))}")
    return matrix


def problem_of(matrix: Floats, bases: int, penalty: float) -> Problem:
    return Problem(matrix, np.arange(len(matrix)), Transform(), bases, Sparsity(penalty, 0), seed=0)


def timed(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[float, Any]:
    """On one thread it counts CPU time, which other programs disturb less."""
    clock = time.process_time if thread_count() == 1 else time.perf_counter
    start = clock()
    result = function(*arguments, **keywords)
    return clock() - start, result


def best_objective(words: Floats, dictionary: Floats, penalty: float) -> float:
    return objective(words, LassoSolver(dictionary).encode(words, penalty), dictionary, penalty)


@dataclass(frozen=True)
class Spams:
    """SPAMS with one BLAS kernel and precision. Each call has a fresh process, and only SPAMS itself is timed."""

    kernel: str
    precision: str

    def __str__(self) -> str:
        return f"{self.kernel or 'default'} kernel, {self.precision}"

    def lasso(self, words: Floats, dictionary: Floats, penalty: float) -> tuple[float, Sparse]:
        return self._call("lasso", words, D=dictionary.astype(self.precision).T, lambda1=penalty, pos=True)

    def train(self, words: Floats, bases: int, penalty: float, iterations: int = 1_000) -> tuple[float, Floats]:
        """The call that Balogh et al. made."""
        return self._call("trainDL", words, K=bases, lambda1=penalty, batchsize=400, iter=iterations, posAlpha=True)

    def _call(self, name: str, words: Floats, **options: Any) -> tuple[float, Any]:
        with (
            patch.dict(os.environ, OPENBLAS_CORETYPE=self.kernel),
            ProcessPoolExecutor(1, get_context("spawn")) as pool,
        ):
            if not self.kernel:
                del os.environ["OPENBLAS_CORETYPE"]
            return pool.submit(_call_spams, name, words, self.precision, options).result()


def _call_spams(name: str, words: Floats, precision: str, options: dict[str, Any]) -> tuple[float, Any]:
    import spams

    columns = np.asfortranarray(words.T, precision)
    seconds, result = timed(getattr(spams, name), columns, numThreads=thread_count(), verbose=False, **options)
    return seconds, result.T


def fastest_spams(trial: Callable[[Spams], tuple[float, float]], agreement: float) -> Spams:
    """Run a short trial, giving seconds and an objective, on each kernel and precision. Take the fastest sound one."""
    results: dict[Spams, tuple[float, float]] = {}
    # Twice round, so that a busy moment does not rule out the best.
    for candidate in 2 * [Spams(kernel, precision) for kernel in KERNELS for precision in ("float32", "float64")]:
        try:
            results[candidate] = min(trial(candidate), results.get(candidate, (np.inf, np.inf)))
        except BrokenProcessPool:
            print(f"  SPAMS, {candidate}: does not run on this processor")
    usual = statistics.median_low(value for _, value in results.values() if np.isfinite(value))
    sound = {candidate: seconds for candidate, (seconds, value) in results.items() if value <= usual * (1 + agreement)}
    for candidate, (seconds, value) in results.items():
        print(f"  SPAMS, {candidate}: {seconds:.2f} s, objective {value:.5f}{'' if candidate in sound else ', WRONG'}")
    return min(sound, key=sound.__getitem__)
