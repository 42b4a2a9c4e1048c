"""Vectors as text, a word and its numbers on each line: GloVe, word2vec, fastText's .vec, CSV and TSV."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.text import counted
from engine.core.threads import parallel_map
from engine.files.delimited import line_too_long
from engine.files.source import MAX_LINE_BYTES
from engine.vectors.batches import BATCH_BYTES, Batch, check_dimensions, excerpt, miscounted
from engine.vectors.text_layout import ADVICE, FILLED_LINE, Layout, find_layout, is_numeric

# Up to this many blocks are read by plain Python before numba would have loaded.
_PLAIN_BLOCKS = 2
_EMPTY_ROW = re.compile(rb"^[,;][,; \r]*$", re.MULTILINE)


class TextVectors:
    def __init__(self, stream: IO[bytes], has_word_list: bool = False) -> None:
        self._rest = _blocks(stream)
        self._ahead = list(islice(self._rest, _PLAIN_BLOCKS + 1)) or [(1, b"")]
        first = self._ahead[0][1].removeprefix(BOM_UTF8)
        self.layout = layout = find_layout(first, has_word_list)
        check_dimensions(layout.width - len(layout.unwanted))
        above = first[: layout.start]
        self._ahead[0] = (1 + above.count(b"\n"), first[layout.start :])
        self.notes = []
        if above.strip() and layout.promised is None:
            self.notes.append(f"Skipped the header {excerpt(b' '.join(above.split()))}.")
        if layout.unwanted:
            self.notes.append(f"Left out {counted(len(layout.unwanted), 'column')} beside the vectors, such as counts.")

    def __iter__(self) -> Iterator[Batch]:
        """Yield finite float32 rows in file order, repeats included. The rows above a fault come before its error."""
        layout, found = self.layout, 0
        use_kernel = len(self._ahead) > _PLAIN_BLOCKS and not (layout.is_numbered or layout.is_word_last)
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
    if layout.separator in b",;" and layout.separator * 2 in block:
        block = _EMPTY_ROW.sub(b"", block)
    # Each value takes two bytes or more, so a block with more lines than this has a fault among them.
    rows = np.empty((len(block) // (2 * layout.width) + 2, layout.width), np.float32)
    if use_kernel:
        from engine.vectors.text_kernel import scan_lines

        spans = scan_lines(block, rows, layout.separator, layout.has_words)
    else:
        spans = [[line.start(), -1, line.end()] for line in islice(FILLED_LINE.finditer(block), len(rows))]
    tokens: list[bytes] = []
    fault, counted_to = None, 0
    try:
        for index, (start, token_end, end) in enumerate(spans):
            if token_end >= 0 and end - start <= MAX_LINE_BYTES:
                token = block[start:token_end]
            else:
                number, counted_to = number + block.count(b"\n", counted_to, start), start
                token, rows[index] = _parse_line(block[start:end], layout, number)
            tokens.append(token if layout.is_plain else layout.word(token))
    except InputError as error:
        fault = error
    rows = rows[: len(tokens)]
    return Batch.decode(tokens, np.delete(rows, layout.unwanted, axis=1) if layout.unwanted else rows), fault


def _parse_line(line: bytes, layout: Layout, number: int) -> tuple[bytes, Floats]:
    if len(line) > MAX_LINE_BYTES:
        raise line_too_long(number)
    token, fields = layout.split(line)
    if len(fields) != layout.width:
        values = f"{len(fields):,} values" + (f" after {excerpt(token)}" if token else "")
        advice = "Correct or delete it; if it is the last, the file was cut short."
        if len(fields) > layout.width and layout.has_words:
            advice = "Correct or delete it. If a word ends in a number, put a tab after every word of the file."
        raise InputError("Ragged row", f"Line {number:,} has {values}, where {layout.width:,} are expected. {advice}")
    try:
        if b"_" in b"".join(fields):
            raise ValueError("only Python allows _ in a number")
        with np.errstate(over="ignore"):
            row = np.array(list(map(float, fields)), np.float32)
    except ValueError:
        value = excerpt(next(field for field in fields if not is_numeric(field)))
        raise InputError("Not a number", f"Line {number:,} has {value} where a number should be. {ADVICE}") from None
    if not np.isfinite(row).all():
        value = excerpt(fields[int(np.isfinite(row).argmin())])
        message = f"Line {number:,} has {value}, which is not a finite 32-bit number. Correct or delete the line."
        raise InputError("NaN or infinity", message)
    return token, row
