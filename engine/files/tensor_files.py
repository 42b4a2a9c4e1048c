"""The named arrays in a user's .npy, .npz, safetensors or PyTorch file. No code in a file is ever run."""

import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError, UserError
from engine.core.progress import Progress
from engine.files.array_files import check_archive, map_npy
from engine.files.signatures import NUMPY, OLD_PYTORCH, SAFETENSORS, signed_format
from engine.files.source import is_pytorch_zip, open_source, zip_members

_FLOATS = {"F64": "float64", "F32": "float32", "F16": "float16", "BF16": "bfloat16"}
# A value takes at least a byte, though two tensors may share theirs.
_MOST_VALUES_A_BYTE = 2
# The widest autoencoder allowed, on the widest model in use, in float32.
_MAX_BYTES_IN_MEMORY = 20 << 30


class Tensor(Protocol):
    """An array that may still be on disk. A slice reads some rows, and `[...]` reads all."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def __getitem__(self, rows: Any, /) -> NDArray[Any]: ...


@dataclass(frozen=True)
class TensorFile:
    # A lone array is named "". What a PyTorch file nests is named like `encoder.weight` or `[3]`.
    tensors: dict[str, Tensor]
    # The configuration that a PyTorch file may hold beside them.
    config: dict[str, Any] = field(default_factory=dict)


def read_tensors(path: Path, scratch: Path | None = None) -> TensorFile:
    """The contents decide the format. Arrays too large for memory need `scratch`, a folder to unpack them in."""
    members = zip_members(path)
    is_pytorch = is_pytorch_zip(members)
    # A zip of one array may just be a packed .npy file.
    is_npz = len(members) > (path.suffix != ".npz") and all(member.endswith(".npy") for member in members)
    try:
        size = check_archive(path) if is_pytorch or is_npz else path.stat().st_size if path.is_file() else 0
        if size > _MAX_BYTES_IN_MEMORY and not scratch:
            raise InputError("File too large", f"{path.name} holds over {_MAX_BYTES_IN_MEMORY >> 30} GB.")
        if is_pytorch:
            return _pytorch(path, size)
        if is_npz:
            return TensorFile({name[:-4]: read_tensors(path / name, scratch).tensors[""] for name in members})
        with open_source(path, Progress()) as source:
            start = source.stream.peek()
            if (found := signed_format(start)) == NUMPY:
                return TensorFile({"": map_npy(source, scratch)})
            if found == OLD_PYTORCH and not source.is_packed:
                return _pytorch(path, size)
            if found == SAFETENSORS and not source.is_packed:
                return _safetensors(path)
    except (UserError, MemoryError, PermissionError):
        raise
    except Exception as error:  # Each of the three libraries reports damage in several ways of its own.
        message = f"{path.name} cannot be read, and may be damaged ({error}). Copy or download it again."
        raise InputError("Damaged file", message) from error
    found = found or ("in no format that is known" if b"\0" in start else "text")
    is_packed = found in (SAFETENSORS, OLD_PYTORCH)
    advice = "Unpack it first." if is_packed else "Save the array with numpy.save, safetensors or torch.save."
    raise InputError("Not an array file", f"{source.name} is {found}. {advice}")


class _Safetensor:
    def __init__(self, file: Any, name: str) -> None:
        self._file, self._name, self._part = file, name, file.get_slice(name)
        self.shape = tuple(self._part.get_shape())
        if (kind := self._part.get_dtype()).startswith("F") and kind not in _FLOATS:
            raise InputError("Quantised tensor", f"{name} has the type {kind}. Use a version that is not quantised.")
        self.dtype = np.dtype(_FLOATS[kind]) if kind in _FLOATS else self[...].dtype

    def __getitem__(self, rows: Any) -> Any:
        return self._file.get_tensor(self._name) if rows is ... else self._part[rows]


def _safetensors(path: Path) -> TensorFile:
    import ml_dtypes  # noqa: F401  Teaches NumPy bfloat16.
    from safetensors import safe_open

    file: Any = safe_open(path, framework="numpy")
    return TensorFile({name: _Safetensor(file, name) for name in file.keys()})  # noqa: SIM118


def _pytorch(path: Path, size: int) -> TensorFile:
    if not find_spec("torch"):
        advice = "Install it with: pip install 'sparsekb-tui[models]'. Or save the tensors as safetensors or .npy."
        raise UserError("This needs the extra “models”", f"{path.name} can be read only by PyTorch. {advice}")
    from pickle import UnpicklingError

    import torch

    # PyTorch would map a member as it lies, even if somebody has compressed it.
    can_map = zipfile.is_zipfile(path) and size <= path.stat().st_size
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True, mmap=can_map)
    except UnpicklingError as error:
        message = f"{path.name} holds more than tensors, and opening it could run any code, or it is damaged."
        advice = "If you trust it, load it with the library that wrote it and save it as safetensors."
        raise InputError("Unsafe file", f"{message} {advice}") from error
    top = saved if isinstance(saved, Mapping) else {}
    named = {name: each for name, each in _leaves("", top.get("state_dict", saved)) if isinstance(each, torch.Tensor)}
    # An expanded tensor repeats one stored value along an axis, and takes its full size only when it is copied.
    if (count := sum(each.numel() for each in named.values())) > _MOST_VALUES_A_BYTE * size:
        message = f"{path.name} declares {count:,} values and stores far fewer. Check that it is the right file."
        raise InputError("Repeated values", message)
    return TensorFile({name: _as_array(each.detach()) for name, each in named.items()}, {**top.get("cfg", {})})


def _leaves(name: str, value: Any, depth: int = 2) -> Iterator[tuple[str, Any]]:
    if depth and isinstance(value, Mapping):
        for key, each in value.items():
            yield from _leaves(f"{name}.{key}" if name else str(key), each, depth - 1)
    elif depth and isinstance(value, list | tuple):
        for place, each in enumerate(value):
            yield from _leaves(f"{name}[{place}]", each, depth - 1)
    else:
        yield name, value


def _as_array(tensor: Any) -> Any:
    import ml_dtypes
    import torch

    if tensor.is_floating_point() and tensor.element_size() == 1:
        tensor = tensor.float()
    is_bfloat16 = tensor.dtype == torch.bfloat16
    array = tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16) if is_bfloat16 else tensor.numpy()
    array.flags.writeable = False  # It is mapped from the file, so whoever keeps it must copy it.
    return array
