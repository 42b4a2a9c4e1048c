"""A dictionary from a user's file."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from engine.coding.settings import MAX_BASES
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.files.source import open_source, zip_members
from engine.models.tap import HUB_PREFIX
from engine.vectors.numpy_format import map_matrix

# What the names of a decoder and its bias end with, and whether the layout is PyTorch's: an atom in each column.
_DECODERS = {"W_dec": False, "w_dec": False, "decoder.weight": True, "dec.weight": True}
_BIASES = ("b_dec", "decoder.bias", "dec.bias", "pre_bias", "bias")
_ADVICE = "To label an autoencoder's own features, give it as --autoencoder."
_FLOAT_TYPES = ("F64", "F32", "F16", "BF16")


@dataclass(frozen=True)
class Loaded:
    dictionary: Floats
    # What an autoencoder's decoder adds to every reconstruction.
    bias: Floats | None
    notes: list[str]


def load_dictionary(path: str | Path, dimensions: int, progress: Progress) -> Loaded:
    """Read float32 atoms, bases × dimensions, from a .npy or safetensors file."""
    if str(path).startswith(HUB_PREFIX) or Path(path).is_dir() or len(zip_members(path)) > 1:
        raise InputError("Not a dictionary", f"{path} holds several files. Save the atoms alone, as .npy. {_ADVICE}")
    with open_source(path, progress) as source, TemporaryDirectory() as scratch:
        start = source.stream.peek()
        if start.startswith(b"\x93NUMPY"):
            matrix = map_matrix(source)
            atoms = _oriented(matrix, _has_atoms_in_columns(matrix.shape, dimensions, False))
            notes = ["The dictionary is square, so each row was taken as an atom."] if len(atoms) == dimensions else []
            return Loaded(atoms, None, notes)
        if start[8:9] == b"{":
            return _load_decoder(source.unpacked_in(Path(scratch)), dimensions)
    raise InputError(
        "Not a dictionary",
        f"{source.name} is neither .npy nor safetensors. Save the matrix with numpy.save or safetensors; "
        f"PyTorch's own files are pickles, and are not read here. {_ADVICE}",
    )


def _load_decoder(path: Path, dimensions: int) -> Loaded:
    import ml_dtypes  # noqa: F401  Teaches NumPy bfloat16.
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, framework="numpy") as tensors:
            shapes = {name: tuple(tensors.get_slice(name).get_shape()) for name in tensors.keys()}  # noqa: SIM118
            name, prefix, is_linear_layer = _find_decoder(shapes)
            in_columns = _has_atoms_in_columns(shapes[name], dimensions, is_linear_layer)
            atoms = _oriented(_tensor(tensors, name), in_columns)
            notes = [f"The atoms are the tensor {name}, and these codes are not an autoencoder's own. {_ADVICE}"]
            for bias in (prefix + ending for ending in _BIASES):
                if shapes.get(bias) == (dimensions,):
                    notes.append(f"The decoder's bias, {bias}, was subtracted from the vectors in place of their mean.")
                    return Loaded(atoms, _finite(_tensor(tensors, bias), "bias"), notes)
            return Loaded(atoms, None, notes)
    except SafetensorError as error:
        raise InputError("Damaged file", f"{path.name} cannot be read ({error}). Copy or download it again.") from error


def _find_decoder(shapes: dict[str, tuple[int, ...]]) -> tuple[str, str, bool]:
    """The decoder's name, the prefix that it shares with its bias, and whether it is laid out as a linear layer."""
    matrices = [name for name, shape in shapes.items() if len(shape) == 2]
    found = [
        (name, name.removesuffix(ending), is_linear_layer)
        for name in matrices
        for ending, is_linear_layer in _DECODERS.items()
        if f".{name}".endswith(f".{ending}")
    ]
    if len(found) == 1:
        return found[0]
    if len(matrices) == 1:
        return matrices[0], "", False
    listed = ", ".join([name for name, _, _ in found][:8] or matrices[:8]) or "no matrix"
    advice = "Save the one decoder by itself, as .npy or as a tensor named W_dec."
    raise InputError("Several decoders" if found else "No decoder", f"The file holds {listed}. {advice}")


def _tensor(tensors: Any, name: str) -> Any:
    if (kind := tensors.get_slice(name).get_dtype()) not in _FLOAT_TYPES:
        raise InputError("Quantised decoder", f"{name} has the type {kind}. Use a version that is not quantised.")
    return tensors.get_tensor(name)


def _has_atoms_in_columns(shape: tuple[int, ...], dimensions: int, if_square: bool) -> bool:
    """Tell the orientation from the shape alone, so that a file which cannot be used is never read."""
    if dimensions not in shape:
        raise InputError(
            "Dimensions disagree",
            f"The dictionary is {shape[0]:,} × {shape[1]:,}, but the vectors have {dimensions:,} dimensions. "
            "Choose the vectors that it was made for.",
        )
    in_columns = if_square if shape[0] == shape[1] else shape[0] == dimensions
    if not 0 < (bases := shape[in_columns]) <= MAX_BASES:
        message = f"The dictionary has {bases:,} atoms, and 1 to {MAX_BASES:,} are allowed."
        raise InputError("Bases out of range", f"{message} Save the atoms that you need by themselves.")
    return in_columns


def _oriented(matrix: Floats, in_columns: bool) -> Floats:
    return _finite(matrix.T if in_columns else matrix, "atom")


def _finite(values: Floats, noun: str) -> Floats:
    with np.errstate(over="ignore"):
        values = np.array(values, np.float32, order="C")
    if not (is_finite := np.isfinite(values).all(axis=-1)).all():
        which = f"{noun} {is_finite.argmin()}" if values.ndim == 2 else noun
        message = f"The dictionary's {which} holds a value that is not a finite 32-bit number. Correct the file."
        raise InputError("NaN or infinity", message)
    return values
