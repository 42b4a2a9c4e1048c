"""Vectors as sums of atoms and a residual, in the space that the vectors came in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, Sparse, row_lengths


@dataclass(frozen=True)
class Decomposed:
    """`vectors` = `weights` @ the atoms' directions + any mean + a residual. Each has a row for each word."""

    codes: Sparse
    # The codes, times whatever each row was divided by before it was coded.
    weights: Sparse
    # Of no dimensions for imported codes.
    vectors: Floats

    @classmethod
    def of_rows(cls, codes: Sparse, scales: Floats, bounds: Ints, vectors: Floats) -> Self:
        """Each vector is the mean of the rows between two bounds, which have these codes and were divided so."""
        shares = np.repeat(1 / np.diff(bounds).clip(min=1), np.diff(bounds)).astype(np.float32)

        def averaged(weights: Floats) -> Sparse:
            return sparse.csr_array((weights, np.arange(len(shares)), bounds), (len(vectors), len(shares))) @ codes

        return cls(averaged(shares), averaged(shares * scales), vectors)

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        codes, weights = sparse.vstack([each.codes for each in parts]), sparse.vstack([each.weights for each in parts])
        return cls(codes.tocsr(), weights.tocsr(), np.vstack([each.vectors for each in parts]))

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(self.codes[rows], self.weights[rows], self.vectors[rows])

    def mean(self) -> Self:
        shares = sparse.csr_array(np.full((1, len(self.vectors)), 1 / len(self.vectors)))
        return type(self)(shares @ self.codes, shares @ self.weights, shares @ self.vectors)

    def edited(self, bases: Ints, factors: Floats, directions: Floats) -> Floats:
        """The vectors with these bases' parts multiplied by the factors. All else stays, the residual included."""
        steps = (factors - 1)[:, None] * directions
        return np.asarray(self.vectors + self.weights[:, bases].astype(np.float32) @ steps.astype(np.float32))


@dataclass(frozen=True)
class SplitCosine:
    """The last three add up to the first."""

    cosine: float
    by_base: Floats
    by_mean: float
    by_residual: float


def split_cosine(vectors: Floats, weights: Floats, directions: Floats | Sparse, origins: Floats) -> SplitCosine:
    """Split the cosine of two vectors, given their weights (2 × bases) on the bases' directions.

    `origins` is what an empty code stands for in each: the mean, where one was subtracted. Each part of one vector
    has an inner product with the whole of the other. A part gets the mean of the two ways.
    """
    vectors = vectors.astype(np.float64)
    others = vectors[::-1] / row_lengths(vectors).prod() / 2
    by_base = (weights * (others @ directions.T)).sum(axis=0)
    cosine, by_mean = float((vectors * others).sum()), float((origins * others).sum())
    return SplitCosine(cosine, by_base, by_mean, cosine - by_mean - float(by_base.sum()))
