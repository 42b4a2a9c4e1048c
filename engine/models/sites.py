"""Places inside a network where hidden states can be read or replaced."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from engine.core.errors import SettingError
from engine.models.hook_names import Point, hook_point

# What architectures call each of TransformerLens's parts, within the part above it. The first that is there counts.
_NAMES = {
    "ln1": ("ln_1", "input_layernorm", "norm_1", "ln_attn"),
    "ln2": ("ln_2", "pre_feedforward_layernorm", "post_attention_layernorm", "norm_2", "ln_mlp"),
    "ln1_post": ("post_self_attn_layernorm",),
    "ln2_post": ("post_feedforward_layernorm", "post_mlp_layernorm"),
    "attn": ("attn.attention", "attn", "self_attn", "attention", "self_attention", "linear_attn"),
    "attn.q": ("q_proj", "self.query"),
    "attn.k": ("k_proj", "self.key"),
    "attn.v": ("v_proj", "self.value"),
    "attn.o": ("o_proj", "c_proj", "out_proj", "dense", "output.dense"),
    "mlp": ("mlp", "ffn", "feed_forward", "block_sparse_moe"),
    "mlp.gate": ("gate_proj",),
    "mlp.in": ("up_proj", "c_fc", "dense_h_to_4h", "fc_in", "fc1"),
    "mlp.out": ("down_proj", "c_proj", "dense_4h_to_h", "fc_out", "fc2"),
    "ln_final": ("ln_f", "norm", "final_layer_norm", "final_layernorm", "norm_f"),
}
# Where a norm follows the MLP, as in Gemma 2, Llama's name for the norm before it means the norm after attention.
_SANDWICH_NAMES = _NAMES | {"ln1_post": ("post_attention_layernorm",), "ln2": ("pre_feedforward_layernorm",)}
_COMMON = "hook_resid_pre, hook_resid_post, hook_attn_out, hook_mlp_out, attn.hook_z, mlp.hook_in or mlp.hook_post"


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


class _Normalized(Site):
    """Inside a norm: after the states are scaled, and before its weights and bias."""

    def watch(self, visit: Callable[[Tensor], Tensor]) -> RemovableHandle:
        def on_output(norm: nn.Module, arguments: tuple[Tensor, ...], output: Tensor) -> Tensor:
            states = arguments[0].float()
            states = states - states.mean(-1, keepdim=True) if is_centred else states
            epsilon = getattr(norm, "eps", None) or getattr(norm, "variance_epsilon", 1e-5)
            states = states * torch.rsqrt(states.square().mean(-1, keepdim=True) + epsilon)
            return output + ((visit(states) - states) * gain.to(states)).to(output.dtype)

        is_centred, gain = self._behaviour
        return self.module.register_forward_hook(on_output)

    @cached_property
    def _behaviour(self) -> tuple[bool, Tensor]:
        """Whether it subtracts the mean, and its weights. Both by trial: Gemma, for one, stores its weights less 1."""
        weights = next(self.module.parameters(), None)
        shape = weights.shape if weights is not None else self.module.normalized_shape
        signs = torch.ones(shape, device=None if weights is None else weights.device)  # type: ignore[arg-type]
        signs[::2] = -1
        trial = 256 * torch.stack([signs, -signs, signs + 1])
        with torch.no_grad():
            plus, minus, shifted = self.module.forward(trial if weights is None else trial.to(weights)).float()
        return torch.allclose(plus, shifted, rtol=0.05, atol=1e-3), (plus - minus) / 2 * signs


def layer_sites(body: nn.Module, depth: int) -> list[list[Site]]:
    """Where `hidden_states` may lie, or nothing for a network whose layers are not a plain list.

    Most networks give what enters each block. Mamba gives what leaves it.
    """
    blocks = blocks_of(body, depth)
    return [[*(Site(block, is_input) for block in blocks), Site(body)] for is_input in (True, False) if blocks]


def named_site(body: Any, depth: int, name: str) -> Site:
    """A TransformerLens hook point, or a module's output, or its input if the name ends in .input."""
    blocks, modules = blocks_of(body, depth), dict(body.named_modules())
    if point := hook_point(name):
        if point.block is not None and point.block >= len(blocks):
            raise SettingError("No such hook", f"The model has no “{name}”, for it has {len(blocks)} separate blocks.")
        # Where attention and the MLP read the same states, as in Pythia, nothing lies between them.
        is_absent = name.endswith("resid_mid") and getattr(blocks[0], "use_parallel_residual", False)
        if not is_absent and (site := _site_at(point, _text_part(body), blocks)):
            return site
    # A name may start from the model with its head, as in transformer.h.3, and leave out the step to its text part.
    module = name.removesuffix(".input" if name.endswith(".input") else ".output")
    inner = module.removeprefix(f"{body.base_model_prefix}.")
    for known in (modules, dict(_text_part(body).named_modules())):
        for key in filter(known.__contains__, (name, name.removeprefix(f"{body.base_model_prefix}."), module, inner)):
            return Site(known[key], is_input=name.endswith(".input") and not key.endswith(".input"))
    example = next((f"“{key}”" for key, each in modules.items() if blocks and each is blocks[0]), "“embeddings”")
    advice = f"Name a module, such as {example}, or blocks.N. and a point that it has, such as {_COMMON}."
    raise SettingError("No such hook", f"The model has no “{name}”. {advice}")


