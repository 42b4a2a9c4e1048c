"""Finding a checkpoint's files, on disk or on the Hugging Face hub."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from engine.core.errors import InputError, NotFoundError, UserError
from engine.core.progress import Progress
from engine.models.tap import HUB_PREFIX

CONFIG = "cfg.json"
WEIGHTS = ("sae_weights.safetensors", "sae.safetensors", "params.npz", "sae_weights.pt", "sae.pt")
_ENDINGS = (".safetensors", ".npz", ".pt", ".pth", ".bin", ".ckpt", ".pkl")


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
