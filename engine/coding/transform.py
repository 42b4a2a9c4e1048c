"""What is done to dense vectors before they are encoded."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np

from engine.core.arrays import Floats, Ints, damaged, row_lengths, unit_rows
from engine.core.threads import blocks
from engine.core.whitening import FLAT, whitening

TRANSFORM_FILE = "transform.npz"
_LAYER_NORM_EPSILON = 1e-5


@dataclass(frozen=True)
class Transform:
    """Subtract `mean`, multiply by `whitening`, then scale to length 1. Each step is optional.

    Before those come the steps that an autoencoder may ask for, which treat each row by itself.
    """

    mean: Floats | None = None
    whitening: Floats | None = None
    unit_length: bool = False

    # Subtract the row's own mean, rescale it in one of SAELens's ways, and multiply it by a constant.
    centres_rows: bool = False
    rescaling: str = "none"
    factor: float = 1.0

    @property
    def is_identity(self) -> bool:
        return self.mean is None and self.whitening is None and not self.unit_length and not self._adjusts_rows

    @property
    def _adjusts_rows(self) -> bool:
        return self.centres_rows or self.rescaling != "none" or self.factor != 1

    def apply(self, rows: Floats) -> Floats:
        rows = np.asarray(rows, np.float32)
        if self._adjusts_rows:
            offsets, divisors = self._row_adjustments(rows)
            rows = (rows - offsets) / divisors
        if self.mean is not None:
            rows = rows - self.mean
        if self.whitening is not None:
            rows = rows @ self.whitening
        return unit_rows(rows) if self.unit_length else rows

    def undo(self, changed: Floats, rows: Floats) -> Floats:
        """Take changed versions of `apply(rows)` back to the rows' own space. The rows give what `apply` forgets."""
        offsets, divisors = self._row_adjustments(rows)
        origins = offsets if self.mean is None else offsets + self.mean * divisors
        return np.asarray(self.directions(changed) * self.scales(rows)[:, None] + origins, np.float32)

    def directions(self, steps: Floats) -> Floats:
        """What steps in the transformed space, such as atoms, are in the rows' own space, for a row of scale 1."""
        return steps if self.whitening is None else steps @ self._colouring

    def scales(self, rows: Floats) -> Floats:
        """What `apply` divides each row by."""
        lengths = row_lengths(replace(self, unit_length=False).apply(rows)) if self.unit_length else np.ones(len(rows))
        return lengths * self._row_adjustments(rows)[1][:, 0]

    def _row_adjustments(self, rows: Floats) -> tuple[Floats, Floats]:
        """Two columns: what is subtracted from each row, and what it is then divided by."""
        offsets, divisors = np.zeros((len(rows), 1), np.float32), np.ones(len(rows))
        if self.centres_rows:
            offsets = rows.mean(axis=1, keepdims=True, dtype=np.float32)
        if self.rescaling == "layer_norm":
            divisors = row_lengths(rows - offsets) / np.sqrt(rows.shape[1] - 1) + _LAYER_NORM_EPSILON
        elif self.rescaling == "constant_norm_rescale":
            divisors = row_lengths(rows - offsets) / np.sqrt(rows.shape[1])
        return offsets, (np.where(divisors > 0, divisors, 1) / self.factor).astype(np.float32)[:, None]

    @cached_property
    def _colouring(self) -> Floats:
        assert self.whitening is not None
        return np.linalg.pinv(self.whitening.astype(np.float64), rcond=FLAT**0.5 / 10, hermitian=True)

    def save(self, folder: Path) -> None:
        np.savez(folder / TRANSFORM_FILE, **{name: part for name, part in asdict(self).items() if part is not None})

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            with np.load(folder / TRANSFORM_FILE) as parts:
                return cls(**{name: part if part.ndim else part.item() for name, part in parts.items()})
        except (FileNotFoundError, ValueError, EOFError, BadZipFile) as error:
            raise damaged(folder / TRANSFORM_FILE) from error


def mean_of(matrix: Floats, rows: Ints) -> Floats:
    total = np.sum([block.sum(axis=0) for block in _in_blocks(matrix, rows)], axis=0)
    return np.asarray(total / len(rows), np.float32)


def zca_matrix(matrix: Floats, rows: Ints, mean: Floats) -> Floats:
    """The symmetric matrix that gives the rows unit variance about `mean` in every direction that has any."""
    covariance = np.zeros((matrix.shape[1], matrix.shape[1]))
    for block in _in_blocks(matrix, rows):
        block -= mean
        covariance += block.T @ block
    return whitening(covariance / len(rows), is_symmetric=True)


def _in_blocks(matrix: Floats, rows: Ints) -> Iterator[Floats]:
    return (matrix[rows[block]].astype(np.float64) for block in blocks(len(rows), 4096))
