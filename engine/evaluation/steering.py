"""How hard to steer a model, and with which bases."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import nnls
from scipy.special import log_softmax

from engine.core.arrays import Floats, Ints

# More raise a concept's other words no further.
MOST_BASES = 8
# A token counts by its probability to this power. At 1, only the commonest words of a concept would be raised.
COMMONNESS = 0.25
_TOLERANCE, _TRIES = 0.05, 10


def divergences(plain: Floats, changed: Floats) -> Floats:
    """For each row of logits, the Kullback-Leibler divergence of the changed prediction from the plain one."""
    before, after = log_softmax(plain, axis=-1), log_softmax(changed, axis=-1)
    return np.asarray((np.exp(before) * (before - after)).sum(axis=-1).clip(min=0))


def strength_for(effect: Callable[[float], float], wanted: float, guess: float, most: float) -> float:
    """The strength up to `most` that has this effect, which must grow with it. By secants on logarithmic scales."""
    tried: list[tuple[float, float]] = []
    strength, power = min(guess, most), 2.0  # A small step's divergence goes with its square.
    for _ in range(_TRIES):
        miss = float(np.log(max(effect(strength), 1e-12) / wanted))
        if tried and strength != tried[-1][0]:
            power = float(np.clip((miss - tried[-1][1]) / np.log(strength / tried[-1][0]), 0.5, 4))
        tried.append((strength, miss))
        if abs(miss) <= _TOLERANCE or (strength == most and miss < 0):
            break
        strength = min(most, strength * float(np.exp(-miss / power)))
    return min(tried, key=lambda each: abs(each[1]))[0]


def mixture(rises: Floats, wanted: Ints, probabilities: Floats) -> Floats:
    """Weights for a few directions whose rises, directions × tokens, add up to the wanted tokens alone rising."""
    shares = probabilities.astype(np.float64) ** COMMONNESS
    shares /= shares.sum()
    target = np.zeros(len(shares))
    target[wanted] = 1
    # A rise of all the logits changes nothing.
    columns = np.vstack([rises, target])
    reduced = np.asarray(np.linalg.qr(((columns - (columns @ shares)[:, None]) * np.sqrt(shares)).T, mode="r"))
    weights = nnls(reduced[:, :-1], reduced[:, -1])[0]
    kept = np.argsort(-weights)[:MOST_BASES]
    weights[:] = 0
    weights[kept] = nnls(reduced[:, kept], reduced[:, -1])[0]
    return np.asarray(weights)
