"""How well some strengths predict a base's activations."""

import numpy as np

from engine.core.arrays import Floats, Ints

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


def detection_and_fuzzing(says_so: Floats, activations: Floats, windows: Ints, seed: int) -> tuple[float, float] | None:
    """Two balanced accuracies, from what a predictor says of each row and from the ascending window that each is in.

    Detection: a window is called firing if the predictor names any of its rows. Fuzzing: marks are called right if
    it names any of them. Right marks are a window's clear firings, and wrong ones as many rows of a silent window.
    """
    starts = np.flatnonzero(np.diff(windows, prepend=-1))
    if not (highest := np.sort(activations[activations > 0])[-CLEAR_RANK:]).size:
        return None
    is_clear, is_named = activations > CLEAR_SHARE * highest[0], says_so > 0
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
