"""A Hugging Face model and its tokenizer, loaded without ever running code that came with them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psutil
import torch
import transformers

from engine.core.errors import InputError, SettingError
from engine.core.memory import is_out_of_memory
from engine.models.hardware import AUTOMATIC, EXACT, chosen_device, chosen_precision
from engine.models.model_files import ModelFiles

SAFELY: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
# Of a device's memory, the most that float32 weights may take.
WEIGHTS_SHARE = 0.75


def placement(files: ModelFiles, exact: bool = False) -> tuple[torch.device, torch.dtype]:
    """The chosen device and type of weights. Automatic is any GPU, and float32 unless that would not fit there."""
    device, precision = _device(), EXACT if exact else chosen_precision()
    if precision != AUTOMATIC:
        return device, getattr(torch, precision)
    config = _config(files)
    saved = config.dtype or config.get_text_config().dtype or torch.float32
    size = sum(path.stat().st_size for path in files.paths) * 4 / saved.itemsize
    if size <= WEIGHTS_SHARE * _memory(device):
        return device, torch.float32
    return device, torch.float16 if saved == torch.float16 else torch.bfloat16


def _device() -> torch.device:
    name, gpu = chosen_device(), torch.accelerator.current_accelerator(check_available=True)
    if name == AUTOMATIC:
        return gpu or torch.device("cpu")
    here = ["cpu", *(f"{gpu.type}:{number}" for number in range(torch.accelerator.device_count()))] if gpu else ["cpu"]
    if name not in here and f"{name}:0" not in here:
        raise SettingError("No such device", f"PyTorch finds no “{name}” here. Set “device” to {' or '.join(here)}.")
    return torch.device(name)


def _memory(device: torch.device) -> int:
    """All of it, in bytes, so that a model's precision does not depend on what else is running."""
    if device.type in ("cuda", "xpu"):
        return int(getattr(torch, device.type).get_device_properties(device).total_memory)
    return int(psutil.virtual_memory().total)


def load_tokenizer(files: ModelFiles) -> Any:
    with loading(files):
        tokenizer = transformers.AutoTokenizer.from_pretrained(files.folder, **SAFELY)
    if not tokenizer.is_fast:
        message = f"The tokenizer of {files.name} cannot say where its pieces lie. Import activations with “contexts”."
        raise InputError("Unsupported tokenizer", message)
    return tokenizer


def load_network(files: ModelFiles, dtype: Any, with_head: bool = False) -> Any:
    """`with_head` keeps the output layer of a language model or a masked one."""
    kind: Any = _with_head(files) if with_head else _without_head(files)
    with loading(files):
        network, report = kind.from_pretrained(files.folder, dtype=dtype, output_loading_info=True, **SAFELY)
    # transformers fills missing weights with noise. No hidden state passes through a pooler or a decoder.
    unused = ("pooler.", "decoder.") if network.config.is_encoder_decoder else ("pooler.",)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
        if with_head and not missing[0].startswith(f"{network.base_model_prefix}."):
            raise _no_head(files)
        raise InputError("Incomplete model", f"{files.name} has no weights for {missing[0]}. Check its config.json.")
    return network


def _config(files: ModelFiles) -> Any:
    with loading(files):
        return transformers.AutoConfig.from_pretrained(files.folder, **SAFELY)


def _without_head(files: ModelFiles) -> Any:
    """An encoder that was saved without its decoder, such as T5EncoderModel, has a class of its own."""
    saved_as = (name for name in _config(files).architectures or () if name.endswith("EncoderModel"))
    return getattr(transformers, next(saved_as, "AutoModel"), transformers.AutoModel)


def _with_head(files: ModelFiles) -> Any:
    config = _config(files)
    if config.is_encoder_decoder or _without_head(files) is not transformers.AutoModel:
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
