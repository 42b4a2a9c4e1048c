"""Parquet and Arrow files, a batch of rows at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arro3.core import RecordBatch
from arro3.io import read_ipc, read_ipc_stream, read_parquet

from engine.core.errors import InputError
from engine.files.signatures import PARQUET, signed_format
from engine.files.source import Source


def arrow_batches(source: Source, scratch: Path | None = None) -> Iterator[RecordBatch]:
    """`scratch` is a folder with room to unpack into."""
    kind = signed_format(start := source.stream.peek())
    read = read_parquet if kind == PARQUET else read_ipc if start.startswith(b"ARROW") else read_ipc_stream
    with source.seekable(scratch) as file:
        try:
            yield from (batch for batch in read(file) if batch.num_rows)
        except (InputError, MemoryError, KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:  # The library reports some damage as a Rust panic, which is no Exception.
            message = f"The {kind} file is damaged or cut short ({error}). Copy or download it again."
            raise InputError("Damaged file", message) from error


def records_in(batch: RecordBatch) -> Iterator[dict[str, Any]]:
    names, columns = batch.schema.names, [column.to_pylist() for column in batch.columns]
    return (dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True))
