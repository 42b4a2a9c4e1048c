"""Vectors in a Parquet table: a column of words, beside one of lists or one for each dimension."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from arro3.core import (
    Array,
    DataType,
    RecordBatch,
    RecordBatchReader,
    fixed_size_list_array,
    list_flatten,
    list_offsets,
)
from arro3.io import read_parquet, write_parquet

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.files.source import Source
from engine.vectors.batches import NOT_A_DIMENSION, WORD_TITLE, Batch, check_dimensions, other_columns

_GROUP_ROWS = 32_768
_TEXT = (DataType.is_string, DataType.is_large_string, DataType.is_string_view, DataType.is_dictionary)
_LIST = (DataType.is_list, DataType.is_large_list, DataType.is_fixed_size_list)


class ParquetVectors:
    def __init__(self, source: Source, has_word_list: bool, scratch: Path | None) -> None:
        # The reader goes on using the file, which is closed when the last row has been read or this is dropped.
        self._stack = ExitStack()
        file = self._stack.enter_context(source.seekable(scratch))
        with _reporting_damage():
            self._reader = read_parquet(file)
        schema = self._reader.schema
        types = list(zip(schema.names, schema.types, strict=True))
        texts = [name for name, kind in types if any(test(kind) for test in _TEXT)]
        lists = [name for name, kind in types if any(test(kind) for test in _LIST) and _is_number(kind.value_type)]
        numbers = [name for name, kind in types if _is_number(kind)]
        for place in reversed(other_columns(numbers)):
            del numbers[place]
        # An id may be text too, but a column called “word” says more.
        named = sorted(texts, key=lambda name: (not WORD_TITLE.fullmatch(name), bool(NOT_A_DIMENSION.fullmatch(name))))
        self._words = named[0] if named and not has_word_list else None
        self._list = lists[0] if lists else None
        self._numbers = numbers
        if len(lists) > 1 or not (lists or len(numbers) > 1):
            advice = "Save a column of words, and either one column of lists of numbers or a column for each dimension."
            raise InputError("Not word vectors", f"The table has the columns {', '.join(schema.names[:12])}. {advice}")
        self.has_words = self._words is not None
        vectors = f"the column “{self._list}”" if self._list else f"the columns “{numbers[0]}” to “{numbers[-1]}”"
        self.notes = [
            f"Took the vectors from {vectors}" + (f", and the words from “{self._words}”." if self._words else ".")
        ]

    def __iter__(self) -> Iterator[Batch]:
        above, width = 0, None
        with self._stack, _reporting_damage():
            for batch in self._reader:
                words: Any = (
                    batch[self._words].cast(DataType.string()).to_pylist() if self._words else [""] * batch.num_rows
                )
                if None in words:
                    raise _bad_row(above + words.index(None), "has no word")
                if self._list:
                    lists = batch[self._list].cast(DataType.large_list(DataType.float32()))
                    widths = np.diff(list_offsets(lists).to_numpy())
                    check_dimensions(width := width or int(widths[0]))
                    if (ragged := np.flatnonzero(widths != width)).size:
                        raise _bad_row(above + ragged[0], f"has {widths[ragged[0]]:,} values, not {width:,}")
                    rows = _floats(list_flatten(lists)).reshape(-1, width)
                else:
                    rows = np.column_stack([_floats(batch[name]) for name in self._numbers])
                above += len(words)
                yield Batch(words, rows)


def save_parquet(path: Path, batches: Iterator[Batch]) -> None:
    def record(batch: Batch) -> RecordBatch:
        vectors = fixed_size_list_array(Array.from_numpy(batch.rows.ravel()), batch.rows.shape[1])
        return RecordBatch.from_pydict({"word": Array(batch.words, DataType.string()), "vector": vectors})

    records = list(map(record, batches))  # Views of the mapped matrix, not copies.
    table = RecordBatchReader.from_batches(records[0].schema, records)
    write_parquet(table, str(path), dictionary_enabled=False, max_row_group_size=_GROUP_ROWS)


def _is_number(kind: Any) -> bool:
    return DataType.is_floating(kind) or DataType.is_integer(kind)


def _floats(column: Array) -> Floats:
    """A missing value becomes NaN, which is refused with its word."""
    column = column.cast(DataType.float32())
    return np.array(column.to_pylist() if column.null_count else column.to_numpy(), np.float32)


def _bad_row(row: int, fault: str) -> InputError:
    return InputError("Bad row", f"Row {row + 1:,} of the table {fault}. Correct or remove it.")


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # The library reports some damage as a Rust panic, which is no Exception.
        message = f"The Parquet file is damaged or cut short ({error}). Copy or download it again."
        raise InputError("Damaged file", message) from error
