"""The names of places inside a network, which libraries spell in several ways. Nothing here needs PyTorch."""

import re
from typing import NamedTuple

# The parts that TransformerLens names, in a block and outside one. The empty name is the block itself.
_ATTENTION = ("attn", "attn.q", "attn.k", "attn.v", "attn.o")
_MLP = ("mlp", "mlp.in", "mlp.gate", "mlp.out")
_NORMS = ("ln1", "ln2", "ln1_post", "ln2_post", "ln_final")
_OUTSIDE = ("embed", "ln_final")
# Its older names, in the terms of its version 4.
_OLDER = {
    "hook_embed": "embed.hook_out",
    "hook_resid_pre": "hook_in",
    "hook_attn_in": "hook_in",
    "hook_resid_post": "hook_out",
    "hook_resid_mid": "hook_mlp_in",
    "ln2.hook_in": "hook_mlp_in",
    "ln2.hook_out": "mlp.hook_in",
    "hook_z": "attn.o.hook_in",
    "attn.hook_z": "attn.o.hook_in",
    "attn.hook_q": "attn.q.hook_out",
    "attn.hook_k": "attn.k.hook_out",
    "attn.hook_v": "attn.v.hook_out",
    "mlp.hook_pre_linear": "mlp.in.hook_out",
    "mlp.hook_post": "mlp.out.hook_in",
}
# Which module these lie at depends on the architecture.
_OF_BLOCK = ("mlp_in", "attn_out", "mlp_out")
# Modules that are the same place in every architecture that has them.
_MODULES = {
    "": "hook_out",
    "input": "hook_in",
    "mlp": "mlp.hook_out",
    "mlp.input": "mlp.hook_in",
    "mlp.down_proj.input": "mlp.out.hook_in",
    "self_attn.o_proj.input": "attn.o.hook_in",
    "pre_feedforward_layernorm": "mlp.hook_in",
    "post_feedforward_layernorm": "hook_mlp_out",
}
_IN_BLOCK = re.compile(r"(?:(?:model|transformer|gpt_neox|language_model|backbone)\.)*(?:h|layers|blocks)\.(\d+)\b\.?")


class Point(NamedTuple):
    """TransformerLens writes it as blocks.BLOCK.PART.hook_SIDE."""

    block: int | None
    part: str
    side: str


def hook_point(name: str) -> Point | None:
    """Nothing unless it is one of TransformerLens's names, for a place that has a vector for each piece."""
    found = re.match(r"blocks\.(\d+)\.", name)
    block, rest = (int(found[1]), name[found.end() :]) if found else (None, name)
    part, _, side = f".{_OLDER.get(rest, rest)}".rpartition(".hook_")
    if (part := part[1:]) in _NORMS:
        sides: tuple[str, ...] = ("in", "out", "normalized")
    elif part in (*_ATTENTION, *_MLP):
        sides = ("in", "out", *["pre"] * (part == "mlp"))
    else:
        sides = {"": ("in", "out", *_OF_BLOCK), "embed": ("out",)}.get(part, ())
    is_known = "hook_" in rest and side in sides and (block is None) == (part in _OUTSIDE)
    return Point(block, part, side) if is_known else None


def is_known_hook(name: str) -> bool:
    """Whether some model could have it. Any name without “hook_” may be a module's, which only the model can say."""
    return hook_point(name) is not None or ("hook_" not in name and re.fullmatch(r"\w+(\.\w+)*", name) is not None)


def canonical_hook(name: str) -> str:
    """Names with one canonical form are one place. Others may still be, in some architectures."""
    if not (point := _point_of_any(name)):
        return name.removesuffix(".output")
    if point.block and point[1:] == ("", "in"):
        point = Point(point.block - 1, "", "out")
    start = "" if point.block is None else f"blocks.{point.block}"
    return ".".join(filter(None, (start, point.part, f"hook_{point.side}")))


def stream_layer(name: str) -> int | None:
    """Its place in `hidden_states`, if it lies between blocks. The last of those comes after a final norm, though."""
    point = _point_of_any(name)
    if point and point.block is not None and not point.part and point.side in ("in", "out"):
        return point.block + (point.side == "out")
    return None


def _point_of_any(name: str) -> Point | None:
    module = name.removesuffix(".output")
    if (found := _IN_BLOCK.match(module)) and (point := _MODULES.get(module[found.end() :])):
        name = f"blocks.{found[1]}.{point}"
    return hook_point(name)
