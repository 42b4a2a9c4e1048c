"""An autoencoder that encodes on a GPU. Importing this loads PyTorch."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from scipy import sparse

from engine.coding.autoencoders.autoencoder import Autoencoder
from engine.core.arrays import Floats, Sparse
from engine.core.threads import blocks

# So many features' values, over all rows, are held at once.
_VALUES = 1 << 27


@dataclass(frozen=True, eq=False)
class OnDevice(Autoencoder):
    """Only the active features come back from the device."""

    device: str = field(kw_only=True)

    @cached_property
    def _tensors(self) -> list[torch.Tensor]:
        arrays = self.weights, self.bias, self.threshold
        return [torch.from_numpy(np.array(each, np.float32)).to(self.device) for each in arrays]

    def encode_blocks(self, rows: Floats) -> Iterator[Sparse]:
        return (self._encode(self.transform.apply(rows[block])) for block in blocks(len(rows), _VALUES // self.bases))

    def _encode(self, rows: Floats) -> Sparse:
        weights, bias, threshold = self._tensors
        values = torch.nn.functional.linear(torch.tensor(rows, device=self.device), weights, bias)
        is_active = values > threshold
        if self.top_k:
            is_active &= torch.zeros_like(is_active).scatter_(1, values.topk(self.top_k, sorted=False).indices, True)
        row, base = is_active.nonzero(as_tuple=True)
        value, *places = (each.cpu().numpy() for each in (values[row, base], row.int(), base.int()))
        return sparse.csr_array((value, tuple(places)), shape=values.shape)
