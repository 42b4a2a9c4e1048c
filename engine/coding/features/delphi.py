"""delphi's cache, which has the activations of some features at every token of a text."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import sparse

from engine.coding.features.features import CHECKED, Features, FitCheck
from engine.coding.features.kept import MOST_TOKENS
from engine.coding.features.pieces import Pieces
from engine.coding.features.records import too_wide
from engine.coding.settings import MAX_BASES
from engine.core.arrays import Ints, Sparse
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.threads import blocks
from engine.files.tensor_files import Tensor, read_tensors

# A bound on time and memory. Of a larger cache, the first texts are read.
MOST_FIRINGS = 64_000_000
_BLOCK = 1 << 22


def read_cache(paths: Sequence[Path], pieces: Pieces, check: FitCheck, progress: Progress) -> Features:
    splits = [(path, _features(path), _tensors(path)) for path in paths]
    if (tokens := next((each["tokens"] for *_, each in splits if "tokens" in each), None)) is None:
        raise InputError("No tokens", f"{paths[0].name} has no “tokens”. Save the cache with save_tokens=True.")
    firings, (count, length) = sum(each["activations"].shape[0] for *_, each in splits), tokens.shape
    kept = max(1, min(count, MOST_TOKENS // max(length, 1), count * MOST_FIRINGS // max(firings, 1)))
    ids = tokens[:kept]
    if not 0 <= ids.min() <= ids.max() < pieces.count:
        message = f"The cache has token ids from {ids.min():,} to {ids.max():,}, and the model has {pieces.count:,}."
        raise InputError("Wrong model", f"{message} Give the model that the cache was made with.", blames="model")
    notes = check(ids[:CHECKED].tolist(), _model_name(paths[0]))
    notes += [f"Read the first {kept:,} of the cache's {count:,} texts."] if kept < count else []

    progress.stage("Reading the cache", firings)
    numbers = sorted({number for _, features, _ in splits for number in features})
    codes = sparse.csr_array((ids.size, numbers[-1] + 1), dtype=np.float32)
    for path, features, tensors in splits:
        if "tokens" in tensors and not (
            tensors["tokens"].shape == tokens.shape and (tensors["tokens"][:kept] == ids).all()
        ):
            raise InputError("Several caches", f"{path.name} was made from another text than {paths[0].name}.")
        codes = codes.maximum(_codes(path, features, tensors, ids, codes.shape[1], progress))
    return Features((row.tolist() for row in ids), codes, numbers, None, notes)


def _model_name(path: Path) -> str:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return str(json.loads(path.with_name("config.json").read_bytes())["model_name"])
    return ""


def _features(path: Path) -> range:
    if not (found := re.match(r"(\d+)_(\d+)", path.name)) or int(found[1]) > int(found[2]):
        message = f"{path.name} is not named START_END.safetensors, as delphi's cache is, after the features in it."
        raise InputError("Not delphi's cache", f"{message} Give it back its name.")
    if int(found[2]) >= MAX_BASES:
        raise InputError("Too many features", f"{path.name}: {too_wide(found[2])}")
    return range(int(found[1]), int(found[2]) + 1)


def _tensors(path: Path) -> dict[str, Tensor]:
    tensors = read_tensors(path).tensors
    locations, values, tokens = map(tensors.get, ("locations", "activations", "tokens"))
    is_sound = locations and values and (*values.shape, 3) == locations.shape == (*locations.shape[:1], 3)
    if not is_sound or (tokens and (len(tokens.shape) != 2 or 0 in tokens.shape or tokens.dtype.kind not in "iu")):
        form = "“locations” of a text, a position and a feature, their “activations”, and the texts' “tokens”"
        raise InputError("Not delphi's cache", f"{path.name} must hold {form}.")
    return tensors


def _codes(
    path: Path, features: range, tensors: dict[str, Tensor], ids: Ints, width: int, progress: Progress
) -> Sparse:
    parts = [(np.zeros(0, np.float32), np.zeros(0, np.int32), np.zeros(0, np.int32))]
    limits = (tensors["tokens"].shape[0] if "tokens" in tensors else np.inf, ids.shape[1], len(features))
    for block in blocks(tensors["activations"].shape[0], _BLOCK):
        places, values = tensors["locations"][block], tensors["activations"][block].astype(np.float32)
        if places.min() < 0 or any(places[:, axis].max() >= limit for axis, limit in enumerate(limits)):
            message = f"{path.name} has locations outside its tokens, or outside the features in its name."
            raise InputError("Damaged file", f"{message} A feature is counted from the name's first.")
        if np.isposinf(values).any():
            raise InputError("Damaged file", f"{path.name} has an infinite activation.")
        is_kept = (places[:, 0] < len(ids)) & (values > 0)
        texts, positions, own = places[is_kept].astype(np.int32).T
        parts.append((values[is_kept], texts * ids.shape[1] + positions, own + features.start))
        progress.advance(len(values))
    values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    return sparse.csr_array((values, (rows, columns)), shape=(ids.size, width))
