"""What a cell of a user's table holds. Text files give strings; JSON, Arrow and Python also give numbers and lists."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

# A row's line, or its place where the source has no lines, and its cells. A missing value is "".
Row = tuple[int, list[Any]]

NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
# What programs and people write where a number is missing.
NO_NUMBER = re.compile(r"#?n/?a|[-+]?(nan|inf|infinity)|null|none|[-?]|", re.IGNORECASE)


def number_in(cell: Any) -> float | None:
    """The number that a cell holds, which may have a decimal comma."""
    text = str(cell).strip()
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else None


def is_number(cell: Any) -> bool:
    return NUMBER.fullmatch(str(cell).strip()) is not None


def is_numeric(cells: Iterable[Any]) -> bool:
    """Whether a column is one of numbers, though some may be missing or mistyped."""
    return share(is_number, [cell for cell in cells if not NO_NUMBER.fullmatch(str(cell))]) >= 0.5


def counts_up(cells: Sequence[Any]) -> bool:
    """Whether the cells run 0, 1, 2… or 1, 2, 3…"""
    texts = list(map(str, cells))
    return bool(texts) and any(texts == [str(first + step) for step in range(len(texts))] for first in (0, 1))


def share(test: Callable[[Any], object], cells: Sequence[Any]) -> float:
    return sum(bool(test(cell)) for cell in cells) / max(len(cells), 1)


def heading_key(heading: Any) -> str:
    """A heading without its case, spaces and punctuation, so that “Word 1” is `word1`."""
    return "".join(filter(str.isalnum, str(heading).lower()))
