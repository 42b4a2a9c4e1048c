"""How much of the difference between two sets of words is in some vectors."""

import numpy as np

from engine.core.arrays import Floats, unit_rows

# Of the classifier, on rows of length 1.
_RIDGE = 1.0


def weat_effect_size(targets: Floats, other_targets: Floats, first: Floats, second: Floats) -> float:
    """WEAT (Caliskan et al., 2017): how much more the targets lean to the first set than the other targets do."""
    return _effect_size(_leanings(targets, first, second), _leanings(other_targets, first, second))


def weat_gap(targets: Floats, other_targets: Floats, first: Floats, second: Floats) -> float:
    """The same in cosines. The effect size is a ratio, and stays put when every word's leaning shrinks alike."""
    return float(_leanings(targets, first, second).mean() - _leanings(other_targets, first, second).mean())


def _leanings(words: Floats, first: Floats, second: Floats) -> Floats:
    return np.asarray(unit_rows(words) @ (unit_rows(first).mean(axis=0) - unit_rows(second).mean(axis=0)))


def own_effect_size(first: Floats, second: Floats) -> float:
    """The effect size with the two sets as their own targets. Each word is left out of its set in turn."""

    def leaning(own: Floats, other: Floats) -> Floats:
        to_own = (own @ own.sum(axis=0) - (own * own).sum(axis=1)) / (len(own) - 1)
        return np.asarray(to_own - own @ other.mean(axis=0))

    first, second = unit_rows(first), unit_rows(second)
    return _effect_size(leaning(first, second), -leaning(second, first))


def _effect_size(first: Floats, second: Floats) -> float:
    spread = np.r_[first, second].std(ddof=1)
    return float((first.mean() - second.mean()) / spread) if spread > 1e-7 else 0.0


def separability(first: Floats, second: Floats) -> float:
    """How often a ridge classifier orders a word of each set rightly when it was fitted on all the others.

    Chance is 0.5. Leaving out two words has a closed form, so nothing is fitted twice.
    """
    rows = np.r_[first, second]
    rows = unit_rows(rows - rows.mean(axis=0)).astype(np.float64)
    # The constant is the intercept, which is all but unpenalised.
    inverse = np.linalg.inv(rows @ rows.T + 1e3 + _RIDGE * np.eye(len(rows)))
    size = len(first)
    weights, diagonal = inverse @ np.where(np.arange(len(rows)) < size, 1.0, -1.0), inverse.diagonal()
    a, b, c = diagonal[:size, None], inverse[:size, size:], diagonal[size:]
    error_gap = ((c + b) * weights[:size, None] - (a + b) * weights[size:]) / (a * c - b * b)
    return float((np.sign(np.round(2 - error_gap, 6)).mean() + 1) / 2)
