"""The groups of words that the coherence study compares: drawn from a run, or read from a file."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.core.arrays import Sparse
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.files.delimited import read_lines
from engine.files.source import open_source
from engine.paths.settings import MAX_GROUP_SIZE, SamplingSettings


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
    """Read JSON lines such as {"base": 0, "top": ["oak", "elm"], "bottom": ["tax", "violin"]}."""
    groups: dict[int, BaseWords] = {}
    with open_source(path, progress) as source:
        for number, line in read_lines(source.stream):
            if line.strip():
                words = _parse(number, line)
                if groups.setdefault(words.base, words) is not words:
                    raise _bad_line(number, f"repeats base {words.base}")
    if not groups:
        raise InputError("No groups", f"{path} has only blank lines. Check that it is the right file.")
    return list(groups.values())


def _parse(number: int, line: str) -> BaseWords:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise _bad_line(number, "is not a JSON object")
    if type(record.get("base")) is not int:
        raise _bad_line(number, "has no whole number as “base”")
    for key in ("top", "bottom"):
        if not _is_group(record.get(key)):
            raise _bad_line(number, f"has no list of at most {MAX_GROUP_SIZE} words as “{key}”")
    return BaseWords(record["base"], record["top"], record["bottom"])


def _is_group(words: Any) -> bool:
    return isinstance(words, list) and len(words) <= MAX_GROUP_SIZE and all(isinstance(word, str) for word in words)


def _bad_line(number: int, fault: str) -> InputError:
    example = '{"base": 0, "top": ["oak", "elm"], "bottom": ["tax", "violin"]}'
    return InputError("Bad file of groups", f"Line {number:,} {fault}. Each base needs one line like {example}.")
