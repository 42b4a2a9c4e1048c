"""How well some strengths predict a base's activations."""

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, Sparse
from engine.labels.rules.rule import LEAST_STRENGTH

# Paulo et al. show their judge windows of about so many tokens.
WINDOW = 20
# A window counts as firing above this share of the base's tenth highest activation, as a judge sees no weaker ones.
CLEAR_SHARE, CLEAR_RANK = 0.3, 10


def correlation(strengths: Floats, activations: Floats) -> float | None:
    """Pearson's r. It is 0 for strengths that never vary, and there is none for activations that never do."""
    if not len(activations) or activations.min() == activations.max():
        return None
    first, second = (each - each.mean() for each in (strengths, activations))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second))) if first.any() else 0.0


def detection_and_fuzzing(is_named: Bools, activations: Floats, windows: Ints, seed: int) -> tuple[float, float] | None:
    """Two balanced accuracies, from the rows that a predictor names and from the ascending window that each is in.

    Detection: a window is called firing if the predictor names any of its rows. Fuzzing: marks are called right if
    it names any of them. Right marks are a window's clear firings, and wrong ones as many rows of a silent window.
    """
    starts = np.flatnonzero(np.diff(windows, prepend=-1))
    if not activations.any():
        return None
    is_clear = activations > CLEAR_SHARE * _high(activations)
    marks, named, named_marks = (
        np.add.reduceat(each.astype(int), starts) for each in (is_clear, is_named, is_named & is_clear)
    )
    fires, is_silent = marks > 0, np.maximum.reduceat(activations, starts) == 0
    if not is_silent.any():
        return None
    random, sizes = np.random.default_rng(seed), np.diff(starts, append=len(windows))[is_silent]
    wrong_marks = np.minimum(random.choice(marks[fires], len(sizes)), sizes)
    named_wrong = random.hypergeometric(named[is_silent], sizes - named[is_silent], wrong_marks)
    detection = np.mean(named[fires] > 0) + np.mean(named[is_silent] == 0)
    return float(detection / 2), float(np.mean(named_marks[fires] > 0) + np.mean(named_wrong == 0)) / 2


def token_means(seen: Sparse, activations: Floats, unseen: Sparse) -> tuple[Floats, Bools]:
    """What a table of each token's mean activation says of the unseen rows, and which it names as firing.

    The matrices are rows × tokens. It names a row from the same share of a high value that a rule does.
    """
    said = unseen @ (activations @ seen / seen.sum(axis=0).clip(min=1))
    return said, said > LEAST_STRENGTH * _high(said)


def _high(values: Floats) -> float:
    return float(np.sort(values[values > 0])[-CLEAR_RANK:].min(initial=np.inf))