def _site_at(point: Point, text_part: nn.Module, blocks: list[nn.Module]) -> Site | None:
    owner: Any = text_part if point.block is None else blocks[point.block]

    def first(*places: tuple[str, bool]) -> Site | None:
        found = ((_part(owner, part), is_input) for part, is_input in places)
        return next((Site(module, is_input) for module, is_input in found if module is not None), None)

    # Some parts, such as Bloom's, add the residual stream themselves. Their last projection does not.
    mlp = _part(owner, "mlp")
    mlp_out = "mlp.out" if mlp is not None and "residual" in signature(mlp.forward).parameters else "mlp"
    match point.part, point.side:
        case "embed", _:
            # Gemma scales its embeddings within their module. Bloom and Granite change theirs after it.
            is_changed = hasattr(owner, "word_embeddings_layernorm") or hasattr(owner, "embedding_multiplier")
            return Site(blocks[0], is_input=True) if is_changed else Site(owner.get_input_embeddings())
        case "", "attn_out" | "mlp_out" if getattr(owner, "residual_multiplier", 1) != 1:
            return None  # No module gives what Granite adds to the residual stream.
        case "", "mlp_in":
            return first(("ln2", True), *[("mlp", True)] * (_part(owner, "ln2_post") is not None))
        case "", "attn_out":
            return first(("ln1_post", False), ("attn.o", False))
        case "", "mlp_out":
            return first(("ln2_post", False), (mlp_out, False))
        case "mlp", "pre":
            return first(("mlp.gate", False), ("mlp.in", False))
        case part, "normalized":
            return None if (norm := _part(owner, part)) is None else _Normalized(norm)
    return first((point.part, point.side == "in"))


def _part(owner: nn.Module, part: str) -> nn.Module | None:
    if not part:
        return owner
    above = _part(owner, part.rpartition(".")[0])
    modules = {} if above is None else dict(above.named_modules())
    names = _SANDWICH_NAMES if hasattr(owner, "post_feedforward_layernorm") else _NAMES
    return next((modules[name] for name in names[part] if name in modules), None)


def blocks_of(body: nn.Module, depth: int) -> list[nn.Module]:
    lists = (each for each in _text_part(body).modules() if isinstance(each, nn.ModuleList))
    return next((list(each) for each in lists if len(each) == depth), [])


def _text_part(body: Any) -> Any:
    """The innermost whole model that holds the pieces' embeddings. A tower for images or sound lies outside it."""
    embeddings = body.get_input_embeddings()
    wholes = (each for each in body.modules() if hasattr(each, "get_input_embeddings"))
    return [each for each in wholes if embeddings in each.modules()][-1]
