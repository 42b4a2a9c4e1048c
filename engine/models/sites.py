"""Places inside a network where hidden states can be read or replaced."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from engine.core.errors import SettingError

_HOOK_POINT = re.compile(r"blocks\.(\d+)\.hook_(\w+)")
# The child of a block that each of TransformerLens's points lies at: the first of these that the block has.
# Gemma 2 normalises what its parts add to the residual stream, and its points come after that.
_CHILDREN = {
    "resid_pre": ("",),
    "resid_post": ("",),
    "resid_mid": ("ln_2", "pre_feedforward_layernorm", "post_attention_layernorm"),
    "mlp_out": ("post_feedforward_layernorm", "mlp"),
    "attn_out": ("attn", "self_attn", "attention"),
}


@dataclass(frozen=True)
class Site:
    """The input or the output of a module."""

    module: nn.Module
    is_input: bool = False

    def watch(self, visit: Callable[[Tensor], Tensor]) -> RemovableHandle:
        """Pass the states through `visit` whenever the network reaches this place."""

        def on_input(_: nn.Module, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
            if arguments:
                return (visit(arguments[0]), *arguments[1:]), named
            return arguments, {**named, "hidden_states": visit(named["hidden_states"])}

        def on_output(_: nn.Module, __: Any, output: Any) -> Any:
            if isinstance(output, Tensor):
                return visit(output)
            if isinstance(output, tuple | list):
                return (visit(output[0]), *output[1:])
            output[next(iter(output))] = visit(output[0])
            return output

        if self.is_input:
            return self.module.register_forward_pre_hook(on_input, with_kwargs=True)
        return self.module.register_forward_hook(on_output)


def layer_sites(body: nn.Module, depth: int) -> list[Site]:
    """Where each of `hidden_states` usually is, or nothing for a network whose layers are not a plain list."""
    blocks = blocks_of(body, depth)
    return [*(Site(block, is_input=True) for block in blocks), Site(body)] if blocks else []


def named_site(body: Any, depth: int, name: str) -> Site:
    """A TransformerLens hook point, or the output of the module with this name."""
    if name == "hook_embed":
        return Site(body.get_input_embeddings())
    blocks = blocks_of(body, depth)
    if (point := _HOOK_POINT.fullmatch(name)) and int(point[1]) < len(blocks):
        modules, children = dict(blocks[int(point[1])].named_modules()), _CHILDREN.get(point[2], ())
        if point[2] == "attn_out" and "post_feedforward_layernorm" in modules:
            children = ("post_attention_layernorm",)
        for child in filter(modules.__contains__, children):
            return Site(modules[child], is_input=point[2] in ("resid_pre", "resid_mid"))
    modules = dict(body.named_modules())
    # A name may start from the model with its head, as in transformer.h.3.
    for module in filter(modules.__contains__, (name, name.removeprefix(f"{body.base_model_prefix}."))):
        return Site(modules[module])
    example = next((f"“{key}”" for key, each in modules.items() if blocks and each is blocks[0]), "“embeddings”")
    points = f"blocks.N.hook_ with N below {depth} and one of {', '.join(_CHILDREN)}"
    raise SettingError("No such hook", f"The model has no “{name}”. Name a module, such as {example}, or {points}.")


def blocks_of(body: nn.Module, depth: int) -> list[nn.Module]:
    return next((list(each) for each in body.modules() if isinstance(each, nn.ModuleList) and len(each) == depth), [])
