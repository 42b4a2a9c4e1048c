"""Vectors in a Parquet or Arrow table, whose columns are copied whole."""

from collections.abc import Iterator
from itertools import chain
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
from arro3.io import write_parquet

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.files.arrow_batches import arrow_batches, records_in
from engine.files.source import Source
from engine.files.table_reader import table_of_records
from engine.vectors.batches import Batch, check_dimensions
from engine.vectors.vector_columns import SAMPLE_ROWS, Given, VectorColumns, find_columns

_GROUP_ROWS = 32_768


def read_arrow_vectors(source: Source, given: Given, scratch: Path | None) -> tuple[VectorColumns, Iterator[Batch]]:
    batches = arrow_batches(source, scratch)
    if (first := next(batches, None)) is None:
        raise InputError("No vectors", "The table has no rows. Check that it is the right one.")
    sample = records_in(first.slice(0, min(SAMPLE_ROWS, first.num_rows)))
    columns = find_columns(table_of_records(source.name, "Row", enumerate(sample, 1), lambda _: None), given)
    return columns, _batches(chain([first], batches), columns)


def _batches(batches: Iterator[RecordBatch], columns: VectorColumns) -> Iterator[Batch]:
    above, width = 0, columns.dimensions
    check_dimensions(width)
    for batch in batches:
        named = None if columns.word is None else batch[columns.word].cast(DataType.string())
        words: Any = [""] * batch.num_rows if named is None else named.to_pylist()
        if None in words:
            raise _bad_row(above + words.index(None), "has no word")
        if len(columns.values) > 1:
            rows = np.column_stack([_floats(batch[place]) for place in columns.values])
        elif DataType.is_nested(batch[columns.values[0]].type):
            lists = batch[columns.values[0]].cast(DataType.large_list(DataType.float32()))
            widths = np.diff(list_offsets(lists).to_numpy())
            if (ragged := np.flatnonzero(widths != width)).size:
                raise _bad_row(above + ragged[0], f"has {widths[ragged[0]]:,} values, not {width:,}")
            rows = _floats(list_flatten(lists)).reshape(-1, width)
        else:
            raise InputError("Not word vectors", "The table holds its vectors as text. Save them as lists of numbers.")
        above += len(words)
        yield Batch(words, rows)


def save_parquet(path: Path, batches: Iterator[Batch]) -> None:
    def record(batch: Batch) -> RecordBatch:
        vectors = fixed_size_list_array(Array.from_numpy(batch.rows.ravel()), batch.rows.shape[1])
        return RecordBatch.from_pydict({"word": Array(batch.words, DataType.string()), "vector": vectors})

    records = list(map(record, batches))  # Views of the mapped matrix, not copies.
    table = RecordBatchReader.from_batches(records[0].schema, records)
    write_parquet(table, str(path), dictionary_enabled=False, max_row_group_size=_GROUP_ROWS)


def _floats(column: Array) -> Floats:
    """A missing value becomes NaN, which is refused with its word."""
    column = column.cast(DataType.float32())
    return np.array(column.to_pylist() if column.null_count else column.to_numpy(), np.float32)


def _bad_row(row: int, fault: str) -> InputError:
    return InputError("Bad row", f"Row {row + 1:,} of the table {fault}. Correct or remove it.")
