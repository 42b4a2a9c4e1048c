"""The groups of words that the coherence study compares: drawn from a run, or read from a file."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.core.arrays import Sparse
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.files.source import open_source
from engine.files.table_reader import read_table
from engine.paths.settings import MAX_GROUP_SIZE, SamplingSettings

_ADVICE = 'Each base needs one line of JSON like {"base": 0, "top": ["oak", "elm"], "bottom": ["tax", "violin"]}.'


class BaseWords(NamedTuple):
    base: int
    top: list[str]
    bottom: list[str]


def draw_groups(codes: Sparse, spellings: Sequence[str], settings: SamplingSettings) -> Iterator[BaseWords]:
    """Each base's strongest words, and random ones in which it is not active. `codes` has a row for each spelling."""
    columns, size = codes.tocsc(), settings.group_size
    for base in range(columns.shape[1]):
        span = slice(columns.indptr[base], columns.indptr[base + 1])
        active = columns.indices[span]
        top = active[np.lexsort((active, -columns.data[span]))[:size]]
        inactive = np.delete(np.arange(len(spellings)), active)
        # A generator for each base, so that its words do not depend on the bases before it.
        bottom = np.random.default_rng([settings.seed, base]).choice(inactive, min(size, len(inactive)), replace=False)
        yield BaseWords(base, *([spellings[word] for word in words] for words in (top, bottom)))


def read_groups(path: str, progress: Progress) -> list[BaseWords]:
    """Read a table whose cells can hold lists: JSON, Parquet or Arrow."""
    groups: dict[int, BaseWords] = {}
    with open_source(path, progress) as source:
        table = read_table(source, lambda _: None)
        base_at, top_at, bottom_at = map(table.find, BaseWords._fields)
        if base_at is None or top_at is None or bottom_at is None:
            raise table.doubt("Bad file of groups", "It lacks “base”, “top” or “bottom”.", _ADVICE)
        for number, cells in table:
            words, place = BaseWords(cells[base_at], cells[top_at], cells[bottom_at]), f"{table.unit} {number:,}"
            if type(words.base) is not int:
                raise _bad_row(place, "has no whole number as “base”")
            if not (_is_group(words.top) and _is_group(words.bottom)):
                key = "bottom" if _is_group(words.top) else "top"
                raise _bad_row(place, f"has no list of at most {MAX_GROUP_SIZE} words as “{key}”")
            if groups.setdefault(words.base, words) is not words:
                raise _bad_row(place, f"repeats base {words.base}")
    return list(groups.values())


def _is_group(words: Any) -> bool:
    return isinstance(words, list) and len(words) <= MAX_GROUP_SIZE and all(isinstance(word, str) for word in words)


def _bad_row(place: str, fault: str) -> InputError:
    return InputError("Bad file of groups", f"{place} {fault}. {_ADVICE}")
