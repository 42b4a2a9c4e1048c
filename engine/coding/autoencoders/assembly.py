"""From a checkpoint's tensors to a coder."""

from dataclasses import replace

import numpy as np

from engine.coding.autoencoders.autoencoder import Autoencoder
from engine.coding.autoencoders.formats import Description, unsupported
from engine.coding.autoencoders.transcoder import Transcoder
from engine.coding.dictionary_file import read_decoder, weights_of
from engine.coding.settings import MAX_FEATURES
from engine.coding.transform import Transform
from engine.core.arrays import Floats, row_lengths
from engine.core.errors import InputError
from engine.files.array_files import holds_floats
from engine.files.tensor_files import Tensor
from engine.vectors.batches import check_dimensions


def assemble(tensors: dict[str, Tensor], description: Description) -> Autoencoder:
    """The tensors are used up."""
    with np.errstate(over="ignore", invalid="ignore"):
        coder = _assemble(tensors, description)
    # An infinite threshold only keeps its feature from firing.
    if np.isnan(coder.threshold).any() or not all(
        np.isfinite(each).all() for each in (coder.weights, coder.bias, coder.dictionary)
    ):
        raise InputError("NaN or infinity", "The autoencoder's weights overflow once its own scales are applied.")
    return coder


def _assemble(tensors: dict[str, Tensor], description: Description) -> Autoencoder:
    def take(*names: str, shape: tuple[int, ...]) -> Floats:
        name = next((name for name in names if name in tensors), None)
        if name is None:
            message = f"A {description.kind} autoencoder needs {names[0]}, and the file has no such tensor."
            raise InputError("Not an autoencoder", message)
        if tensors[name].shape != shape:
            message = f"{name} has the shape {tensors[name].shape}, where {shape} is needed."
            raise InputError("Tensors disagree", message)
        if len(shape) == 2 and not holds_floats(tensors[name]):
            raise InputError("Quantised encoder", f"{name} holds integers. Use a version that is not quantised.")
        return weights_of(tensors.pop(name), name)

    found = read_decoder(tensors, most=MAX_FEATURES)
    decoder, (bases, outputs) = found.atoms, found.atoms.shape
    dimensions = description.dimensions or outputs if description.is_transcoder else outputs
    check_dimensions(dimensions)
    if description.top_k > bases:
        message = f"The configuration's k is {description.top_k:,}, but the autoencoder has only {bases:,} features."
        raise InputError("Tensors disagree", f"{message} Check that the two files belong together.")
    if "encoder.weight" in tensors:
        weights = take("encoder.weight", shape=(bases, dimensions))
    else:
        weights = np.ascontiguousarray(take("W_enc", "w_enc", shape=(dimensions, bases)).T)
    offset = take(found.bias_name or "b_dec", shape=(outputs,))
    threshold: Floats = np.zeros(bases, np.float32)
    bias = take(*(["b_mag"] if description.kind == "gated" else ["b_enc", "encoder.bias"]), shape=(bases,))

    if description.kind == "gated":
        # The gate shares the magnitude's weights, so it opens exactly when the magnitude passes a threshold.
        gain = np.exp(take("r_mag", shape=(bases,)))
        weights *= gain[:, None]
        threshold = bias - gain * take("b_gate", shape=(bases,))
    elif "log_threshold" in tensors:
        threshold = np.exp(take("log_threshold", shape=(bases,)))
    elif description.kind == "BatchTopK":
        threshold += take("topk_threshold", shape=())
    elif description.kind == "JumpReLU":
        threshold = take("threshold", shape=(bases,))
    if description.unit_decoder:
        lengths = row_lengths(decoder).astype(np.float32)
        weights *= lengths[:, None]
        bias *= lengths
        decoder /= np.where(lengths > 0, lengths, 1)[:, None]
    if tensors.keys() & {"finetuning_scaling_factor", "scaling_factor"}:
        decoder *= take("finetuning_scaling_factor", "scaling_factor", shape=(bases,))[:, None]
    if description.scale != 1:
        weights *= description.scale
        decoder /= description.scale
        offset /= description.scale

    rescaling = description.normalisation if description.normalisation != "expected_average_only_in" else "none"
    transform = Transform(centres_rows=rescaling == "layer_norm", rescaling=rescaling)
    encoder = weights, bias, np.maximum(threshold, 0), description.top_k
    if description.is_transcoder:
        skip = np.ascontiguousarray(take("W_skip", shape=(outputs, dimensions)).T) if "W_skip" in tensors else None
        return Transcoder(decoder, transform, *encoder, offset, skip, description.output_hook)
    if "W_skip" in tensors:
        raise unsupported("a transcoder whose configuration does not say that it is one")
    if not description.subtracts_bias:
        # The transform always subtracts it, so that codes × decoder rebuilds the transformed row.
        bias += np.einsum("bd,d", weights, offset, dtype=np.float64)
    return Autoencoder(decoder, replace(transform, mean=offset), *encoder)
