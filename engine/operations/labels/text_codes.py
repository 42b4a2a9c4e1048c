"""A run's whole texts, for the test of its concepts."""

import numpy as np
from scipy import sparse

from engine.labels.text_truth import TextCodes
from engine.store.run import Run


def text_codes(run: Run) -> TextCodes | None:
    """None unless each row is a text."""
    if run.rows.unit != "sentence":
        return None
    rows, bounds = run.rows.of_words(run.shown_rows)
    shape = len(run.shown_rows), run.row_codes.shape[0]
    return TextCodes(sparse.csr_array((np.ones(len(rows), np.float32), rows, bounds), shape).T, run.row_codes.T.tocsr())
