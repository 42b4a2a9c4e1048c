"""Storing the contexts that come with a user's own rows or codes."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.text import counted
from engine.files.source import open_source
from engine.models.context import Context
from engine.operations.vectors.occurrence_writing import fold
from engine.vectors.contexts_file import is_plain_text, read_contexts
from engine.vectors.occurrence_index import WordIndex, save_contexts

_UNIT_SAMPLE = 1_000


def import_contexts(folder: Path, path: str, rows: int, progress: Progress) -> WordIndex:
    """Store a user's file of contexts, which must describe so many rows."""
    index = store_contexts(folder, path, rows, progress)
    if index.row_count != rows:
        raise rows_disagree(rows, index)
    return index


def store_contexts(folder: Path, path: str, rows: int, progress: Progress) -> WordIndex:
    """`rows` only settles what a line of plain text stands for."""

    def read(whole_lines: bool) -> Iterator[Context]:
        with open_source(path, progress) as source:
            yield from read_contexts(source.stream, source.stream.peek(), whole_lines)

    with open_source(path, progress) as source:
        is_plain = is_plain_text(source.stream.peek())
    # A line of plain text may stand for each of its words, or for itself. Only the number of rows can tell.
    whole_lines = is_plain and sum(len(each.spans) for each in read(whole_lines=True)) == rows
    sample = list(islice(read(whole_lines), _UNIT_SAMPLE))
    is_whole = all(set(each.spans) == {(0, len(each.sentence))} for each in sample)
    unit = "sentence" if is_whole and any(" " in each.sentence for each in sample) else "word"
    return save_contexts(folder, read(whole_lines), fold, unit)


def rows_disagree(rows: int, index: WordIndex, advice: str = "") -> InputError:
    found = f"{counted(index.row_count, 'occurrence')} in {counted(index.sentence_count, 'sentence')}"
    message = f"There are {counted(rows, 'row')}, but the contexts describe {found}."
    return InputError("Contexts and rows disagree", f"{message} Describe every row, in order.{advice}")
