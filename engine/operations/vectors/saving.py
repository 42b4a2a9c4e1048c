"""The one way in which a vector set gets its files and facts."""

from collections.abc import Iterable, Iterator, Sequence
from typing import IO

import numpy as np

from engine.core.arrays import Floats, row_lengths
from engine.core.errors import InputError
from engine.core.tables import Column, Table
from engine.core.text import counted
from engine.store.items import VectorItem
from engine.vectors.batches import MAX_WORDS, Batch, excerpt, first_rows, in_batches
from engine.vectors.vector_set import MATRIX_FILE, NORMS_FILE, save_words

# The square of a longer one is beyond float32.
MAX_LENGTH = 1e19

# Word vectors never repeat this share of their words, and any running text does.
REPEATS_OF_TEXT = 0.2

_ODDITIES = {
    "repeats": "Left out {} whose word came earlier in the file.",
    "not_utf8": "Kept {} whose word is not UTF-8, with the bad bytes written as \\xNN.",
    "zero_vectors": "Kept {} of nothing but zeros.",
}


def save_vectors(draft: VectorItem, words: Sequence[str], matrix: Floats) -> None:
    """Store a matrix that is in memory or mapped, as `save_batches` does."""
    save_batches(draft, in_batches(words, matrix))


def save_batches(draft: VectorItem, batches: Iterable[Batch], limit: int | None = None) -> None:
    """Stream the first row of each word to disk, and add counts and notes to the facts already in the draft."""
    words: dict[str, None] = {}
    counts = dict.fromkeys(_ODDITIES, 0)
    dimensions, norms = 0, []
    with (draft.folder / MATRIX_FILE).open("wb") as file:
        _write_header(file, 0, 0)
        for batch in _first(limit, batches):
            rows_before = len(words) + counts["repeats"]
            if rows_before + len(batch.words) > MAX_WORDS:
                message = f"At most {MAX_WORDS:,} rows are read. Set “limit” to keep the first ones."
                raise InputError("Too many words", message)
            rows, lengths = _finite_rows(batch, rows_before)
            new = first_rows(batch.words, words)
            rows = rows if len(new) == len(rows) else rows[new]
            counts["repeats"] += len(batch.words) - len(new)
            counts["not_utf8"] += len(batch.escaped and batch.escaped.intersection(batch.words[i] for i in new))
            counts["zero_vectors"] += int((lengths[new] == 0).sum())
            dimensions = rows.shape[1]
            norms.append(lengths[new])
            file.write(rows.data)
        if not words:
            raise InputError("No vectors", "The source holds no words. Check that it is the right one.")
        _write_header(file, len(words), dimensions)
    np.save(draft.folder / NORMS_FILE, np.concatenate(norms))
    save_words(draft.folder, list(words))
    notes = [note.format(counted(counts[key], "row")) for key, note in _ODDITIES.items() if counts[key]]
    facts = draft.facts
    facts.words, facts.dimensions = len(words), dimensions
    facts.repeats, facts.not_utf8, facts.zero_vectors = counts.values()
    facts.notes += notes
    if facts.repeats > REPEATS_OF_TEXT * len(words):
        facts.notes.append("If the rows are a model's activations, import them with “contexts” to keep them all.")


def summary(title: str, items: Sequence[VectorItem]) -> Table:
    """What an operation that made vector sets shows."""
    columns = [
        Column("name", "Name"),
        Column("rows", "Rows", "int", "Occurrences kept.", hidden=not any(item.facts.rows for item in items)),
        Column("words", "Words", "int"),
        Column("dimensions", "Dimensions", "int"),
        Column("format", "Format"),
        Column("source", "Source"),
        *(Column(key, key, "int", hidden=True) for key in _ODDITIES),
    ]
    rows = [
        {column.key: item.facts.record().get(column.key) for column in columns} | {"name": item.name} for item in items
    ]
    notes = dict.fromkeys(note for item in items for note in item.facts.notes)
    return Table("vectors", title, columns, rows, list(notes))


def _first(limit: int | None, batches: Iterable[Batch]) -> Iterator[Batch]:
    """Stop at `limit` rows without asking for more, so that a fault further down does not matter."""
    for batch in batches:
        yield Batch(batch.words[:limit], batch.rows[:limit], batch.escaped)
        if limit is not None and (limit := limit - len(batch.words)) <= 0:
            return


def _finite_rows(batch: Batch, rows_before: int) -> tuple[Floats, Floats]:
    """The rows as float32, and their lengths."""
    with np.errstate(over="ignore", invalid="ignore"):
        rows = np.ascontiguousarray(batch.rows, "<f4")
        lengths = row_lengths(rows).astype(np.float32)
    if not (is_sound := lengths < MAX_LENGTH).all():
        bad = int(is_sound.argmin())
        place = f"Vector {rows_before + bad + 1:,}, of {excerpt(batch.words[bad])},"
        message = f"{place} holds NaN or infinity, or is over 1e19 long. Correct or remove it in the source."
        raise InputError("NaN or infinity", message)
    return rows, lengths


def _write_header(file: IO[bytes], count: int, dimensions: int) -> None:
    # NumPy pads the header of any matrix to 128 bytes, so the final one fits over the first.
    file.seek(0)
    np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (count, dimensions)})
