"""Vectors as points in three dimensions, and how far enriching moved them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import orthogonal_procrustes

from engine.core.arrays import Bools, Floats, Ints, unit_rows

# How far the words that share its sentences draw a word, beside its own vector's weight of 1.
SENTENCE_PULL = 0.8
# Bounds the time of finding the turn between two spaces.
_ALIGNING_WORDS = 4000


@dataclass(frozen=True)
class Projection:
    """Points in the unit ball, the factor that scaled them into it, and the share of the variance that they hold."""

    points: Floats
    scale: float
    variance: float

    @classmethod
    def of(cls, vectors: Floats, like: Floats | None = None, largest_scale: float = np.inf) -> Self:
        """The first three principal components, turned or mirrored so that the first points lie closest to `like`."""
        centred = (vectors - vectors.mean(axis=0)).astype(np.float64)
        variances, axes = np.linalg.eigh(centred @ centred.T)
        points = (axes * np.sqrt(variances.clip(0)))[:, :-4:-1]
        points *= np.sign(points[np.abs(points).argmax(axis=0), np.arange(points.shape[1])])
        points = np.pad(points, ((0, 0), (0, 3 - points.shape[1])))
        if (radius := float(np.linalg.norm(points, axis=1).max())) < 1e-6:
            return cls(np.zeros_like(points), largest_scale, 1)
        if like is not None:
            # A trace of the identity settles directions that `like` leaves open.
            these, those = (np.vstack([each, 1e-3 * np.eye(3)]) for each in (points[: len(like)], like))
            points = points @ orthogonal_procrustes(these, those)[0]
        scale = min(largest_scale, 1 / radius)
        return cls(points * scale, scale, float(variances[-3:].sum() / variances.sum()))


def drawn_together(vectors: Floats, together: Bools) -> Floats:
    """Each unit row moved towards the mean of the others that are `together` with it."""
    others = (together & ~np.eye(len(vectors), dtype=bool)).astype(np.float32)
    return unit_rows(vectors + SENTENCE_PULL * others / others.sum(axis=1, keepdims=True).clip(1) @ vectors)


class Movement:
    """Measures moves after undoing any turn of the whole space, which changes no cosine."""

    def __init__(self, before: Floats, after: Floats) -> None:
        self._before, self._after = before, after
        sample = slice(None, None, 1 + len(before) // _ALIGNING_WORDS)
        left, _, right = np.linalg.svd(unit_rows(after[sample]).T @ unit_rows(before[sample]), full_matrices=False)
        self._turn = left @ right

    def degrees(self, rows: Ints) -> Floats:
        """The angle between each word's old and new vectors, and 0 for a zero vector."""
        before, after = unit_rows(self._before[rows]), unit_rows(self._after[rows]) @ self._turn
        angles: Floats = np.degrees(np.arccos(np.vecdot(before, after).clip(-1, 1))) * before.any(axis=1)
        return angles
