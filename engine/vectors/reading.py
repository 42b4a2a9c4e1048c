"""A user's file of vectors, in any format, as batches of words and rows."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.files.array_files import map_matrix
from engine.files.source import Source, open_source, zip_members
from engine.vectors.batches import Batch, in_batches
from engine.vectors.recognition import recognise
from engine.vectors.text_format import TextVectors
from engine.vectors.vector_columns import Given, read_record_vectors
from engine.vectors.word2vec_binary import read_binary_vectors
from engine.vectors.word_list import read_word_list, word_list_needed, word_list_not_needed

# ConceptNet writes each digit of a long number as #, and the English Numberbatch is sorted, so it starts with these.
_NUMBERBATCH_START = ["##", "###", "####"]


@dataclass(frozen=True)
class Reading:
    format: str
    batches: Iterable[Batch]
    # Without words of its own, the file's batches have empty ones.
    has_words: bool = True
    # What was decided about the file's layout.
    notes: list[str] = field(default_factory=list)


def read_vectors(
    source: Source,
    words: str | None,
    progress: Progress,
    scratch: Path | None = None,
    allow_pickle: bool = False,
    columns: Sequence[str] = (),
    header: bool | None = None,
) -> Reading:
    """`words` is the word list of a bare matrix, and `scratch` a folder with room to unpack into.

    `columns` describes the table of vectors if it names a vector, and else the word list.
    """
    found, is_of_list = recognise(source), bool(words) and "vector" not in columns
    listed, given = columns if is_of_list else (), Given(() if is_of_list else columns, header, bool(words))
    if found == "NumPy":
        if not words:
            raise word_list_needed(source.name)
        return Reading(found, _named_rows(map_matrix(source, scratch), words, listed, source, progress))
    if found == "gensim" and not allow_pickle:
        message = f"{source.name} is a Python pickle, such as gensim saves, and loading one can run any code."
        raise InputError("Pickle not loaded", f"{message} If you trust its maker, set “allow-pickle”.")
    reading = _open(source, found, given, scratch, progress)
    if reading.has_words == bool(words):
        raise word_list_not_needed(source.name) if words else word_list_needed(source.name)
    if not words:
        return reading
    rows = _named_rows(_gathered(reading.batches, scratch), words, listed, source, progress)
    return Reading(reading.format, rows, notes=reading.notes)


def is_numberbatch(file_names: str, words: list[str]) -> bool:
    return "numberbatch" in file_names.lower() or words[0].startswith("/c/") or words[:3] == _NUMBERBATCH_START


def _open(source: Source, found: str, given: Given, scratch: Path | None, progress: Progress) -> Reading:
    # Each of these libraries is slow to load, and gensim may not be installed.
    if found == "gensim":
        from engine.vectors.gensim_format import read_gensim

        return Reading(found, read_gensim(source, scratch, progress))
    if found == "fastText model":
        from engine.vectors.fasttext_binary import read_fasttext

        return Reading(found, read_fasttext(source, scratch, progress))
    if found in ("Parquet", "Arrow", "JSON"):
        from engine.vectors.parquet_format import read_arrow_vectors

        columns, batches = (
            read_record_vectors(source, given) if found == "JSON" else read_arrow_vectors(source, given, scratch)
        )
        return Reading(found, batches, columns.word is not None, columns.notes)
    if found == "word2vec binary":
        return Reading(found, read_binary_vectors(source.stream))
    text = TextVectors(source.stream, source.name, given)
    return Reading(text.layout.name, text, text.layout.columns.word is not None, text.notes)


def _gathered(batches: Iterable[Batch], scratch: Path | None) -> Floats:
    """All the rows, on disk. A word list can only be read once their number is known."""
    with tempfile.TemporaryFile(dir=scratch) as file:
        dimensions = 0
        for batch in batches:
            file.write(np.ascontiguousarray(batch.rows, np.float32).data)
            dimensions = batch.rows.shape[1]
        if not dimensions:
            raise InputError("No vectors", "The source holds no rows. Check that it is the right one.")
        return np.memmap(file, np.float32, "r").reshape(-1, dimensions)


def _named_rows(
    matrix: Floats, words_path: str, columns: Sequence[str], source: Source, progress: Progress
) -> Iterator[Batch]:
    is_member = words_path in zip_members(source.path)
    with open_source(source.path / words_path if is_member else words_path, progress) as word_list:
        words = read_word_list(word_list, [len(matrix)], columns)
    if len(words) != len(matrix):
        advice = "Transpose the matrix." if len(words) == matrix.shape[1] else "List one word a line."
        message = f"The matrix has {len(matrix):,} rows, but the word list has {len(words):,} words. {advice}"
        raise InputError("Words and rows disagree", message)
    progress.stage("Copying vectors", len(words))
    for batch in in_batches(words, matrix):
        progress.advance(len(batch.words))
        yield batch
