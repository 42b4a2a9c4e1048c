"""fastText's .bin models, in which a word's vector is the mean of its own row and those of its character n-grams."""

import mmap
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from gensim.models.fasttext import ft_ngram_hashes

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.threads import blocks
from engine.files.source import Source
from engine.vectors.batches import MAX_WORD_BYTES, Batch, rows_per_batch

# Magic number, version, twelve training options and the sampling threshold.
_OPTIONS = struct.Struct("<14id")
# Entries, words, labels, tokens and pruned n-grams.
_COUNTS = struct.Struct("<3i2q")
_ENTRY_TAIL_BYTES = 10
# Whether it is quantised, rows and columns.
_MATRIX = struct.Struct("<?2q")
_SUPERVISED = 3
_MAX_NGRAM = 100
_END_OF_SENTENCE = b"</s>"


@dataclass(frozen=True)
class _Model:
    tokens: list[bytes]
    # A row for each word, then one for each bucket of n-grams.
    matrix: Floats
    shortest: int
    longest: int

    def rows_of(self, index: int) -> list[int]:
        token, buckets = self.tokens[index], len(self.matrix) - len(self.tokens)
        if not buckets or token == _END_OF_SENTENCE:
            return [index]
        word = token.decode("utf-8", "backslashreplace")
        hashes = ft_ngram_hashes(word, self.shortest, self.longest, buckets)
        return [index, *(len(self.tokens) + bucket for bucket in hashes)]


def read_fasttext(source: Source, scratch: Path | None, progress: Progress) -> Iterator[Batch]:
    """Map the file rather than load it: the published models are larger than a laptop's memory."""
    model = _open(source, scratch)
    progress.stage("Adding up character n-grams", len(model.tokens))
    for block in blocks(len(model.tokens), rows_per_batch(model.matrix.shape[1]) // 8):
        parts = [model.rows_of(index) for index in range(block.start, block.stop)]
        counts = np.array([len(rows) for rows in parts])
        gathered = model.matrix[list(chain.from_iterable(parts))]
        with np.errstate(over="ignore", invalid="ignore"):
            means = np.add.reduceat(gathered, counts.cumsum() - counts) / counts[:, None]
        progress.advance(len(parts))
        yield Batch.decode(model.tokens[block], means)


def _open(source: Source, scratch: Path | None) -> _Model:
    with source.seekable(scratch) as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        _, version, dimensions, *_, kind, buckets, shortest, longest, _, _ = _OPTIONS.unpack_from(data)
        entries, words, _, _, pruned = _COUNTS.unpack_from(data, _OPTIONS.size)
        tokens, at = [], _OPTIONS.size + _COUNTS.size
        for _ in range(entries):
            if (end := data.find(b"\0", at, at + MAX_WORD_BYTES)) < 0:
                raise ValueError("a word has no end")
            tokens.append(data[at:end])
            at = end + _ENTRY_TAIL_BYTES
        at += 8 * max(pruned, 0)
        is_quantised, rows, columns = _MATRIX.unpack_from(data, at)
        if is_quantised:
            raise InputError("Quantised model", f"{source.name} is a quantised fastText model. Use its .bin or .vec.")
        if (rows, columns) != (words + buckets, dimensions) or not 0 <= words <= min(entries, rows):
            raise ValueError("its sizes disagree")
        if not (0 <= shortest <= _MAX_NGRAM and 0 <= longest <= _MAX_NGRAM):
            raise ValueError(f"it has n-grams of {shortest} to {longest} characters")
        matrix = np.frombuffer(data, "<f4", rows * columns, at + _MATRIX.size).reshape(rows, columns)
    except (struct.error, ValueError, OverflowError) as error:
        message = f"The fastText model is damaged or cut short ({error}). Download or copy it again."
        raise InputError("Damaged file", message) from error
    # Classifiers of format 11 never used n-grams, whatever their options say.
    return _Model(tokens[:words], matrix, shortest, 0 if (version, kind) == (11, _SUPERVISED) else longest)
