"""word2vec's binary format: a header line, then each word, a space and its float32 values."""

from collections.abc import Iterator
from typing import IO

import numpy as np

from engine.core.errors import InputError
from engine.vectors.batches import BATCH_BYTES, MAX_WORD_BYTES, Batch, check_dimensions, miscounted
from engine.vectors.recognition import HEADER


def read_binary_vectors(stream: IO[bytes]) -> Iterator[Batch]:
    """Read a stream that `recognise` has found to start with a header."""
    header = next(filter(None, map(HEADER.match, stream)))
    promised, dimensions = int(header[1]), int(header[2])
    check_dimensions(dimensions)
    row_bytes, found, rest = 4 * dimensions, 0, b""
    while found < promised:
        if not (more := stream.read(BATCH_BYTES)):
            raise miscounted(promised, found)
        data, start = rest + more, 0
        tokens: list[bytes] = []
        rows = []
        while found + len(tokens) < promised:
            space = data.find(b" ", start, start + MAX_WORD_BYTES)
            if space < 0 or space + 1 + row_bytes > len(data):
                break
            # The original tool ends each row with a line feed, and gensim does not.
            tokens.append(data[start:space].lstrip(b"\n") or b" ")
            start = space + 1 + row_bytes
            rows.append(data[space + 1 : start])
        found, rest = found + len(tokens), data[start:]
        yield Batch.decode(tokens, np.frombuffer(b"".join(rows), "<f4").reshape(-1, dimensions))
        if found < promised and len(rest) > MAX_WORD_BYTES + row_bytes:
            message = f"Word {found + 1:,} is over {MAX_WORD_BYTES:,} bytes long. Download or copy the file again."
            raise InputError("Damaged file", message)
    if (rest + stream.read(BATCH_BYTES)).strip():
        raise miscounted(promised, found + 1)
