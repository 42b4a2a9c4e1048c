"""The bases that fire on a prompt, and what the model predicts without some of them."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints
from engine.models.context import Context
from engine.operations.effects.live_run import LiveRun


class Firings:
    """The rows are the context's spans, in a window that starts with its text. A firing is an entry of `codes`.

    A word's row is pooled from its pieces, so a step is taken from that row by taking it from each of them.
    """

    def __init__(self, live: LiveRun, context: Context, window: list[int], places: Sequence[int] | Ints) -> None:
        self._live, self.prompts = live, live.prompts([window], places)
        weights = live.splitter.plan([context], live.model.tap.pooling or "mean").weights.copy()
        weights.resize(len(window), len(context.spans))
        self._states = weights.T @ self.prompts.states
        # With no start token, a language model's huge first state falls in a row. No base means anything there.
        is_kept = ~(weights[[0]].toarray()[0].astype(bool) & live.model.is_language_model)
        self.notes = (
            [] if is_kept.all() else ["With no start token, the first word's state is huge, and is left alone."]
        )
        kept = sparse.diags_array(is_kept.astype(np.float32))
        self._slots = sparse.csr_array(weights > 0, dtype=np.float32) @ kept
        self.codes = (kept @ live.run.coder.encode(live.rows(self._states))).tocoo()

    def parts(self, firings: Ints) -> Floats:
        """What each firing adds to its row, as a direction."""
        return np.asarray(self.codes.data[firings, None] * self._live.run.dictionary[self.codes.col[firings]])

    def residuals(self) -> Floats:
        """What no firing gives, for each row."""
        return self._live.residuals(self._states, self._live.run.coder)

    def without(self, rows: Ints, directions: Floats) -> Floats:
        """The steps that take each direction from its row."""
        return np.asarray(-self._slots[:, rows] @ self._live.steps(self._states[rows], directions))

    def without_firings(self, firings: Ints) -> Floats:
        return self.without(self.codes.row[firings], self.parts(firings))

    def estimates(self, weights: Floats) -> Floats:
        """Gradient times activation: roughly what each firing adds to a weighted sum of the logits."""
        slopes = self._live.slopes(self._states, self._slots.T @ self.prompts.gradient(weights))
        return np.asarray(np.einsum("ij,ij->i", slopes[self.codes.row], self.parts(np.arange(self.codes.nnz))))
