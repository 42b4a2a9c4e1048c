"""An autoencoder as a coder. ReLU, JumpReLU, gated and TopK are all one linear map followed by a cut."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from engine.coding.coder import Coder
from engine.coding.transform import Transform
from engine.core.arrays import Floats, Sparse, map_array
from engine.core.threads import blocks

# Features whose values are held at once, for a block of rows.
_STRIP = 4_096
_ARRAYS = ("weights", "bias", "threshold", "top_k")


@dataclass(frozen=True, eq=False)
class Autoencoder(Coder):
    """With z = row · weights + bias, a feature is z where z passes its threshold and is in the `top_k`."""

    kind = "autoencoder"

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

    def _encode(self, rows: Floats) -> Sparse:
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
        if self.top_k:
            order = np.lexsort((-value, row))
            kept = order[np.arange(len(row)) - np.searchsorted(row[order], row[order]) < self.top_k]
            value, row, base = value[kept], row[kept], base[kept]
        return sparse.csr_array((value, (row, base)), shape=(len(rows), self.bases))

    def _with_atoms(self, atoms: Floats, sample: Floats, nonzeros: float) -> Self:
        """Each atom reads its own direction, in standard deviations of the sample."""
        spread = np.concatenate([(sample @ atoms[strip].T).std(axis=0) for strip in blocks(len(atoms), _STRIP)])
        weights = atoms / np.where(spread > 0, spread, 1)[:, None]
        bias, zeros = -weights @ sample.mean(axis=0), np.zeros(len(atoms), np.float32)
        if self.top_k and len(atoms) == self.bases:
            return replace(self, dictionary=atoms, weights=weights, bias=bias, threshold=zeros)
        level = np.quantile(sample @ weights[:_STRIP].T + bias[:_STRIP], 1 - nonzeros / len(atoms))
        return replace(self, dictionary=atoms, weights=weights, bias=bias, threshold=zeros + max(level, 0), top_k=0)
