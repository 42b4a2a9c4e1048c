"""Atoms from a user's file: a bare matrix, or the decoder of an autoencoder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.coding.settings import MAX_BASES
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.files.array_files import check_numbers, holds_floats
from engine.files.tensor_files import Tensor, read_tensors
from engine.models.tap import HUB_PREFIX

# What the names of a decoder and its bias end with, and whether the layout is PyTorch's: an atom in each column.
_DECODERS = {"W_dec": False, "w_dec": False, "decoder.weight": True, "dec.weight": True}
_BIASES = ("b_dec", "decoder.bias", "dec.bias", "pre_bias", "bias")
_ADVICE = "To label an autoencoder's own features, give it as --autoencoder."


@dataclass(frozen=True)
class Loaded:
    dictionary: Floats
    # What an autoencoder's decoder adds to every reconstruction.
    bias: Floats | None
    notes: list[str]


@dataclass(frozen=True)
class Decoder:
    name: str
    atoms: Floats
    bias_name: str | None


def load_dictionary(path: str | Path, dimensions: int, progress: Progress) -> Loaded:
    """Read float32 atoms, bases × dimensions, from any file of tensors."""
    if str(path).startswith(HUB_PREFIX) or (path := Path(path).expanduser()).is_dir():
        raise InputError("Not a dictionary", f"{path} holds several files. Give the one with the atoms. {_ADVICE}")
    progress.stage("Reading the dictionary")
    tensors = read_tensors(Path(path)).tensors
    decoder = read_decoder(tensors, dimensions)
    if not decoder.name:
        is_square = len(decoder.atoms) == dimensions
        return Loaded(decoder.atoms, None, ["The dictionary is square, so each row was taken as an atom."] * is_square)
    notes = [f"The atoms are the tensor {decoder.name}, and these codes are not an autoencoder's own. {_ADVICE}"]
    if not (bias := decoder.bias_name):
        return Loaded(decoder.atoms, None, notes)
    notes.append(f"The decoder's bias, {bias}, was subtracted from the vectors in place of their mean.")
    return Loaded(decoder.atoms, weights_of(tensors[bias], "The dictionary's bias"), notes)


def read_decoder(tensors: dict[str, Tensor], dimensions: int | None = None, most: int = MAX_BASES) -> Decoder:
    """The atoms lie along the axis that has the vectors' `dimensions`, or else as the tensor's name implies."""
    name, prefix, in_columns = _find_decoder(tensors)
    check_numbers(tensors[name], name or "The dictionary")
    rows, columns = shape = tensors[name].shape
    if dimensions is not None and dimensions not in shape:
        message = f"The dictionary is {rows:,} × {columns:,}, but the vectors have {dimensions:,} dimensions."
        raise InputError("Dimensions disagree", f"{message} Choose the vectors that it was made for.")
    if dimensions is not None and rows != columns:
        in_columns = rows == dimensions
    if not 0 < (bases := shape[in_columns]) <= most:
        message = f"The dictionary has {bases:,} atoms, and 1 to {most:,} are allowed."
        raise InputError("Bases out of range", f"{message} Save the atoms that you need by themselves.")
    if name and not holds_floats(tensors[name]):
        message = f"{name} holds {tensors[name].dtype}. Use a version that is not quantised."
        raise InputError("Quantised decoder", message)
    values = tensors[name][...]
    atoms = weights_of(values.T if in_columns else values, name or "The dictionary", "atom")
    biases = (prefix + ending for ending in _BIASES if prefix + ending in tensors)
    return Decoder(name, atoms, next((bias for bias in biases if tensors[bias].shape == atoms.shape[1:]), None))


def weights_of(tensor: Tensor, name: str, row_noun: str = "row") -> Floats:
    """Finite float32 values in memory, in C order."""
    with np.errstate(over="ignore"):
        values: Floats = np.require(tensor[...], np.float32, ["C", "W", "E"])
    if not (is_finite := np.isfinite(values)).all():
        place = f"{name}'s {row_noun} {is_finite.all(axis=1).argmin()}" if values.ndim == 2 else name
        raise InputError("NaN or infinity", f"{place} holds a value that is not a finite 32-bit number.")
    return values


def _find_decoder(tensors: dict[str, Tensor]) -> tuple[str, str, bool]:
    """The decoder's name, the prefix that it shares with its bias, and whether it is laid out as a linear layer."""
    matrices = [name for name, tensor in tensors.items() if len(tensor.shape) == 2 or not name]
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
