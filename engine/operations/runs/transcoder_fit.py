"""How well a transcoder predicts its output. No vector set holds that, so the model is run on a few texts."""

import numpy as np

from engine.coding.autoencoders.transcoder import Transcoder
from engine.core.arrays import Ints, row_lengths
from engine.core.progress import Progress
from engine.models.context import Context
from engine.rows.base import Rows
from engine.rows.occurrences import OccurrenceRows
from engine.rows.source_model import source_model

# About 1,000 pieces of English.
CHARACTERS = 5_000


def trial_texts(rows: Rows, places: Ints) -> list[str]:
    """The stretches of text that the first of these rows are in, as many as a model reads quickly."""
    assert isinstance(rows, OccurrenceRows)
    stretches = rows.stretches(places)
    return stretches[: int(np.searchsorted(np.cumsum(list(map(len, stretches))), CHARACTERS)) + 1]


def predicted_share(coder: Transcoder, rows: Rows, places: Ints, progress: Progress) -> float | None:
    """Of the output's variance. None if the rows name no model, or the output lies at no one place."""
    if not (rows.origin and coder.output_hook) or rows.origin.tap.layers[1:]:
        return None
    model = source_model(rows, progress, with_head=True).writing_at(coder.output_hook)
    from engine.models.prompts import Prompts  # Loads PyTorch.

    windows = model.splitter.plan([Context(text, []) for text in trial_texts(rows, places)]).windows
    # The first position is no row, and a language model's is huge.
    states = np.vstack([Prompts(model.rerun, [window], np.zeros(1, int)).states[1:] for window in windows])
    inputs, outputs = np.split(states, [rows.dimensions], axis=1)
    guesses = coder.reconstruct(inputs), outputs.mean(axis=0)
    error, variation = ((row_lengths(outputs - each) ** 2).sum() for each in guesses)
    return float(1 - error / variation) if variation else None
