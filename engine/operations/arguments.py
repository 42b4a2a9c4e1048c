"""Python values as an operation's settings."""

import keyword
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from engine.core.errors import SettingError
from engine.core.settings import Option, Settings
from engine.core.text import counted, did_you_mean
from engine.files.python_data import has_named_rows, is_frame
from engine.knowledge.headings import end_columns
from engine.operations.argument_files import is_sequence, write_argument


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
            raise SettingError.about(known[name].flag, "is given twice.")
        values[known[name].name] = value
    given = {name: _unframed(known[name], value) for name, value in values.items() if value is not None}
    if "source" in given and "lexicon" in known:
        given["source"] = _as_edges(given["source"])
    elif "source" in given and "words" in known and "columns" not in given:
        given |= _as_matrix(given["source"], is_named=bool(given.keys() & {"words", "contexts"}))
    # A graph's rows are never a matrix, though its nodes be numbers.
    matrices = {"dictionary", "source"} if "words" in known else {"dictionary"}
    return kind.from_values(
        {name: _as_path(known[name], value, scratch, name in matrices) for name, value in given.items()}
    )


def _unframed(option: Option, value: Any) -> Any:
    """A data frame's one column, where a list is wanted. Its heading must not pass for a word."""
    needs_list = option.is_list and not option.hints.is_path
    if not (is_frame(value) and (needs_list or option.name == "words")):
        return value
    if len(value.columns) == 1 and (needs_list or not has_named_rows(value)):
        return value.iloc[:, 0]
    if needs_list:
        message = f"“{option.flag}” takes one column of a data frame, not all {len(value.columns)}."
        raise SettingError("Bad setting", message)
    return value


def _as_edges(source: Any) -> Any:
    if isinstance(source, Mapping) and len(source) < 5 and end_columns([key for key in map(str, source) if key[1:]]):
        raise SettingError("Bad setting", "A dictionary gives each word its neighbours. Give columns as a data frame.")
    if isinstance(source, Mapping):
        neighbours = ((word, [each] if isinstance(each, str) else each) for word, each in source.items())
        return [{"start": word, "end": other} for word, others in neighbours for other in others]
    return source if _is_path(source) or is_frame(source) or not isinstance(source, Iterable) else map(_as_edge, source)


def _as_edge(row: Any) -> Any:
    if isinstance(row, list | tuple) and len(row) == 3 and isinstance(row[2], Mapping):  # NetworkX's edges(data=True).
        return {"weight": 1, **row[2], "start": row[0], "end": row[1]}
    return row


def _as_matrix(source: Any, is_named: bool) -> dict[str, Any]:
    """The matrix of vectors, apart from any words that they bring. It is far quicker to save than a table."""
    if isinstance(source, Mapping) and not is_named:
        return {"words": list(source), "source": list(source.values())}
    if isinstance(source, list | tuple) and source and all(map(_is_word_and_vector, source)) and not is_named:
        return {"words": [word for word, _ in source], "source": [vector for _, vector in source]}
    if not (is_frame(source) and len(source)):
        return {}
    from engine.vectors.vector_columns import other_columns

    found, rest = {}, source
    if not is_named:
        words, rest = (source.index, source) if has_named_rows(source) else (source.iloc[:, 0], source.iloc[:, 1:])
        if not all(isinstance(word, str) for word in words):
            return {}
        found = {"words": words}
    if len(rest.columns) == 1 and is_sequence(rest.iloc[0, 0]):
        return found | {"source": list(rest.iloc[:, 0])}
    is_matrix = all(kind.kind in "fiu" for kind in rest.dtypes) and not other_columns(list(map(str, rest.columns)))
    return found | {"source": rest.to_numpy()} if is_matrix else {}


def _is_word_and_vector(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[0], str) and is_sequence(item[1])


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


def _as_path(option: Option, value: Any, scratch: Callable[[], Path], may_be_matrix: bool) -> Any:
    if not option.hints.is_path or option.hints.is_output:
        return value
    if _is_path(value):
        return [value] if option.is_list else value  # A path is not split at its commas.
    if option.is_list and isinstance(value, list | tuple) and all(map(_is_path, value)):
        return value
    path = write_argument(value, scratch() / option.name, may_be_matrix)
    if path is None:
        found = "an empty list" if isinstance(value, list) else type(value).__name__
        message = f"“{option.flag}” takes a path, a matrix, a data frame or a list, not {found}."
        raise SettingError("Bad setting", message)
    return [path] if option.is_list else path
