"""Data that Python gives in place of a file, saved exactly for a job's process and for a checksum."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.core.errors import SettingError
from engine.files.cells import share
from engine.files.python_data import is_frame, plain, records_of, save_records


def is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1


def write_argument(data: Any, stem: Path, may_be_matrix: bool) -> Path | None:
    """`stem` is named after the setting. None if the data is of no kind that could stand for a file."""
    if stem.name == "words" and isinstance(data, Mapping):
        (path := stem.with_suffix(".json")).write_text(json.dumps(dict(data), default=plain), "utf-8")
        return path
    if stem.name == "words" and not is_frame(data):
        data = _as_words(plain(data))
    elif stem.name in ("text", "corpus") and isinstance(data, Iterable) and not hasattr(data, "columns"):
        data = data if isinstance(data, Mapping | bytes) else _as_texts(list(records_of(data)))
    elif may_be_matrix and (matrix := _write_matrix(data, stem)):
        return matrix
    is_table = (isinstance(data, Iterable) and not isinstance(data, Mapping | bytes)) or is_frame(data)
    return path if is_table and save_records(data, path := stem.with_suffix(".json")) else None


def _as_words(words: Any) -> list[str]:
    if isinstance(words, set | frozenset) or not isinstance(words, Iterable):
        message = f"“words” must list the words in the order of their rows, which a {type(words).__name__} cannot."
        raise SettingError("Bad setting", message)
    words = list(map(plain, words))
    if odd := [word for word in words if not isinstance(word, str | int)]:
        raise SettingError("Bad setting", f"“words” holds {odd[0]!r:.40}, which is not text.")
    return list(map(str, words))


def _as_texts(items: list[Any]) -> list[Any]:
    """Lists of words are sentences, unlike rows such as (7, "Dogs bark")."""
    lists = [item for item in items if is_sequence(item)]
    if share(lambda item: all(isinstance(word, str) and " " not in word.strip() for word in item), lists) < 0.5:
        return items
    return [" ".join(map(str, item)) if is_sequence(item) else item for item in items]


def _write_matrix(data: Any, stem: Path) -> Path | None:
    import numpy as np
    from scipy import sparse

    from engine.files.array_files import holds_floats

    if sparse.issparse(data):
        sparse.save_npz(path := stem.with_suffix(".npz"), sparse.csr_matrix(data), compressed=False)
        return path
    data = list(data) if hasattr(data, "iloc") and not is_frame(data) else _without_torch(data)
    are_rows = isinstance(data, list | tuple) and all(is_sequence(each) or getattr(each, "ndim", 0) for each in data)
    if are_rows and data and str not in map(type, data[0]):  # Single rows, or those of each sentence or batch.
        with suppress(ValueError):  # Rows of several widths are left to the reader of tables, which names one.
            parts = map(np.asarray, map(_without_torch, data))
            data = np.concatenate([each.reshape(-1, each.shape[-1]) for each in parts])
    if not (isinstance(data, np.ndarray) and (holds_floats(data) or data.dtype.kind in "iub")):
        return None
    np.save(path := stem.with_suffix(".npy"), data)
    return path


def _without_torch(data: Any) -> Any:
    """A tensor may be on a GPU, or of a type that NumPy lacks."""
    # Integers stay so, since they may be the bits of bfloat16.
    return (data.float() if data.is_floating_point() else data).numpy(force=True) if hasattr(data, "detach") else data
