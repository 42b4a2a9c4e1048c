"""DLSC by SPAMS, with the call that Balogh et al. made."""

import numpy as np

from engine.coding.lasso_solver import LassoSolver
from engine.coding.problem import Atoms, Problem
from engine.core.errors import SettingError
from engine.core.progress import Progress
from engine.core.threads import thread_count

BATCH, ITERATIONS = 400, 1_000


def learn(problem: Problem, progress: Progress) -> Atoms:
    try:
        import spams
    except ImportError as error:
        raise SettingError(
            "SPAMS is not installed",
            "Method “spams” needs the spams extra: run “pipx inject sparsekb-tui spams-bin”, or “pip install "
            "spams-bin” in the app's environment. Method “dlsc” solves the same problem without it.",
        ) from error
    # SPAMS never looks at more words than this.
    words = problem.sample(BATCH * ITERATIONS)
    penalty = problem.sparsity.penalty_for(LassoSolver(problem.first_atoms()), problem.probe(BATCH))
    words /= np.float32(problem.scale)
    progress.stage("Learning the dictionary with SPAMS")
    dictionary = spams.trainDL(
        words.T,
        K=problem.bases,
        lambda1=penalty / problem.scale,
        batchsize=BATCH,
        iter=ITERATIONS,
        posAlpha=True,
        numThreads=thread_count(),
        verbose=False,
    )
    return Atoms(np.ascontiguousarray(dictionary.T))
