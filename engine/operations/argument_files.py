"""Data that Python gives in place of a file, written to one for the same readers."""

import csv
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from engine.core.errors import SettingError
from engine.files.python_data import save_records


def is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "to_csv")


def has_named_rows(frame: Any) -> bool:
    return frame.index.dtype.kind not in "iu"


def plain(value: Any) -> Any:
    """Python's own numbers and lists for those of NumPy and PyTorch."""
    return value.tolist() if hasattr(value, "tolist") else value


def is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1


def write_argument(data: Any, stem: Path) -> Path | None:
    """`stem` is named after the setting. None if the data is of no kind that could stand for a file."""
    if stem.name == "words" and not is_frame(data):
        return _write_words(plain(data), stem)
    if stem.name in ("text", "corpus", "contexts"):
        if not isinstance(data, Iterable) or isinstance(data, Mapping | bytes):
            return None
        if stem.name != "contexts" and isinstance(data, list | tuple):  # Sentences as lists of words.
            data = [" ".join(map(str, item)) if is_sequence(item) else item for item in data]
        return path if save_records(data, path := stem.with_suffix(".json")) else None
    return _write(data, stem)


def _write_words(words: Any, stem: Path) -> Path:
    """As JSON, no word can be taken for a comment, a count or two lines."""
    if isinstance(words, set | frozenset) or not isinstance(words, Iterable):
        message = f"“words” must list the words in the order of their rows, which a {type(words).__name__} cannot."
        raise SettingError("Bad setting", message)
    if isinstance(words, Mapping):
        return _write_json(dict(words), stem)
    words = list(map(plain, words))
    if odd := [word for word in words if not isinstance(word, str | int)]:
        raise SettingError.about("words", f"holds {odd[0]!r:.40}, which is not text.")
    return _write_json(list(map(str, words)), stem)


def _write(data: Any, stem: Path) -> Path | None:
    import numpy as np
    from scipy import sparse

    data = _without_torch(data)
    if sparse.issparse(data):
        sparse.save_npz(path := stem.with_suffix(".npz"), sparse.csr_matrix(data), compressed=False)
    elif is_frame(data):
        if any(isinstance(cell, np.ndarray) for cell in data.head(1).to_numpy().flat):  # Printed, it loses values.
            data = data.apply(lambda column: column.map(plain))
        data.to_csv(path := stem.with_suffix(".csv"), index=has_named_rows(data))
    elif isinstance(data, np.ndarray) and data.dtype.kind in "fiub":
        np.save(path := stem.with_suffix(".npy"), data)
    elif isinstance(data, Iterable) and not isinstance(data, Mapping | bytes) and (items := list(data)):
        return _write_items(items, stem)
    else:
        return None
    return path


def _without_torch(data: Any) -> Any:
    """A tensor may be on a GPU, or of a type that NumPy lacks."""
    return data.detach().cpu().float().numpy() if hasattr(data, "detach") else data


def _write_items(items: list[Any], stem: Path) -> Path | None:
    """Lines of text, records, rows of numbers, or rows of a table."""
    import numpy as np

    if all(isinstance(item, str) for item in items):
        return _write_lines((" ".join(item.splitlines()) for item in items), stem.with_suffix(".txt"))
    if all(isinstance(item, Mapping) for item in items):
        return _write_lines((json.dumps(item, default=plain) for item in items), stem.with_suffix(".jsonl"))
    if not all(is_sequence(item) and len(item) for item in items):
        return None
    if not any(isinstance(cell, str) for cell in items[0]) and len(set(map(len, items))) == 1:
        return _write(np.asarray(list(map(_without_torch, items)), np.float32), stem)
    with (path := stem.with_suffix(".csv")).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(plain, item) for item in items)
    return path


def _write_json(value: Any, stem: Path) -> Path:
    """One JSON value is read whole, so no line is too long. A bracket on a line of its own tells it from JSON Lines."""
    text = json.dumps(value, default=plain)
    return _write_lines([text[0], text[1:]], stem.with_suffix(".json"))


def _write_lines(lines: Iterable[str], path: Path) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path
