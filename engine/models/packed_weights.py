"""Quicker products on a processor. PyTorch's usual ones rearrange the weights at every call, and are slow on AMD's."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

# The packed weights are a second copy.
MOST_WEIGHTS = 1e9
_USUAL_ROWS = 64


def pack_weights(whole: nn.Module) -> None:
    """Give its linear layers oneDNN's own layout of their weights. The results differ by rounding alone."""
    weights = list(whole.parameters())
    is_plain = all(each.device.type == "cpu" and each.dtype == torch.float32 for each in weights)
    if is_plain and hasattr(torch.ops.mkldnn, "_linear_pointwise") and sum(map(Tensor.numel, weights)) <= MOST_WEIGHTS:
        for module in whole.modules():
            if type(module) in (nn.Linear, Conv1D):
                module.forward = _Packed(module)
            elif type(module) is NewGELUActivation:  # GPT-2's is this function, written out in eight steps.
                module.forward = partial(nn.functional.gelu, approximate="tanh")  # type: ignore[method-assign]


class _Packed:
    """Holds the weights and not the module, which would then stay in memory after its last use."""

    def __init__(self, module: Any) -> None:
        self._weight, self._bias = module.weight.T if isinstance(module, Conv1D) else module.weight, module.bias
        self._packed: Tensor | None = None

    def __call__(self, rows: Tensor) -> Tensor:
        if rows.requires_grad or torch.is_autocast_enabled("cpu"):
            return nn.functional.linear(rows, self._weight, self._bias)
        if self._packed is None:
            self._packed = torch.ops.mkldnn._reorder_linear_weight(self._weight, _USUAL_ROWS)
        products: Tensor = torch.ops.mkldnn._linear_pointwise(rows, self._packed, self._bias, "none", [], "")
        return products
