"""The strength from which a base's label is true of its firings."""

import numpy as np

from engine.core.arrays import Bools, Floats


def holds_from(activations: Floats, is_true: Bools | Floats) -> float | None:
    """The lowest activation around which the label is true of at least half of the firings, if there is one.

    `is_true` may be a chance, from 0 to 1. The cut has most true firings above it, less false ones. That is where an
    isotonic fit of truth to activation crosses a half, so it needs no window.
    """
    order = np.argsort(-activations)
    falling, leads = activations[order], np.cumsum(is_true[order] - 0.5, dtype=np.float64)
    # Equal activations stand or fall together.
    leads[:-1][falling[:-1] == falling[1:]] = -np.inf
    best = leads.max(initial=0)
    return float(falling[leads == best][-1]) if best > 0 else None
