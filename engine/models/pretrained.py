"""A Hugging Face model and its tokenizer, loaded without ever running code that came with them."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

from engine.core.errors import InputError, NotFoundError, UserError
from engine.core.progress import Progress
from engine.models.hub import FileFinder, HubFiles, files_in
from engine.models.tap import HUB_PREFIX

_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")
_OLD_TOKENIZER = ("vocab.txt", "vocab.json", "spiece.model", "sentencepiece.bpe.model", "tokenizer.model", "spm.model")
_POOLINGS = {"pooling_mode_cls_token": "cls", "pooling_mode_lasttoken": "lasttoken"}


@dataclass(frozen=True)
class Pretrained:
    # With the hub's commit, so that the same weights are found again.
    name: str
    find: FileFinder
    network: Any
    tokenizer: Any

    def sentence_pooling(self) -> str:
        """How a sentence encoder says that its pieces are joined: mean, cls or lasttoken."""
        config: dict[str, Any] = {}
        with suppress(UserError):  # Most models have no such file, and offline the hub cannot say so.
            config = json.loads(path.read_bytes()) if (path := self.find("1_Pooling/config.json")) else {}
        return str(next((mode for key, mode in _POOLINGS.items() if config.get(key)), config.get("pooling_mode")))


def load_pretrained(model: str, with_head: bool, progress: Progress) -> Pretrained:
    """On the GPU if there is one. `with_head` keeps a language model's output layer."""
    hub = HubFiles(model.removeprefix(HUB_PREFIX), progress) if model.startswith(HUB_PREFIX) else None
    if not hub and not Path(model).is_dir():
        raise NotFoundError("No such model", f"There is no folder at {model}. Give one, or {HUB_PREFIX}ORG/MODEL.")
    find = hub or files_in(Path(model))
    folder = _gather(model, find)
    progress.stage("Loading the model")
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    kind: Any = transformers.AutoModelForCausalLM if with_head else transformers.AutoModel
    safely: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safely)
        dtype = "auto" if device.type == "cuda" else torch.float32
        network, report = kind.from_pretrained(folder, dtype=dtype, output_loading_info=True, **safely)
    except MemoryError:
        raise
    except Exception as error:  # Each architecture and file format fails in its own way.
        if "trust_remote_code" in str(error):
            message = f"{model} needs code of its own, which is never run. Import its activations with “contexts”."
            raise InputError("Model needs remote code", message) from error
        raise InputError("Cannot load the model", f"{model}: {str(error).strip().splitlines()[0]}") from error
    # transformers fills missing weights with noise. No hidden state passes through a pooler or a decoder.
    unused = ("pooler.", "decoder.") if network.config.is_encoder_decoder else ("pooler.",)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
        raise InputError("Incomplete model", f"{model} has no weights for {missing[0]}. Check its config.json.")
    if not tokenizer.is_fast:
        message = f"The tokenizer of {model} cannot say where its pieces lie. Import activations with “contexts”."
        raise InputError("Unsupported tokenizer", message)
    name = f"{HUB_PREFIX}{hub.model}@{hub.revision}" if hub else model
    return Pretrained(name, find, network.to(device).eval(), tokenizer)


def _gather(model: str, find: FileFinder) -> Path:
    """The folder that holds all the files needed. A model that was used before needs no network."""

    def require(what: str, *names: str) -> Path:
        if not (path := find(*names)):
            raise InputError("Not a text model", f"{model} has no {what}, such as {names[0]}.")
        return path

    config = require("configuration", "config.json")
    optional = ["tokenizer_config.json"]
    if require("tokenizer", "tokenizer.json", *_OLD_TOKENIZER).name == "vocab.json":
        optional.append("merges.txt")
    for name in optional:
        with suppress(UserError):
            find(name)
    if (weights := require("weights", *_WEIGHTS)).suffix == ".json":
        for shard in sorted(set(json.loads(weights.read_bytes())["weight_map"].values())):
            require("part of its weights", shard)
    return config.parent
