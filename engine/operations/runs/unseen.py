"""Testing a dictionary on rows that it did not learn from."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.coding.coder import Coder
from engine.core.arrays import Ints
from engine.core.progress import Progress
from engine.evaluation.dictionary_fit import reconstruction
from engine.operations.runs.learning import held_out_rows, learn_again, shuffled_rows
from engine.store.run import Run

# A dictionary that was made elsewhere has seen none of the rows, so more of them can test it.
SAMPLE = 10_000
_MADE_ELSEWHERE = ("file", "autoencoder")


class Unseen:
    """A run's test rows, with a coder that has not seen them. `learned_rows` are the run's own, if they are known."""

    def __init__(self, run: Run, progress: Progress, learned_rows: Ints | None = None) -> None:
        self.run, self._progress, is_learned = run, progress, run.item.facts.method not in _MADE_ELSEWHERE
        self.rows = held_out_rows(run) if is_learned else shuffled_rows(run)[:SAMPLE]
        self.needs_learning = is_learned and self._may_be_among(learned_rows)

    def _may_be_among(self, learned_rows: Ints | None) -> bool:
        return learned_rows is None or bool(np.isin(self.rows, learned_rows).any())

    @cached_property
    def coder(self) -> Coder | None:
        """The run's own, if need be with atoms that are learned again without the test rows. None if none can be."""
        if not len(self.rows):
            return None
        if not self.needs_learning:
            return self.run.coder
        twin = learn_again(self.run, self._progress, must_hold_out=True)
        return (
            None if self._may_be_among(twin.learned_rows) else replace(self.run.coder, dictionary=twin.coder.dictionary)
        )

    def explained_variance(self) -> float | None:
        if not (coder := self.coder):
            return None
        dense, places = self.run.rows[self.rows], np.arange(len(self.rows))
        codes = coder.encode(dense) if self.needs_learning else self.run.row_codes[self.rows]
        fit = reconstruction(lambda at: coder.transform.apply(dense[at]), codes, coder.dictionary, places)
        return fit.explained_variance
