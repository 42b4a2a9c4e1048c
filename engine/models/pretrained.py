"""A Hugging Face model and its tokenizer, loaded without ever running code that came with them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from engine.core.errors import InputError
from engine.core.memory import is_out_of_memory
from engine.models.model_files import ModelFiles

SAFELY: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}


def placement() -> tuple[torch.device, Any]:
    """The GPU if there is one, and the type that weights get there."""
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    return device, "auto" if device.type == "cuda" else torch.float32


def load_tokenizer(files: ModelFiles) -> Any:
    with loading(files):
        tokenizer = transformers.AutoTokenizer.from_pretrained(files.folder, **SAFELY)
    if not tokenizer.is_fast:
        message = f"The tokenizer of {files.name} cannot say where its pieces lie. Import activations with “contexts”."
        raise InputError("Unsupported tokenizer", message)
    return tokenizer


def load_network(files: ModelFiles, dtype: Any, with_head: bool = False) -> Any:
    """`with_head` keeps the output layer of a language model or a masked one."""
    kind: Any = _with_head(files) if with_head else transformers.AutoModel
    with loading(files):
        network, report = kind.from_pretrained(files.folder, dtype=dtype, output_loading_info=True, **SAFELY)
    # transformers fills missing weights with noise. No hidden state passes through a pooler or a decoder.
    unused = ("pooler.", "decoder.") if network.config.is_encoder_decoder else ("pooler.",)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
        if with_head and not missing[0].startswith(f"{network.base_model_prefix}."):
            raise _no_head(files)
        raise InputError("Incomplete model", f"{files.name} has no weights for {missing[0]}. Check its config.json.")
    return network


def _with_head(files: ModelFiles) -> Any:
    with loading(files):
        config = transformers.AutoConfig.from_pretrained(files.folder, **SAFELY)
    if config.is_encoder_decoder:
        raise _no_head(files)
    is_masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False)
    return transformers.AutoModelForMaskedLM if is_masked else transformers.AutoModelForCausalLM


def _no_head(files: ModelFiles) -> InputError:
    advice = "Build a run on a language model such as GPT-2, or on a masked one such as BERT."
    return InputError("No model to change", f"{files.name} has no layer that predicts tokens from these. {advice}")


def needs_own_code(files: ModelFiles) -> InputError:
    message = f"{files.name} needs code of its own, which is never run. Import its activations with “contexts”."
    return InputError("Model needs remote code", message)


@contextmanager
def loading(files: ModelFiles) -> Iterator[None]:
    """Keeps the libraries quiet, and explains their failures."""
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    except Exception as error:  # Each architecture and file format fails in its own way.
        if is_out_of_memory(error):
            raise MemoryError from error
        if "trust_remote_code" in str(error):
            raise needs_own_code(files) from error
        cause = str(error).strip().partition("\n")[0]
        raise InputError("Cannot load the model", f"{files.name}: {cause}") from error
