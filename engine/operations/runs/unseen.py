"""Testing a dictionary on rows that it did not learn from."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.coding.autoencoders.transcoder import Transcoder
from engine.coding.coder import Coder
from engine.core.arrays import Ints, drawn, row_lengths
from engine.core.errors import InputError, SettingError, UserError
from engine.core.progress import Progress
from engine.operations.runs.learning import learn_again
from engine.operations.runs.seeds import is_made_elsewhere
from engine.operations.runs.transcoder_fit import predicted_share
from engine.store.run import Run

# So many rows give the mean. They also test a dictionary that was made elsewhere, for which none need be held out.
SAMPLE = 10_000


class Unseen:
    """A run's test rows, with a coder that has not seen them. `learned_rows` are the run's own, if they are known."""

    def __init__(self, run: Run, progress: Progress, learned_rows: Ints | None = None) -> None:
        self.run, self._progress, is_learned = run, progress, not is_made_elsewhere(run.item)
        self.rows = run.rows.held_out if is_learned else drawn(run.rows.sampled, SAMPLE, 0)
        self.needs_learning = is_learned and self._may_be_among(learned_rows)
        # On many rows, a second dictionary waits until the fit is asked for. A transcoder's needs the whole model.
        self.is_soon_measured = not ((self.needs_learning and run.rows.has_rows_to_spare) or run.item.is_transcoder)

    def _may_be_among(self, learned_rows: Ints | None) -> bool:
        return learned_rows is None or bool(np.isin(self.rows, learned_rows).any())

    @cached_property
    def coder(self) -> Coder | None:
        """The run's own, if need be with atoms that are learned again without the test rows. None if none can be."""
        own = self.run.coder
        if not self.needs_learning:
            return own
        with suppress(InputError, SettingError):
            twin = learn_again(self.run, self._progress, must_hold_out=True)
            if not self._may_be_among(twin.learned_rows):
                return replace(own, dictionary=twin.coder.dictionary)
        return None

    def explained_variance(self) -> float | None:
        """None too if the rows do not vary."""
        if not (coder := self.coder):
            return None
        if isinstance(coder, Transcoder):
            with suppress(UserError):  # The model is not at hand.
                return predicted_share(coder, self.run.rows, self.rows, self._progress)
            return None
        mean, raw = (
            coder.transform.apply(self.run.rows.sample(SAMPLE, 0)).mean(axis=0, dtype=float),
            self.run.rows.matrix[self.rows],
        )
        codes = coder.encode(raw) if self.needs_learning else self.run.row_codes[self.rows]
        rows = coder.transform.apply(raw)
        error, variation = ((row_lengths(rows - each) ** 2).sum() for each in (coder.decode(codes), np.float32(mean)))
        return float(1 - error / variation) if variation else None
