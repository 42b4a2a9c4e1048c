"""A user's activations: one array, or shards that follow one another, each perhaps a batch of padded sequences."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.core.arrays import Bools, Floats
from engine.core.errors import InputError, NotFoundError
from engine.core.text import listed
from engine.core.threads import blocks
from engine.files.array_files import check_numbers, holds_floats
from engine.files.checksums import joint_sha256, source_sha256
from engine.files.folders import files_within
from engine.files.source import zip_members
from engine.files.tensor_files import Tensor, read_tensors
from engine.vectors.batches import rows_per_batch

_ENDINGS = (".npy", ".npz", ".safetensors", ".pt", ".pth")
_MASK = "attention_mask"


@dataclass(frozen=True)
class Shard:
    """Rows × width, or batch × position × width."""

    name: str
    tensor: Tensor
    mask: Tensor | None = None

    def blocks(self) -> Iterator[Floats]:
        """Its rows, a few megabytes at a time."""
        count, *positions, width = self.tensor.shape
        for block in blocks(count if all(positions) else 0, max(1, rows_per_batch(width) // max([1, *positions]))):
            yield self.tensor[block].reshape(-1, width)

    def is_real(self) -> Bools:
        """False for padding: where a batch's attention mask says so or, without one, where its rows are zeros."""
        places = self.tensor.shape[:-1]
        if len(places) == 1 or not all(places):
            return np.ones(places, bool)
        if self.mask is not None and self.mask.shape == places:
            return np.asarray(self.mask[...], bool)
        return np.concatenate([(rows != 0).any(axis=1) for rows in self.blocks()]).reshape(places)


class Activations:
    """Shards are opened afresh for each pass, as there may be more than a process can hold open."""

    def __init__(self, path: Path, member: str | None, scratch: Path) -> None:
        self._path, self._member, self._scratch = path, member, scratch
        self.files = files_within(path, _ENDINGS)[0] if path.is_dir() else [path]
        self._opened = None if path.is_dir() else self._shards(path)
        layouts = [(shard.name, shard.tensor.shape, shard.tensor.dtype) for shard in self]
        self.shapes = [shape for _, shape, _ in layouts]
        self.width = self.shapes[0][-1]
        self.dtype = np.dtype(np.float16 if all(kind == np.float16 for *_, kind in layouts) else np.float32)
        for name, shape, _ in layouts:
            if shape[-1] != self.width:
                message = f"{name} has the shape {shape}, but the rows of {layouts[0][0]} are {self.width:,} wide."
                raise InputError("Shards disagree", f"{message} Keep only one layer's activations together.")

    def __iter__(self) -> Iterator[Shard]:
        for file in self.files:
            yield from self._opened or self._shards(file)

    def sha256(self) -> str | None:
        return joint_sha256(map(source_sha256, self.files)) if self._path.is_dir() else source_sha256(self._path)

    def _shards(self, file: Path) -> list[Shard]:
        member = self._member
        inside = [name for name in zip_members(file) if member in (name, Path(name).name)]
        tensors = read_tensors(file / inside[0] if len(inside) == 1 else file, self._scratch).tensors
        mask = tensors.pop(_MASK, None)
        names = _chosen(tensors, None if len(inside) == 1 else member, file.name)
        shards = [Shard(f"{name} of {file.name}" if name else file.name, tensors[name], mask) for name in names]
        for shard in shards:
            check_numbers(shard.tensor, shard.name, axes=(2, 3))
        return shards


def _chosen(tensors: dict[str, Tensor], member: str | None, file_name: str) -> list[str]:
    """The names of the one array of activations, or of each in a list of them."""
    if member in tensors:
        return [member]
    groups: dict[str, list[str]] = {}
    for name, tensor in tensors.items():
        if len(tensors) == 1 or (len(tensor.shape) > 1 and holds_floats(tensor)):
            groups.setdefault(name.partition("[")[0], []).append(name)
    if member in groups or (len(groups) == 1 and not member):
        return groups[member or next(iter(groups))]
    holds = f"{file_name} holds {listed([name or 'one unnamed array' for name in groups]) or 'no array of floats'}"
    if member:
        raise NotFoundError("No such member", f"{holds}, and not “{member}”.")
    raise InputError("Choose a member", f"{holds}. Name the activations as “member”.")
