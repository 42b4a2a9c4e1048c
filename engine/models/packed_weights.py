"""Quicker products on a processor. PyTorch's usual ones rearrange the weights at every call, and are slow on AMD's."""

from functools import partial
from typing import Any, cast

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

# The packed weights are a second copy.
MOST_WEIGHTS = 1e9
_USUAL_ROWS = 64
# GPT-2's activation function, which transformers writes out in eight steps.
_gelu = partial(nn.functional.gelu, approximate="tanh")


def pack_weights(whole: nn.Module) -> None:
    """Give its linear layers oneDNN's own layout of their weights. The results differ by rounding alone."""
    weights = list(whole.parameters())
    is_plain = all(each.device.type == "cpu" and each.dtype == torch.float32 for each in weights)
    if is_plain and hasattr(torch.ops.mkldnn, "_linear_pointwise") and sum(map(Tensor.numel, weights)) <= MOST_WEIGHTS:
        module: Any
        for module in reversed(list(whole.modules())):  # Children first.
            if type(module) in (nn.Linear, Conv1D):
                module.forward = _Packed(module)
            elif type(module) is NewGELUActivation:
                module.forward = _gelu  # type: ignore[method-assign]
            elif type(module).__name__ in ("GPT2MLP", "GPTNeoMLP") and module.act.forward is _gelu:
                module.act.forward = module.c_fc.forward.take_over_gelu(module.c_fc, module.act)


class _Packed:
    """Holds the weights and not the module, which would then stay in memory after its last use."""

    def __init__(self, module: Any) -> None:
        self._weight, self._bias = module.weight.T if isinstance(module, Conv1D) else module.weight, module.bias
        self._packed: Tensor | None = None
        # Where a GELU follows: the hooks that lie between this layer and it.
        self._between: tuple[Any, ...] = ()

    def take_over_gelu(self, linear: nn.Module, activation: nn.Module) -> Any:
        """Gives what is left for the activation to do. oneDNN's GELU is five times as fast, within a product."""
        self._between = linear._forward_hooks, activation._forward_pre_hooks
        return lambda rows: rows if self._applies_gelu else _gelu(rows)

    @property
    def _applies_gelu(self) -> bool:
        return bool(self._between) and not any(self._between)

    def __call__(self, rows: Tensor) -> Tensor:
        if rows.requires_grad:
            products = nn.functional.linear(rows, self._weight, self._bias)
            return _gelu(products) if self._applies_gelu else products
        kind = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else torch.float32
        if (packed := self._packed) is None or packed.dtype != kind:
            self._packed = packed = torch.ops.mkldnn._reorder_linear_weight(self._weight.to(kind), _USUAL_ROWS)
        after: tuple[str, list[float], str] = ("gelu", [], "tanh") if self._applies_gelu else ("none", [], "")
        return cast(Tensor, torch.ops.mkldnn._linear_pointwise(rows.to(kind), packed, self._bias, *after))
