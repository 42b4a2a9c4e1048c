"""Finding the files of a checkpoint that needs no library to be read, on disk or on the Hugging Face hub."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from engine.coding.autoencoders.catalogue import INSTALL, has_catalogue
from engine.core.errors import InputError, NotFoundError, UserError
from engine.core.progress import Progress
from engine.models.tap import HUB_PREFIX

CONFIG, GEMMA_WEIGHTS = "cfg.json", "params.npz"
WEIGHTS = ("sae_weights.safetensors", "sae.safetensors", GEMMA_WEIGHTS, "sae_weights.pt", "sae.pt")
_ENDINGS = (".safetensors", ".npz", ".pt", ".pth", ".bin", ".ckpt", ".pkl")


@dataclass(frozen=True)
class CheckpointFiles:
    fetch_weights: Callable[[], Path]
    # The folder as the user knows it. Some libraries record the layer in its name alone.
    folder: PurePath
    config: dict[str, Any]
    # What sparsify writes one folder up, which names the model, or the scale that SAELens writes during training.
    training_config: dict[str, Any]
    is_gemma_scope: bool


def hub_place(source: str) -> tuple[str, str]:
    """ORG/REPO[@REVISION], and the path within it."""
    parts = source.removeprefix(HUB_PREFIX).strip("/").split("/")
    return "/".join(parts[:2]), "/".join(parts[2:])


def locate(source: str, progress: Progress) -> CheckpointFiles:
    """From a folder, one of its files, or hf:ORG/REPO[@REVISION]/FOLDER. Only small files are fetched as yet."""
    from engine.coding.autoencoders.repository import Repository  # Slow to load, and every build loads this file.
    from engine.models.hub import FileFinder, files_in

    find: FileFinder
    if is_remote := source.startswith(HUB_PREFIX):
        repository, within = hub_place(source)
        find, root, place = Repository(repository, progress), PurePath(repository), PurePosixPath(within)
        is_file = place.name == CONFIG or place.suffix in _ENDINGS
        if place.suffix == ".pt":  # Some releases name their folders so.
            with suppress(UserError):
                is_file = not find(str(place / CONFIG))
    else:
        path = Path(source).absolute()
        if not path.exists():
            raise NotFoundError("No such autoencoder", f"There is nothing at {source}.")
        root, place, is_file = Path(path.anchor), PurePosixPath(*path.parts[1:]), not path.is_dir()
        find = files_in(Path(root))
    folder = place.parent if is_file else place
    names = [place.name] if is_file and place.name != CONFIG else list(WEIGHTS)
    is_gemma_scope = names == [GEMMA_WEIGHTS] or (is_remote and bool(re.search(r"gemma-scope-\d+b-", str(root))))
    config = {} if is_gemma_scope else _read_json(find(str(folder / CONFIG)))
    if is_remote and not config:  # No other weights could be read, so none are fetched.
        names = [name for name in names if name.endswith(".npz")]

    def fetch_weights() -> Path:
        if weights := find(*(str(folder / name) for name in names)):
            return weights
        if is_remote and not config:
            raise _not_plain(source)
        inner = [] if is_remote else _folders_within(Path(root, folder))
        advice = (
            f"Choose one of its folders: {', '.join(inner[:6])}." if inner else "Give one autoencoder's own folder."
        )
        raise NotFoundError("No autoencoder there", f"{source} holds no {', '.join(names[:3])}. {advice}")

    training_config = {}
    with suppress(UserError):  # These are optional, and offline the hub cannot say that there is none.
        if "expansion_factor" in config and "d_sae" not in config:
            training_config = _read_json(find(str(folder.parent / "config.json")))
        elif config.get("normalize_activations") == "expected_average_only_in":
            training_config = _read_json(find(str(folder / "activation_scaler.json")))
    return CheckpointFiles(fetch_weights, root / folder, config, training_config, is_gemma_scope)


def _not_plain(source: str) -> NotFoundError:
    cause = f"{source} is no folder with a {CONFIG} or a {GEMMA_WEIGHTS}"
    if has_catalogue():
        message = f"{cause}, nor does SAELens list it. “autoencoders WORDS” searches its releases."
    else:
        message = f"{cause}. Other layouts, and ids such as …/canonical, need the extra “saelens”. {INSTALL}"
    return NotFoundError("No autoencoder there", message)


def _folders_within(folder: Path) -> list[str]:
    found = (path for depth in ("*", "*/*", "*/*/*") for name in WEIGHTS for path in folder.glob(f"{depth}/{name}"))
    return sorted(str(path.parent.relative_to(folder)) for path in found)


def _read_json(path: Path | None) -> dict[str, Any]:
    try:
        return {**json.loads(path.read_bytes())} if path else {}
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError("Damaged configuration", f"{path} is not a JSON object ({error}).") from error
