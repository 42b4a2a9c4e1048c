"""Storing the contexts that come with a user's own rows or codes."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, islice, takewhile
from pathlib import Path

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.text import counted
from engine.operations.vectors.occurrence_writing import fold
from engine.vectors.context_entries import read_entries
from engine.vectors.contexts_file import contexts_of
from engine.vectors.occurrence_index import WordIndex, save_contexts
from engine.vectors.text_columns import ColumnWriter

_UNIT_SAMPLE = 1_000


def import_contexts(
    folder: Path, path: str, rows: int, progress: Progress, columns: Sequence[str] = (), header: bool | None = None
) -> WordIndex:
    """Store a user's file of contexts, which must describe so many rows."""
    index = store_contexts(folder, path, rows, progress, columns, header)
    if index.row_count != rows:
        raise rows_disagree(rows, index)
    return index


def store_contexts(
    folder: Path, path: str, rows: int, progress: Progress, columns: Sequence[str] = (), header: bool | None = None
) -> WordIndex:
    """A bare line may stand for each of its words, or for itself. Only the number of `rows` can tell."""
    read = partial(read_entries, path, progress, columns, header)
    whole_lines = sum(1 for _ in takewhile(lambda entry: "line" in entry[1], read())) == rows
    contexts = contexts_of(read(), whole_lines, kept := ColumnWriter())
    sample = list(islice(contexts, _UNIT_SAMPLE))
    is_whole = all(set(each.spans) == {(0, len(each.sentence))} for each in sample)
    unit = "sentence" if is_whole and any(" " in each.sentence for each in sample) else "word"
    index = save_contexts(folder, chain(sample, contexts), fold, unit)
    kept.save(folder)
    return index


def rows_disagree(rows: int, index: WordIndex, advice: str = "") -> InputError:
    found = f"{counted(index.row_count, 'occurrence')} in {counted(index.sentence_count, 'sentence')}"
    message = f"There are {counted(rows, 'row')}, but the contexts describe {found}."
    return InputError("Contexts and rows disagree", f"{message} Describe every row, in order.{advice}")
