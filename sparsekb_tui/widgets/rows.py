"""A table's rows, as sorting and filtering need them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from engine.core.tables import Row, Table
from engine.operations.runs.base_list import SIDE_MARK


class Rows(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, index: int) -> Row: ...

    def values(self, key: str) -> Sequence[Any]:
        """One column."""

    @property
    def texts(self) -> Sequence[str]:
        """What a filter looks through in each row: lower case, with spaces for underscores."""


@dataclass(frozen=True, kw_only=True)
class LongTable(Table):
    """One whose rows are made only as they come on screen. `rows` holds a sample, by which columns are measured."""

    source: Rows


class ListedRows:
    def __init__(self, table: Table) -> None:
        self.table = table

    def __len__(self) -> int:
        return len(self.table.rows)

    def __getitem__(self, index: int) -> Row:
        return self.table.rows[index]

    def values(self, key: str) -> list[Any]:
        return [row.get(key) for row in self.table.rows]

    @cached_property
    def texts(self) -> list[str]:
        columns = [column for column in self.table.visible_columns if not column.is_numeric or column.link]
        return [
            " ".join([column.show(row.get(column.key)) for column in columns]).lower().replace("_", " ")
            for row in self.table.rows
        ]


def filtered(rows: Rows, order: Sequence[int], typed: str) -> Sequence[int]:
    """Those that hold every word. In a list of bases, words after “fires on” or “leads to” must be on that side."""
    typed = " ".join(typed.lower().replace("_", " ").split())
    texts = rows.texts if typed else ()
    parts = re.split(r"\b(fires on|leads to)\b", typed) if texts and SIDE_MARK in texts[0] else [typed]
    for side, words in zip(["", *parts[1::2]], parts[::2], strict=True):
        sides = [text.rpartition(SIDE_MARK)[2 * (side == "leads to")] for text in texts] if side and words else texts
        for word in words.split():
            order = [index for index in order if word in sides[index]]
    return order
