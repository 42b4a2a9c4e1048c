"""Finding a checkpoint's files, on disk or on the Hugging Face hub, and reading them."""

import json
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError, NotFoundError, UserError
from engine.core.progress import Progress
from engine.files.array_files import check_archive
from engine.models.tap import HUB_PREFIX

CONFIG = "cfg.json"
WEIGHTS = ("sae_weights.safetensors", "sae.safetensors", "params.npz", "sae_weights.pt", "sae.pt")
_PICKLES = (".pt", ".pth", ".bin", ".ckpt", ".pkl")
_ENDINGS = (".safetensors", ".npz", *_PICKLES)
# Twice the widest autoencoder allowed, on the widest model in use, in float32.
_MAX_BYTES = 20 << 30
# A value takes at least a byte, though an encoder and a decoder may share theirs.
_MOST_VALUES_A_BYTE = 2


@dataclass(frozen=True)
class CheckpointFiles:
    weights: Path
    # The folder as the user knows it. Some libraries record the layer in its name alone.
    folder: PurePath
    config: dict[str, Any]
    # What sparsify writes one folder up, which names the model.
    training_config: dict[str, Any]


def locate(source: str, progress: Progress) -> CheckpointFiles:
    """From a folder, one of its files, or hf:ORG/REPO[@REVISION]/FOLDER."""
    from engine.models.hub import FileFinder, HubFiles, files_in  # Slow to load, and every build loads this file.

    find: FileFinder
    if source.startswith(HUB_PREFIX):
        parts = source.removeprefix(HUB_PREFIX).strip("/").split("/")
        find, root, place = HubFiles("/".join(parts[:2]), progress), PurePath(*parts[:2]), PurePosixPath(*parts[2:])
        is_file = place.name == CONFIG or place.suffix in _ENDINGS
    else:
        path = Path(source).absolute()
        if not path.exists():
            raise NotFoundError("No such autoencoder", f"There is nothing at {source}.")
        root, place, is_file = Path(path.anchor), PurePosixPath(*path.parts[1:]), not path.is_dir()
        find = files_in(Path(root))
    folder = place.parent if is_file else place
    names = [place.name] if is_file and place.name != CONFIG else WEIGHTS
    if not (weights := find(*(str(folder / name) for name in names))):
        inner = [] if source.startswith(HUB_PREFIX) else _folders_within(Path(root, folder))
        advice = (
            f"Choose one of its folders: {', '.join(inner[:6])}." if inner else "Give one autoencoder's own folder."
        )
        raise NotFoundError("No autoencoder there", f"{source} holds no {', '.join(names[:3])}. {advice}")
    config = {} if weights.name == "params.npz" else _read_json(find(str(folder / CONFIG)))
    training_config = {}
    if "expansion_factor" in config:
        with suppress(UserError):  # It is optional, and offline the hub cannot say that there is none.
            training_config = _read_json(find(str(folder.parent / "config.json")))
    return CheckpointFiles(weights, root / folder, config, training_config)


def _folders_within(folder: Path) -> list[str]:
    found = (path for depth in ("*", "*/*", "*/*/*") for name in WEIGHTS for path in folder.glob(f"{depth}/{name}"))
    return sorted(str(path.parent.relative_to(folder)) for path in found)


def _read_json(path: Path | None) -> dict[str, Any]:
    try:
        return {**json.loads(path.read_bytes())} if path else {}
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError("Damaged configuration", f"{path} is not a JSON object ({error}).") from error


def read_tensors(path: Path) -> tuple[dict[str, Floats], dict[str, Any]]:
    """The tensors as float32, and any configuration that a PyTorch file holds beside them."""
    tensors: dict[str, Floats] = {}
    config: dict[str, Any] = {}
    try:
        size = _unpacked_size(path)
        if path.suffix in _PICKLES:
            named, config = _unpickled(path, size)
        else:
            named = _npz_arrays(path) if path.suffix == ".npz" else _safetensors(path)
        for name, values in named:
            if values.ndim == 2 and values.dtype.kind in "iu":
                raise InputError(
                    "Quantised autoencoder", f"{name} holds integers. Use a version that is not quantised."
                )
            with np.errstate(over="ignore"):
                tensors[name] = np.asarray(values, np.float32)
            if not np.isfinite(tensors[name]).all():
                raise InputError("NaN or infinity", f"The autoencoder's {name} holds a value that is not finite.")
    except (UserError, MemoryError, PermissionError):
        raise
    except Exception as error:  # Each of the three libraries reports damage in several ways of its own.
        message = f"{path.name} is damaged, or is not safetensors, .npz or a PyTorch file ({error})."
        raise InputError("Cannot read the autoencoder", message) from error
    return tensors, config


def _unpacked_size(path: Path) -> int:
    size = path.stat().st_size
    if path.suffix in (".npz", *_PICKLES) and zipfile.is_zipfile(path):
        check_archive(path)
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > _MAX_BYTES:
        raise InputError("File too large", f"{path.name} holds over {_MAX_BYTES >> 30} GB.")
    return size


def _safetensors(path: Path) -> Any:
    import ml_dtypes  # noqa: F401  Teaches NumPy bfloat16.
    from safetensors import safe_open

    with safe_open(path, framework="numpy") as file:
        for name in file.keys():  # noqa: SIM118
            yield name, file.get_tensor(name)


def _npz_arrays(path: Path) -> Any:
    with np.load(path) as file:
        yield from file.items()


def _unpickled(path: Path, size: int) -> tuple[Any, dict[str, Any]]:
    if not find_spec("torch"):
        advice = "Install it with: pip install 'sparsekb-tui[models]'."
        raise UserError("This needs the extra “models”", f"{path.name} can be read only by PyTorch. {advice}")
    from pickle import UnpicklingError

    import torch

    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
    except UnpicklingError as error:
        message = f"{path.name} holds more than tensors, and opening it could run any code, or it is damaged."
        advice = "If you trust it, load it with the library that wrote it and save it as safetensors."
        raise InputError("Unsafe file", f"{message} {advice}") from error
    state = saved.get("state_dict", saved)
    named = [(name, each.detach()) for name, each in state.items() if isinstance(each, torch.Tensor)]
    # An expanded tensor repeats one stored value along an axis, and takes its full size only when it is copied.
    if (count := sum(each.numel() for _, each in named)) > _MOST_VALUES_A_BYTE * size:
        message = f"{path.name} declares {count:,} values and stores far fewer, so they are not trained weights."
        raise InputError("Not an autoencoder", f"{message} Check that it is the right file.")
    arrays = ((name, (each.float() if each.is_floating_point() else each).numpy()) for name, each in named)
    return arrays, {**saved.get("cfg", {})}
