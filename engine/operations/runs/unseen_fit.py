"""How much of the variance a dictionary rebuilds, in rows that it did not learn from."""

from dataclasses import replace

import numpy as np

from engine.coding.coder import Coder, drawn
from engine.core.arrays import Ints
from engine.core.progress import Progress
from engine.evaluation.dictionary_fit import reconstruction
from engine.operations.runs.learning import held_out_rows, learn_again
from engine.store.run import Run

# A dictionary that was made elsewhere has seen none of the rows, so more of them can test it.
SAMPLE = 10_000
_MADE_ELSEWHERE = ("file", "autoencoder")


def unseen_fit(run: Run, learned_rows: Ints | None, coder: Coder | None = None) -> float | None:
    """That of the run's codes, or of another coder's. It is None if the test rows are among those learned from."""
    rows = np.sort(drawn(run.usable_rows, SAMPLE, 0)) if learned_rows is None else held_out_rows(run)
    if learned_rows is not None and np.isin(rows, learned_rows).any():
        return None
    dense = run.rows[rows]
    codes, atoms = coder.encode(dense) if coder else run.row_codes[rows], (coder or run.coder).dictionary
    fit = reconstruction(lambda at: run.transform.apply(dense[at]), codes, atoms, np.arange(len(rows)))
    return fit.explained_variance


def measure_fit(run: Run, progress: Progress) -> float | None:
    """That of any run with a dictionary. Atoms that were learned are learned once more, without the test rows."""
    if run.item.facts.method in _MADE_ELSEWHERE:
        return unseen_fit(run, None)
    twin = learn_again(run, progress, must_hold_out=True)
    return unseen_fit(run, twin.learned_rows, replace(run.coder, dictionary=twin.coder.dictionary))
