"""The files that a model is loaded from, and whether they are still the same. Nothing here needs PyTorch."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from engine.core.errors import InputError, NotFoundError, UserError
from engine.core.progress import Progress
from engine.files.checksums import current_sha256
from engine.models.hub import FileFinder, HubFiles, files_in
from engine.models.tap import HUB_PREFIX, model_address

_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")
_OLD_TOKENIZER = ("vocab.txt", "vocab.json", "spiece.model", "sentencepiece.bpe.model", "tokenizer.model", "spm.model")
_MODULES, _POOLING = "modules.json", "1_Pooling/config.json"
_ENCODER_SETTINGS = ("config_sentence_transformers.json", "chat_template.jinja")
# Early encoders named the file with their length and lower-casing after their architecture.
_ARCHITECTURES = ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
_READING = [f"sentence_{each}_config.json" for each in _ARCHITECTURES]
_WEIGHTLESS_MODULES = ("Pooling", "Normalize", "Dropout")
# The libraries read these too, where a folder has them.
_ALSO_READ = ("special_tokens_map.json", "added_tokens.json", "adapter_config.json", "adapter_model.safetensors")
# Architectures have their own words for these.
_SIZES = {
    "depth": ("num_hidden_layers", "n_layer", "n_layers", "num_layers"),
    "width": ("hidden_size", "n_embd", "dim", "d_model"),
    "pieces": ("vocab_size",),
    "kind": ("model_type",),
}


@dataclass(frozen=True)
class ModelFiles:
    # With the hub's commit, so that the same weights are found again.
    name: str
    folder: Path
    find: FileFinder
    # Those that decide what the model gives.
    paths: tuple[Path, ...]

    @cached_property
    def sha256(self) -> str:
        """The model's identity, whatever it is called and wherever it lies, as of the first time of asking."""
        return hashlib.sha256("".join(map(current_sha256, self.paths)).encode()).hexdigest()

    def are_unchanged(self) -> bool:
        return (now := model_here(self.name)) is not None and now.sha256 == self.sha256

    @cached_property
    def sentence_pooling(self) -> str:
        """Which of a layer's states stand for a sentence: the first, the last or their mean."""
        config: dict[str, Any] = {}
        with suppress(UserError):  # Most models have no such file, and offline the hub cannot say so.
            config = _read_json(self.find(_POOLING)) or {}
        if config.get("pooling_mode_cls_token") or config.get("pooling_mode") == "cls":
            return "first"
        return "last" if config.get("pooling_mode_lasttoken") or config.get("pooling_mode") == "lasttoken" else "mean"

    def is_sentence_encoder(self) -> bool:
        """Whether it was saved by sentence-transformers."""
        return _optional(self.find, _MODULES) is not None

    def fetch_encoder(self) -> None:
        """Complete the folder for sentence-transformers."""
        _encoder_files(self.find)


def find_model(model: str, progress: Progress, may_download: bool = True) -> ModelFiles:
    """A model that was used before needs no network."""
    find = model_finder(model, progress, may_download)

    def require(what: str, *names: str) -> Path:
        if not (path := find(*names)):
            raise InputError("Not a text model", f"{model} has no {what}, such as {names[0]}.")
        return path

    config, tokenizer = require("configuration", "config.json"), require("tokenizer", "tokenizer.json", *_OLD_TOKENIZER)
    paths: list[Path | None] = [config, tokenizer]
    for name in ("tokenizer_config.json", *["merges.txt"] * (tokenizer.name == "vocab.json")):
        with suppress(UserError):
            paths.append(find(name))
    paths.append(weights := require("weights", *_WEIGHTS))
    if weights.suffix == ".json":
        shards = sorted(set(_read_json(weights)["weight_map"].values()))
        paths += [require("part of its weights", shard) for shard in shards]
    if isinstance(find, HubFiles):  # Its commit fixes the other files, of which the cache may hold any.
        model = lasting_name(model, find)
    else:
        paths += [*map(find, (*_ALSO_READ, _POOLING)), *_encoder_files(find)]
    return ModelFiles(model, config.parent, find, tuple(filter(None, paths)))


def model_here(model: str) -> ModelFiles | None:
    """The model, if this machine has all of it."""
    try:
        return find_model(model, Progress(), may_download=False)
    except UserError:
        return None


def architecture(model: str) -> dict[str, Any]:
    """Its depth, width, number of pieces and kind. Empty if its configuration cannot be had."""
    with suppress(UserError):
        if config := _read_json(model_finder(model, Progress(), may_download=True)("config.json")):
            config = {**config, **(config.get("text_config") or {})}
            return {size: next(filter(None, map(config.get, keys)), None) for size, keys in _SIZES.items()}
    return {}


def lasting_name(model: str, find: FileFinder) -> str:
    """With the hub's commit, which is known once a file has been found, or else the folder's absolute path."""
    return f"{HUB_PREFIX}{find.model}@{find.revision}" if isinstance(find, HubFiles) else str(Path(model).absolute())


def model_finder(model: str, progress: Progress, may_download: bool = True) -> FileFinder:
    if (address := model_address(model)).startswith(HUB_PREFIX):
        return HubFiles(address.removeprefix(HUB_PREFIX), progress, may_download)
    if not Path(model).is_dir():
        raise NotFoundError("No such model", f"There is no folder at {model}. Give one, or {HUB_PREFIX}ORG/MODEL.")
    return files_in(Path(model))


def _optional(find: FileFinder, name: str) -> Path | None:
    return find.optional(name) if isinstance(find, HubFiles) else find(name)


def _encoder_files(find: FileFinder) -> list[Path | None]:
    if not (listing := _optional(find, _MODULES)):
        return []
    paths = [listing, *(_optional(find, name) for name in _ENCODER_SETTINGS)]
    paths.append(next(filter(None, (_optional(find, name) for name in _READING)), None))
    try:
        modules = [(Path(each["path"]), each["type"].rpartition(".")[2]) for each in _read_json(listing)]
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError("Damaged model", f"{listing} does not list each module's “path” and “type”.") from error
    # The first module is the network itself. sentence-transformers refuses a path that leaves the folder.
    for folder, kind in modules[1:]:
        if not folder.is_absolute() and ".." not in folder.parts:
            paths.append(_optional(find, (folder / "config.json").as_posix()))
            if kind not in _WEIGHTLESS_MODULES:
                paths.append(find(*((folder / name).as_posix() for name in _WEIGHTS[::2])))
    return paths


def _read_json(path: Path | None) -> Any:
    try:
        return json.loads(path.read_bytes()) if path else None
    except ValueError as error:
        raise InputError("Damaged model", f"{path} is not JSON ({error}).") from error
