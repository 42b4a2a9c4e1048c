"""Python values as an operation's settings. Data given in place of a file is written to one, for the same readers."""

import csv
import json
import keyword
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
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
    kind: type[Settings], arguments: Sequence[Any], keywords: Mapping[str, Any], scratch: Callable[[], Path]
) -> Settings:
    """Settings from a call's arguments. None stands for the default. `scratch` gives a folder for any files."""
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
    if "source" in given and "header" in known:
        given = _as_edges(given)
    elif "source" in given and "words" in known and "words" not in given:
        given |= _words_apart(given["source"])
    return kind.from_values({name: _as_path(known[name], value, scratch) for name, value in given.items()})


def _as_edges(given: dict[str, Any]) -> dict[str, Any]:
    """A graph's rows are never a matrix, though its nodes be numbers, and a data frame surely has a header."""
    source = given["source"]
    if _is_frame(source):
        return given if given.get("join") else {"header": True} | given
    if isinstance(source, Mapping):
        source = [
            (word, other) for word, each in source.items() for other in ([each] if isinstance(each, str) else each)
        ]
    if _is_path(source) or not isinstance(source, Iterable):
        return given
    return given | {"source": list(map(_as_edge, source))}


def _as_edge(row: Any) -> Any:
    if isinstance(row, str | Mapping) or not isinstance(row, Iterable):
        return row
    cells = list(row)
    if len(cells) == 3 and isinstance(cells[2], Mapping):  # NetworkX's edges(data=True).
        return {"weight": 1, **cells[2], "start": cells[0], "end": cells[1]}
    return ["" if cell is None else str(cell) for cell in cells]


def _words_apart(source: Any) -> dict[str, Any]:
    """The words and the matrix of a dictionary of vectors, or of a data frame of numbers with words for its index."""
    if isinstance(source, Mapping):
        return {"words": list(source), "source": [_plain(vector) for vector in source.values()]}
    if _is_frame(source) and source.index.inferred_type == "string" and all(t.kind in "fiu" for t in source.dtypes):
        from engine.vectors.batches import other_columns

        if not other_columns(list(map(str, source.columns))):
            return {"words": list(source.index), "source": source.to_numpy()}
    return {}


def _is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "to_csv")


def _plain(value: Any) -> Any:
    """Python's own numbers and lists for those of NumPy and PyTorch."""
    return value.tolist() if hasattr(value, "tolist") else value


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


def _as_path(option: Option, value: Any, scratch: Callable[[], Path]) -> Any:
    if not option.hints.is_path or option.hints.is_output:
        return value
    if _is_path(value):
        return [value] if option.is_list else value  # A path is not split at its commas.
    if option.is_list and isinstance(value, list | tuple) and all(map(_is_path, value)):
        return value
    if option.name == "words" and not _is_frame(value):
        return _write_words(_plain(value), scratch() / "words.json")
    path = _write(value, scratch() / option.name)
    if path is None:
        found = "an empty or mixed list" if isinstance(value, list) else type(value).__name__
        message = f"“{option.flag}” takes a path, a matrix, a data frame or a list, not {found}."
        raise SettingError("Bad setting", message)
    return [path] if option.is_list else path


def _write_words(words: Any, path: Path) -> Path:
    """As JSON, no word can be taken for a comment, a count or two lines."""
    if isinstance(words, set | frozenset) or not isinstance(words, Iterable):
        message = f"“words” must list the words in the order of their rows, which a {type(words).__name__} cannot."
        raise SettingError("Bad setting", message)
    if isinstance(words, Mapping):
        return _write_lines(path, [json.dumps(dict(words), default=_plain)])
    words = list(map(_plain, words))
    if odd := [word for word in words if not isinstance(word, str | int)]:
        raise SettingError("Bad setting", f"“words” holds {odd[0]!r:.40}, which is not text.")
    return _write_lines(path, [json.dumps(list(map(str, words)))])


def _write(data: Any, stem: Path) -> Path | None:
    import numpy as np
    from scipy import sparse

    if hasattr(data, "detach"):  # A PyTorch tensor, which may be on a GPU or of a type that NumPy lacks.
        data = data.detach().cpu().float().numpy()
    if sparse.issparse(data):
        sparse.save_npz(path := stem.with_suffix(".npz"), sparse.csr_matrix(data), compressed=False)
    elif _is_frame(data):
        if any(isinstance(cell, np.ndarray) for cell in data.head(1).to_numpy().flat):  # Printed, it loses values.
            data = data.apply(lambda column: column.map(_plain))
        data.to_csv(path := stem.with_suffix(".csv"), index=data.index.dtype.kind not in "iu")
    elif isinstance(data, np.ndarray) and data.dtype.kind in "fiub":
        np.save(path := stem.with_suffix(".npy"), data)
    elif isinstance(data, Iterable) and not isinstance(data, Mapping | bytes) and (items := list(data)):
        return _write_items(items, stem)
    else:
        return None
    return path


def _write_items(items: list[Any], stem: Path) -> Path | None:
    """Lines of text, records, rows of numbers, or rows of a table."""
    import numpy as np

    if all(isinstance(item, str) for item in items):
        return _write_lines(stem.with_suffix(".txt"), (" ".join(item.splitlines()) for item in items))
    if stem.name == "contexts" or all(isinstance(item, Mapping) for item in items):
        return _write_lines(stem.with_suffix(".jsonl"), (json.dumps(item, default=_plain) for item in items))
    if not all(isinstance(item, list | tuple | np.ndarray) and len(item) for item in items):
        return None
    if not any(isinstance(cell, str) for cell in items[0]) and len(set(map(len, items))) == 1:
        return _write(np.asarray(items, np.float32), stem)
    with (path := stem.with_suffix(".csv")).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(_plain, item) for item in items)
    return path


def _write_lines(path: Path, lines: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path
