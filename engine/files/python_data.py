"""A table that Python gives in place of a file."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from engine.core.errors import SettingError

_MISSING = ("nan", "<NA>", "NaT")


def is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "itertuples")


def has_named_rows(frame: Any) -> bool:
    return frame.index.dtype.kind not in "iu"


def plain(value: Any) -> Any:
    """Python's own numbers and lists for those of NumPy, pandas and PyTorch."""
    return value.tolist() if hasattr(value, "tolist") else value


def records_of(data: Iterable[Any]) -> Iterator[Any]:
    """A dictionary for each row of a data frame, with None for what is missing, or the items of any other table."""
    table: Any = data
    if hasattr(table, "to_dicts"):  # Polars.
        return map(dict, table.to_dicts())
    if hasattr(table, "notna"):
        table = table.astype(object).where(table.notna(), None)
    if not is_frame(table):
        return (plain(item) if isinstance(item, Iterable) or str(item) not in _MISSING else None for item in table)
    is_named = has_named_rows(table) and table.index.name not in table.columns
    headings = [str(table.index.name or "")] * is_named + list(map(str, table.columns))
    if len(set(headings)) < len(headings):
        raise SettingError("Bad setting", "Two columns of the data frame have the same heading. Rename one.")
    return (dict(zip(headings, map(plain, row), strict=True)) for row in table.itertuples(is_named, name=None))


def save_records(data: Iterable[Any], path: Path) -> int:
    """Write a JSON list, which keeps headings, types and the bounds of cells, and count its items."""
    count = 0
    with path.open("w", encoding="utf-8") as file:
        for count, record in enumerate(records_of(data), 1):
            file.write(("[\n" if count == 1 else ",\n") + json.dumps(record, default=_as_json))
        file.write("\n]\n")
    return count


def _as_json(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, bytes):
        raise SettingError("Bad setting", f"{value!r:.40} is not text. Decode it, or leave its column out.")
    return dict(value) if isinstance(value, Mapping) else list(value) if isinstance(value, Iterable) else str(value)
