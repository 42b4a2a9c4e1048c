"""Evening out how rows scatter, so that no direction dominates."""

import numpy as np

from engine.core.arrays import Floats
from engine.core.threads import one_blas_thread

# Directions with less than this share of the largest variance hold only float32 rounding.
FLAT = 1e-10


def principal_axes(scatter: Floats, shrinkage: float = 0) -> tuple[Floats, Floats]:
    """The variances, largest first, and their axes in columns, each with its largest entry positive.

    Each variance gains `shrinkage` times their mean, since the small ones of a sample are mostly noise.
    """
    with one_blas_thread():
        variances, axes = np.linalg.eigh(np.asarray(scatter, np.float64))
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(variances))])
    return variances[::-1] + shrinkage * (variances.mean() or 1), (axes * signs)[:, ::-1]


def whitening(scatter: Floats, shrinkage: float = 0, *, is_symmetric: bool = False) -> Floats:
    """The matrix that gives rows of this covariance unit variance in every direction that has any.

    The rows come out on their principal axes, or with `is_symmetric` (ZCA) on the axes that they came in.
    """
    variances, axes = principal_axes(scatter, shrinkage)
    scaled = axes / np.sqrt(np.where(variances > FLAT * variances[0], variances, np.inf))
    return np.asarray(scaled @ axes.T if is_symmetric else scaled, np.float32)
