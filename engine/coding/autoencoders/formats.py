"""What the configurations of SAELens, sparsify and Gemma Scope mean."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engine.coding.autoencoders.files import CONFIG, CheckpointFiles
from engine.core.errors import InputError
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
# TransformerLens's short names for models, and the hub's.
_MODEL_NAMES = {
    r"gpt2(-small)?": "openai-community/gpt2",
    r"(gpt2-(medium|large|xl))": r"openai-community/\1",
    r"distill?-?gpt2": "distilbert/distilgpt2",
    r"((pythia|gpt-neo)-.*)": r"EleutherAI/\1",
    r"(gemma-.*)": r"google/\1",
    r"qwen(3-.*)b": r"Qwen/Qwen\1B",
    r"mistral-7b": "mistralai/Mistral-7B-v0.1",
}
_GEMMA_HOOKS = {"res": "hook_resid_post", "mlp": "hook_mlp_out", "att": "attn.hook_z"}


@dataclass(frozen=True, kw_only=True)
class Description:
    library: str
    kind: str
    top_k: int = 0
    subtracts_bias: bool = True
    # Whether features are measured as if every decoder row had length 1.
    unit_decoder: bool = False
    normalisation: str = "none"
    # Whether each row loses its own mean, as TransformerLens can arrange. None where the configuration is silent.
    centres_rows: bool | None = False
    # The GPT-2 autoencoders of SAELens's first releases were trained so.
    is_early: bool = False

    # Where the rows come from, as far as that is recorded.
    model: str | None = None
    hook: str | None = None
    # Where a transcoder's decoder writes. None where the decoder rebuilds what the encoder read.
    output_hook: str | None = None
    window: int | None = None
    start_token: bool = True


def describe(files: CheckpointFiles, config: dict[str, Any]) -> Description:
    try:
        if not config and files.weights.suffix == ".npz":
            return _gemma_scope(files.folder.as_posix())
        if not config:
            message = f"There is no {CONFIG} beside {files.weights.name}, and weights alone do not say how to encode."
            raise InputError("No configuration", f"{message} Put it there, or use “dictionary” for the decoder alone.")
        is_saelens = {"architecture", "hook_name", "hook_point", "d_sae"} & config.keys()
        return _sparsify(files, config) if "k" in config and not is_saelens else _saelens(config)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        message = f"{CONFIG} is not one that SAELens or sparsify would write ({type(error).__name__}: {error})."
        raise InputError("Unknown configuration", message) from error


def unsupported(kind: str) -> InputError:
    return InputError(
        "Unsupported autoencoder",
        f"This one is of the kind “{kind}”, and only ReLU, TopK, BatchTopK, JumpReLU and gated ones are read. "
        "Encode with its own library, and give the result to “codes import”.",
    )


def _saelens(config: dict[str, Any]) -> Description:
    if "d_in" not in config:
        raise KeyError("d_in")
    # Before 6.0 everything stood at the top, and the kind could be given as an activation function.
    config = {**config.get("metadata", {}), **config}
    architecture = config.get("architecture", "standard")
    activation = config.get("activation_fn_str", config.get("activation_fn")) or "relu"
    options = config.get("activation_fn_kwargs") or {}
    if options.get("signed"):
        raise unsupported("signed TopK")
    if architecture == "standard" and activation != "relu":
        architecture = activation
    if architecture not in KINDS:
        raise unsupported(architecture)
    normalisation = config.get("normalize_activations") or "none"
    normalisation = "expected_average_only_in" if normalisation is True else normalisation
    if normalisation not in _NORMALISATIONS:
        raise unsupported(f"{KINDS[architecture]} with {normalisation} not folded into its weights")
    hook = config.get("hook_name") or config.get("hook_point")
    centres = (config.get("model_from_pretrained_kwargs") or {}).get("center_writing_weights")
    return Description(
        library="SAELens",
        kind=KINDS[architecture],
        top_k=_count("k", options.get("k") or config["k"]) if architecture == "topk" else 0,
        subtracts_bias=bool(config.get("apply_b_dec_to_input", True)),
        unit_decoder=bool(config.get("rescale_acts_by_decoder_norm")),
        normalisation=normalisation,
        centres_rows=centres if re.search(r"hook_(resid_\w+|mlp_out|attn_out|embed)$", hook or "") else False,
        is_early="hook_point" in config and "gpt2" in str(config.get("model_name")),
        model=_model(config.get("model_name")),
        hook=hook,
        window=_window(config, "context_size"),
        start_token=config.get("prepend_bos") is not False,
    )


def _sparsify(files: CheckpointFiles, config: dict[str, Any]) -> Description:
    if config.get("transcode") or config.get("skip_connection") or files.training_config.get("transcode"):
        raise unsupported("transcoder")
    if config.get("signed") or config.get("activation", "topk") != "topk":
        raise unsupported("signed TopK" if config.get("signed") else config["activation"])
    model, window = _model(files.training_config.get("model")), _window(files.training_config, "ctx_len")
    known = Description(library="sparsify", kind="TopK", top_k=_count("k", config["k"]), model=model, window=window)
    # The folder is named after the module, unless somebody has renamed it.
    is_module = re.fullmatch(r"\w+(\.\w+)+|embed_\w+|wte", files.folder.name)
    return replace(known, hook=files.folder.name) if is_module else known


def _gemma_scope(folder: str) -> Description:
    known = Description(library="Gemma Scope", kind="JumpReLU", subtracts_bias=False, window=1_024)
    release = re.search(r"gemma-scope-(\d+b)-(pt|it)-(res|mlp|att)", folder)
    if release:
        known = replace(known, model=_model(f"gemma-2-{release[1]}{'-it' if release[2] == 'it' else ''}"))
    if re.search(r"(^|/)embedding/width_", folder):
        return replace(known, hook="hook_embed")
    layer = re.search(r"layer_(\d+)", folder)
    return replace(known, hook=f"blocks.{layer[1]}.{_GEMMA_HOOKS[release[3]]}") if release and layer else known


def _count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not 1 <= float(value) < 2**31 or not float(value).is_integer():
        raise ValueError(f"{name} is {value!s:.20}, where a count is needed")
    return int(float(value))


def _window(config: dict[str, Any], key: str) -> int | None:
    return _count(key, config[key]) if config.get(key) else None


def _model(name: str | None) -> str | None:
    if not name or (Path(name).is_absolute() and Path(name).is_dir()):
        return name or None
    known = (found.expand(full) for short, full in _MODEL_NAMES.items() if (found := re.fullmatch(short, name)))
    return HUB_PREFIX + next(known, name)
