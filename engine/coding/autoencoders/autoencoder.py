"""An autoencoder as a coder. ReLU, JumpReLU, gated and TopK are all one linear map followed by a cut."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from engine.coding.coder import BLOCK, Coder
from engine.coding.transform import Transform
from engine.core.arrays import Floats, Ints, Sparse, map_array
from engine.core.threads import blocks

# Features whose values are held at once, for a block of rows.
_STRIP = 4_096
_ARRAYS = ("weights", "bias", "threshold", "top_k")
_SCREENED_BASES = 4_096

# The value, row and number of each feature that passes its threshold and could be among the largest.
_Found = tuple[Floats, Ints, Ints]


@dataclass(frozen=True, eq=False)
class Autoencoder(Coder):
    """With z = row · weights + bias, a feature is z where z passes its threshold and is in the `top_k`."""

    kind = "autoencoder"
    bases_compete = False

    # Bases × dimensions.
    weights: Floats
    bias: Floats
    # Never negative.
    threshold: Floats
    # 0 where any number may be active.
    top_k: int

    def save(self, folder: Path) -> None:
        for name in _ARRAYS:
            np.save(folder / f"encoder-{name}.npy", getattr(self, name))

    @classmethod
    def load(cls, folder: Path, dictionary: Floats, transform: Transform, penalty: float | None) -> Self:
        weights, bias, threshold, top_k = (map_array(folder / f"encoder-{name}.npy") for name in _ARRAYS)
        return cls(dictionary, transform, weights, bias, threshold, int(top_k))

    def on(self, device: str) -> Coder:
        if device == "cpu":  # The kernels here are quicker than PyTorch.
            return self
        from engine.coding.autoencoders.on_device import OnDevice

        return OnDevice(**{each.name: getattr(self, each.name) for each in fields(Autoencoder)}, device=device)

    @cached_property
    def _screen(self) -> Callable[[Floats], _Found | None]:
        # These load numba, which would take longer than a few rows do.
        from engine.coding.autoencoders.screened_features import screen_features
        from engine.coding.screening import rough_directions

        # Copies, as mapped and unmapped arrays would each need a kernel of their own.
        bias, threshold = np.array(self.bias, np.float32), np.array(self.threshold, np.float32)
        directions, lengths = rough_directions(self.weights)
        return partial(screen_features, directions, lengths, bias, threshold, min(self.top_k, self.bases))

    def _is_worth_screening(self, rows: int) -> bool:
        return rows >= BLOCK and self.bases >= _SCREENED_BASES

    def _prepare(self, rows: int) -> None:
        if self._is_worth_screening(rows):
            _ = self._screen

    def _encode(self, rows: Floats) -> Sparse:
        value, row, base = (self._is_worth_screening(len(rows)) and self._screen(rows)) or self._multiply(rows)
        if self.top_k:
            # Positive floats sort as their bits do, and one key is much quicker than two.
            order = np.argsort(row.astype(np.int64) << 32 | ~value.view(np.uint32))
            kept = order[np.arange(len(row)) - np.searchsorted(row[order], row[order]) < self.top_k]
            value, row, base = value[kept], row[kept], base[kept]
        return sparse.csr_array((value, (row, base)), shape=(len(rows), self.bases))

    def _multiply(self, rows: Floats) -> _Found:
        # No value below this can be among its row's largest.
        floors: Floats = np.zeros((len(rows), 1), np.float32)
        found = []
        for strip in blocks(self.bases, _STRIP):
            values = rows @ self.weights[strip].T
            values += self.bias[strip]
            if strip.start == 0 and 0 < self.top_k < values.shape[1]:
                floors = np.partition(values, -self.top_k)[:, -self.top_k, None]
            is_active = values > self.threshold[strip]
            if self.top_k:
                is_active &= values >= floors
            row, base = np.divmod(np.flatnonzero(is_active), values.shape[1])
            found.append((values[row, base], row.astype(np.int32), (base + strip.start).astype(np.int32)))
        value, row, base = map(np.concatenate, zip(*found, strict=True))
        return value, row, base

    def _with_atoms(self, atoms: Floats, sample: Floats, nonzeros: float) -> Self:
        """Each atom reads its own direction, in standard deviations of the sample, and all have one threshold."""
        spread = np.concatenate([(sample @ atoms[strip].T).std(axis=0) for strip in blocks(len(atoms), _STRIP)])
        weights = atoms / np.where(spread > 0, spread, 1)[:, None]
        bias, zeros = -weights @ sample.mean(axis=0), np.zeros(len(atoms), np.float32)
        level = np.quantile(sample @ weights[:_STRIP].T + bias[:_STRIP], 1 - nonzeros / len(atoms))
        return replace(self, dictionary=atoms, weights=weights, bias=bias, threshold=zeros + max(level, 0), top_k=0)
