"""Python values as an operation's settings. Data given in place of a file is written to one, for the same readers."""

import csv
import json
import keyword
import os
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from engine.core.errors import SettingError
from engine.core.settings import Option, Settings
from engine.core.text import counted, did_you_mean


def parameter_name(option: Option) -> str:
    """The flag as Python spells it: `--unit-length` is `unit_length`, and `--lambda` is `lambda_`."""
    name = option.flag.replace("-", "_")
    return f"{name}_" if keyword.iskeyword(name) else name


def settings_from(
    kind: type[Settings], arguments: Sequence[Any], keywords: Mapping[str, Any], scratch: Path
) -> Settings:
    """Settings from a call's arguments. None stands for the default. Any files go into the folder `scratch`."""
    options = kind.options()
    known = {name: option for option in options for name in (parameter_name(option), option.flag, option.name)}
    values = _by_position([option for option in options if option.hints.positional], list(arguments))
    for name, value in keywords.items():
        if name not in known:
            names = [parameter_name(option) for option in options]
            advice = did_you_mean(get_close_matches(name, names)) or f" It takes: {', '.join(names) or 'nothing'}."
            raise SettingError("Bad setting", f"There is no setting “{name}”.{advice}")
        if known[name].name in values:
            raise SettingError("Bad setting", f"“{known[name].flag}” is given twice.")
        values[known[name].name] = value
    given = {name: value for name, value in values.items() if value is not None}
    return kind.from_values({name: _as_path(known[name], value, scratch) for name, value in given.items()})


def _by_position(options: list[Option], arguments: list[Any]) -> dict[str, Any]:
    """As on the command line, a list takes the arguments that the others leave."""
    spare = len(arguments) - len(options)
    if spare > 0:
        place = next((place for place, option in enumerate(options) if option.is_list), None)
        if place is None:
            raise SettingError("Bad setting", f"Only {counted(len(options), 'value')} may come without a name.")
        arguments[place : place + spare + 1] = [arguments[place : place + spare + 1]]
    return {option.name: value for option, value in zip(options, arguments, strict=False)}


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _as_path(option: Option, value: Any, scratch: Path) -> Any:
    if not option.hints.is_path or option.hints.is_output:
        return value
    if _is_path(value):
        return [value] if option.is_list else value  # A path is not split at its commas.
    if option.is_list and isinstance(value, list | tuple) and all(map(_is_path, value)):
        return value
    path = _write(value, scratch / option.name)
    if path is None:
        message = f"“{option.flag}” takes a path, a matrix, a data frame or a list, not {type(value).__name__}."
        raise SettingError("Bad setting", message)
    return [path] if option.is_list else path


def _write(data: Any, stem: Path) -> Path | None:
    import numpy as np
    from scipy import sparse

    if hasattr(data, "detach"):  # A PyTorch tensor, which may be on a GPU or of a type that NumPy lacks.
        data = data.detach().cpu().float().numpy()
    if sparse.issparse(data):
        sparse.save_npz(path := stem.with_suffix(".npz"), sparse.csr_matrix(data), compressed=False)
    elif hasattr(data, "columns") and hasattr(data, "to_csv"):
        data.to_csv(path := stem.with_suffix(".csv"), index=data.index.dtype.kind not in "iu")
    elif isinstance(data, np.ndarray) and data.dtype.kind in "fiub":
        np.save(path := stem.with_suffix(".npy"), data)
    elif isinstance(data, Iterable) and not isinstance(data, Mapping | bytes) and (items := list(data)):
        return _write_items(items, stem)
    else:
        return None
    return path


def _write_items(items: list[Any], stem: Path) -> Path | None:
    """Words, lines of text, records, rows of numbers, or rows of a table."""
    import numpy as np

    if all(isinstance(item, str) for item in items):
        if stem.name == "words":  # As JSON, no word can be taken for a comment, a count or two lines.
            return _write_lines(stem.with_suffix(".json"), [json.dumps(items)])
        return _write_lines(stem.with_suffix(".txt"), (" ".join(item.splitlines()) for item in items))
    if stem.name == "contexts" or all(isinstance(item, Mapping) for item in items):
        return _write_lines(stem.with_suffix(".jsonl"), (json.dumps(item, default=int) for item in items))
    if not all(isinstance(item, list | tuple | np.ndarray) and len(item) for item in items):
        return None
    if not any(isinstance(cell, str) for cell in items[0]) and len(set(map(len, items))) == 1:
        return _write(np.asarray(items, np.float32), stem)
    with (path := stem.with_suffix(".csv")).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(items)
    return path


def _write_lines(path: Path, lines: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path
