"""Vectors as text, a word and its numbers on each line: GloVe, word2vec, fastText's .vec, CSV and TSV."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

import numpy as np

from engine.core.errors import InputError
from engine.core.threads import parallel_map
from engine.files.lines import line_too_long
from engine.files.source import MAX_LINE_BYTES
from engine.vectors.batches import BATCH_BYTES, Batch, check_dimensions, excerpt, miscounted
from engine.vectors.text_layout import FILLED_LINE, Layout, find_layout
from engine.vectors.vector_columns import Given, parse_values

# Up to this many blocks are read by plain Python before numba would have loaded.
_PLAIN_BLOCKS = 2
_EMPTY_ROW = re.compile(rb"^[,;][,; \r]*$", re.MULTILINE)


class TextVectors:
    def __init__(self, stream: IO[bytes], name: str, given: Given) -> None:
        self._rest = _blocks(stream)
        self._ahead = list(islice(self._rest, _PLAIN_BLOCKS + 1)) or [(1, b"")]
        first = self._ahead[0][1].removeprefix(BOM_UTF8)
        self.layout = layout = find_layout(first, name, given)
        check_dimensions(layout.columns.dimensions)
        above = first[: layout.start]
        self._ahead[0] = (1 + above.count(b"\n"), first[layout.start :])
        self.notes = list(layout.columns.notes)
        if above.strip() and layout.promised is None:
            self.notes.insert(0, f"Skipped the header {excerpt(b' '.join(above.split()))}.")

    def __iter__(self) -> Iterator[Batch]:
        """Yield finite float32 rows in file order, repeats included. The rows above a fault come before its error."""
        layout, found = self.layout, 0
        use_kernel = len(self._ahead) > _PLAIN_BLOCKS and layout.scanned > 0
        tasks = chain(self._ahead, self._rest)
        for batch, fault in parallel_map(lambda task: _parse_block(*task, layout, use_kernel), tasks):
            found += len(batch.words)
            if batch.words:
                yield batch
            if fault:
                raise fault
            if layout.promised is not None and found > layout.promised:
                break
        if layout.promised is not None and found != layout.promised:
            raise miscounted(layout.promised, found)


def _blocks(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Whole lines and the number of the first. An endless line is cut once it is sure to be refused."""
    number = 1
    while block := stream.read(BATCH_BYTES):
        block += stream.readline(MAX_LINE_BYTES + 1)
        yield number, block
        number += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def _parse_block(number: int, block: bytes, layout: Layout, use_kernel: bool) -> tuple[Batch, InputError | None]:
    separator, columns = layout.dialect.separator.encode(), layout.columns
    if separator in b",;" and separator * 2 in block:
        block = _EMPTY_ROW.sub(b"", block)
    # Each value takes two bytes or more, so a block with more lines than this has a fault among them.
    width = layout.scanned if use_kernel else columns.dimensions
    rows = np.empty((len(block) // (2 * columns.dimensions) + 2, width), np.float32)
    if use_kernel:
        from engine.vectors.text_kernel import scan_lines

        spans = scan_lines(block, rows, separator, columns.word is not None)
        if width > columns.dimensions:
            rows = rows[:, np.subtract(columns.values, columns.word is not None)]
    else:
        spans = [[line.start(), -1, line.end()] for line in islice(FILLED_LINE.finditer(block), len(rows))]
    tokens: list[bytes] = []
    fault, counted_to = None, 0
    try:
        for index, (start, token_end, end) in enumerate(spans):
            if token_end >= 0 and end - start <= MAX_LINE_BYTES:
                tokens.append(block[start:token_end] if layout.is_plain else layout.word(block[start:token_end]))
                continue
            number, counted_to = number + block.count(b"\n", counted_to, start), start
            if end - start > MAX_LINE_BYTES:
                raise line_too_long(number)
            token, values = layout.split(block[start:end])
            rows[index] = parse_values(values, columns.dimensions, f"Line {number:,}", token)
            tokens.append(token)
    except InputError as error:
        fault = error
    return Batch.decode(tokens, rows[: len(tokens)]), fault
