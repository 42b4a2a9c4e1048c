"""What the configurations of SAELens, sparsify and Gemma Scope mean."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engine.coding.autoencoders.catalogue import INSTALL, PREFIX, has_catalogue
from engine.coding.autoencoders.files import CONFIG, CheckpointFiles
from engine.core.errors import InputError
from engine.models.aliases import hub_name
from engine.models.hook_names import hook_point
from engine.models.tap import HUB_PREFIX

KINDS = {
    "standard": "ReLU",
    "topk": "TopK",
    "batchtopk": "BatchTopK",
    "matryoshka_batchtopk": "BatchTopK",
    "jumprelu": "JumpReLU",
    "gated": "gated",
}
_NORMALISATIONS = ("none", "expected_average_only_in", "constant_norm_rescale", "layer_norm")
# The key under which SAELens keeps what TransformerLens did to the model's weights, and what it did unless told.
_PROCESSING = "model_from_pretrained_kwargs"
_USUAL_PROCESSING = dict.fromkeys(("center_writing_weights", "fold_ln", "fold_value_biases"), True)
# The files of the one release for this model leave out their normalising, which only the catalogue has.
_CORRECTED = "hf:mistralai/Mistral-7B-v0.1"
_GEMMA_HOOKS = {
    "res": "hook_resid_post",
    "mlp": "hook_mlp_out",
    "att": "attn.hook_z",
    "transcoders": "ln2.hook_normalized",
}
_GEMMA_WIDTHS = {"2b": 2_304, "9b": 3_584, "27b": 4_608}


@dataclass(frozen=True, kw_only=True)
class Description:
    library: str
    kind: str
    is_transcoder: bool = False
    # Where the configuration states them.
    bases: int | None = None
    dimensions: int | None = None

    top_k: int = 0
    subtracts_bias: bool = True
    # Whether features are measured as if every decoder row had length 1.
    unit_decoder: bool = False
    normalisation: str = "none"
    # What the rows were multiplied by in training.
    scale: float = 1
    # TransformerLens can take from each row its own mean, and from attention's values their bias.
    centres_rows: bool = False
    lacks_value_bias: bool = False

    # Where the rows come from, as far as that is recorded.
    model: str | None = None
    hook: str | None = None
    # Where a transcoder's decoder writes, if that is one known place.
    output_hook: str | None = None
    head: int | None = None
    window: int | None = None
    start_token: bool = True
    # Whether training left out more of each window than its start token.
    skips_positions: bool = False


def describe(files: CheckpointFiles, config: dict[str, Any]) -> Description:
    """Of files that are read without SAELens, and so without what its catalogue adds to them."""
    try:
        if not config:
            return _gemma_scope(files.folder.as_posix())
        is_saelens = {"architecture", "hook_name", "hook_point", "d_sae"} & config.keys()
        return _sparsify(files, config) if "k" in config and not is_saelens else _saelens_folder(files, config)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        message = f"{CONFIG} is not one that SAELens or sparsify would write ({type(error).__name__}: {error})."
        raise InputError("Unknown configuration", message) from error


def unsupported(kind: str) -> InputError:
    return InputError(
        "Unsupported autoencoder",
        f"This one is {kind}. Only ReLU, TopK, BatchTopK, JumpReLU and gated encoders are read. "
        "Encode with its own library, and give the result to “codes import”.",
    )


def _untold(fact: str, line: str) -> InputError:
    advice = f"If SAELens lists it, give it as {PREFIX}RELEASE/ID"
    advice += "." if has_catalogue() else f", which needs the extra “saelens”. {INSTALL}"
    return InputError("Incomplete configuration", f"Its files do not say {fact}. {advice} Otherwise, put {line}.")


def _saelens_folder(files: CheckpointFiles, config: dict[str, Any]) -> Description:
    found = describe_saelens(config)
    # Before SAELens recorded its processing, it let TransformerLens do the usual. That is known to centre GPT-2.
    is_early = "hook_point" in config or config.get("sae_lens_training_version") or found.model == _CORRECTED
    if is_early and not {_PROCESSING, "metadata"} & config.keys() and found.normalisation != "layer_norm":
        if "gpt2" in str(config.get("model_name")):
            found = describe_saelens({**config, _PROCESSING: _USUAL_PROCESSING})
        elif found.model and found.model.startswith(HUB_PREFIX):
            line = f'"{_PROCESSING}": {{"center_writing_weights": true}}, or false, in {CONFIG}'
            raise _untold("whether rows were centred or normalised in training", f"{line}, and check its normalising")
    if found.normalisation != "expected_average_only_in":
        return found
    scale = config.get("norm_scaling_factor") or files.training_config.get("scaling_factor")
    if not scale or found.is_transcoder:
        line = f'the factor in {CONFIG} as "norm_scaling_factor", or 1 if the weights hold it already'
        raise _untold("what the rows were multiplied by in training", line)
    if not 0 < float(scale) < math.inf:
        raise ValueError(f"norm_scaling_factor is {scale!s:.20}")
    return replace(found, scale=float(scale))


def describe_saelens(config: dict[str, Any]) -> Description:
    # Before 6.0 everything stood at the top, and the kind could be given as an activation function.
    config = {**config.get("metadata", {}), **config}
    stated = config.get("architecture", "standard")
    architecture = re.sub(r"_?(skip_)?transcoder$", "", stated) or "standard"
    activation = config.get("activation_fn_str", config.get("activation_fn")) or "relu"
    options = config.get("activation_fn_kwargs") or {}
    if options.get("signed"):
        raise unsupported("of the kind “signed TopK”")
    if architecture == "standard" and activation != "relu":
        architecture = activation
    if architecture not in KINDS:
        raise unsupported(f"of the kind “{architecture}”")
    normalisation = config.get("normalize_activations") or "none"
    normalisation = "expected_average_only_in" if normalisation is True else normalisation
    if normalisation not in _NORMALISATIONS:
        raise unsupported(f"{KINDS[architecture]} with {normalisation} not folded into its weights")
    hook, processing = config.get("hook_name") or config.get("hook_point"), config.get(_PROCESSING) or {}
    point = hook_point(hook or "")
    if point and point[1:] == ("mlp", "in") and processing.get("fold_ln"):  # The norm's weights went into the MLP.
        hook = f"blocks.{point.block}.ln2.hook_normalized"
    first, *others = config.get("seqpos_slice") or [None]
    return Description(
        library="SAELens",
        kind=KINDS[architecture],
        is_transcoder=stated.endswith("transcoder"),
        bases=_stated(config, "d_sae"),
        dimensions=_count("d_in", config["d_in"]),
        top_k=_count("k", options.get("k") or config["k"]) if architecture == "topk" else 0,
        subtracts_bias=bool(config.get("apply_b_dec_to_input", True)),
        unit_decoder=bool(config.get("rescale_acts_by_decoder_norm")),
        normalisation=normalisation,
        centres_rows=bool(processing.get("center_writing_weights") and point and point.part in ("", "embed")),
        lacks_value_bias=bool(processing.get("fold_value_biases") and point and point[1:] == ("attn.o", "in")),
        model=model_named(config.get("model_name")),
        hook=hook,
        output_hook=config.get("hook_name_out"),
        head=config.get("hook_head_index", config.get("hook_point_head_index")),
        window=_stated(config, "context_size"),
        start_token=config.get("prepend_bos") is not False,
        skips_positions=(first or 0) > 1 or any(others),
    )


def _sparsify(files: CheckpointFiles, config: dict[str, Any]) -> Description:
    if not config.get("transcode") and (config.get("skip_connection") or files.training_config.get("transcode")):
        raise unsupported("a transcoder whose configuration does not say that it is one")
    if config.get("signed") or config.get("activation", "topk") != "topk":
        raise unsupported(f"of the kind “{'signed TopK' if config.get('signed') else config['activation']}”")
    dimensions, module = _count("d_in", config["d_in"]), files.folder.name
    known = Description(
        library="sparsify",
        kind="TopK",
        is_transcoder=bool(config.get("transcode")),
        bases=_stated(config, "num_latents") or dimensions * (_stated(config, "expansion_factor") or 0) or None,
        dimensions=dimensions,
        top_k=_count("k", config["k"]),
        model=model_named(files.training_config.get("model")),
        window=_stated(files.training_config, "ctx_len"),
    )
    # The folder is named after the module, unless somebody has renamed it.
    if not re.fullmatch(r"\w+(\.\w+)+|embed_\w+|wte", module):
        return known
    return (
        replace(known, hook=f"{module}.input", output_hook=module)
        if known.is_transcoder
        else replace(known, hook=module)
    )


def _gemma_scope(folder: str) -> Description:
    """Its files hold weights alone, and the path says the rest."""
    known = Description(library="Gemma Scope", kind="JumpReLU", subtracts_bias=False, window=1_024)
    known = replace(known, is_transcoder="transcoders" in folder)
    if width := re.search(r"width_(\d+)([km])", folder):  # Its 65k is 65,536.
        known = replace(known, bases=2 ** round(math.log2(max(1, int(width[1])) * (1e3 if width[2] == "k" else 1e6))))
    is_embedding = re.search(r"(^|/)embedding/width_", folder)
    if not (release := re.search(rf"gemma-scope-(2b|9b|27b)-(pt|it)-({'|'.join(_GEMMA_HOOKS)})", folder)):
        if is_embedding:
            raise _untold("which model it is for", "it back in a folder with its release's name")
        return known
    known = replace(known, model=model_named(f"gemma-2-{release[1]}{'-it' if release[2] == 'it' else ''}"))
    if is_embedding:  # It was trained on the token table, which the model multiplies by √dimensions.
        return replace(known, hook="hook_embed", scale=_GEMMA_WIDTHS[release[1]] ** -0.5)
    if not (layer := re.search(r"layer_(\d+)", folder)):
        return known
    output = f"blocks.{layer[1]}.hook_mlp_out" if known.is_transcoder else None
    return replace(known, hook=f"blocks.{layer[1]}.{_GEMMA_HOOKS[release[3]]}", output_hook=output)


def _count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not 1 <= float(value) < 2**31 or not float(value).is_integer():
        raise ValueError(f"{name} is {value!s:.20}, where a count is needed")
    return int(float(value))


def _stated(config: dict[str, Any], key: str) -> int | None:
    return _count(key, config[key]) if config.get(key) else None


def model_named(name: str | None) -> str | None:
    if not name or (Path(name).is_absolute() and Path(name).is_dir()):
        return name or None
    return HUB_PREFIX + hub_name(name)
