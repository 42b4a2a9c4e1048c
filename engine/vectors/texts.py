"""A user's texts, from a file or a folder: its lines, its paragraphs, a treebank's sentences or a table's column."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.text import counted, listed
from engine.files.checksums import joint_sha256, source_sha256
from engine.files.folders import ending, files_within
from engine.files.lines import read_lines
from engine.files.source import Source, open_source
from engine.files.table_reader import InputTable, first_lines
from engine.vectors.conllu import conllu_sentences, is_conllu
from engine.vectors.paragraphs import is_wrapped, paragraphs
from engine.vectors.text_columns import Cells
from engine.vectors.text_tables import table_in, text_column, texts_in

_ENDINGS = ("", ".txt", ".text", ".md", ".conllu", ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".arrow")
# Of a bare list, which can be read in only one way.
_ITEMS = "items"
_ADVICE = "Set “column” to a heading, or to a number from 0. If this is no table, set “layout” to lines."


@dataclass(frozen=True)
class _Layout:
    # Such as “paragraphs”. It is stored with what is made from the texts.
    name: str
    column: int | None = None


_LINES, _PARAGRAPHS, _CONLLU = _Layout("lines"), _Layout("paragraphs"), _Layout("CoNLL-U sentences")


class Texts:
    """How each file is to be read is settled at once. The texts are then read afresh for each pass, one at a time."""

    def __init__(self, path: Path, column: str | None = None, layout: str | None = None) -> None:
        self._path, self._column = path.expanduser(), column
        self._layouts: dict[Path, _Layout] = {}
        self.notes: list[str] = []
        files, others = files_within(self._path, _ENDINGS) if self._path.is_dir() else ([self._path], [])
        files = [file for file in files if file == self._path or file.stat().st_size]
        for file in files:
            with self._blaming(file):
                self._layouts[file] = self._layout_of(file, layout)
        if column is not None and all(each.column is None for each in self._layouts.values()):
            raise InputError("No such column", f"{path.name} is not a table with a column “{column}”. Check the name.")
        self._checksums = {file: source_sha256(file) for file in files}
        self._opened: list[Path] = []
        self.sha256 = joint_sha256(self._checksums.values()) if self._path.is_dir() else self._checksums[self._path]

        counts = Counter(each.name for each in self._layouts.values())
        # None where each line is a text, which is all that sets from version 0.2.0 know.
        self.read_as = None if set(counts) == {_LINES.name} else ", ".join(sorted(counts))
        if self._path.is_dir():
            parts = [f"the {name} of {counted(count, 'file')}" for name, count in counts.items()]
            self.notes = [f"Read {listed(parts)}, in the order {listed([file.name for file in files], 3)}."]
            self.notes += [f"Left out {counted(len(others), 'other file')}: {listed(others, 3)}."] * bool(others)
        elif self.read_as not in (None, _ITEMS):
            hint = " Set “layout” to lines to read each line alone." * (_PARAGRAPHS.name in counts and not layout)
            self.notes.append(f"Read the {self.read_as} of {path.name}.{hint}")

    def read(self, progress: Progress) -> Iterator[str]:
        """Some may be blank."""
        return (text for text, _ in self.with_cells(progress))

    def with_cells(self, progress: Progress) -> Iterator[tuple[str, Cells]]:
        """Each text with the other cells of its row. The texts of one row have the very same `Cells`."""
        if is_folder := self._path.is_dir():
            progress.stage(f"Reading {self._path.name}", len(self._layouts))
        for file, layout in self._layouts.items():
            self._opened.append(file)
            with self._blaming(file), open_source(file, Progress() if is_folder else progress) as source:
                if layout.column is not None and (table := self._table(source)):
                    yield from texts_in(table, layout.column)
                else:
                    lines = text_lines(source.stream)
                    texts = {_PARAGRAPHS: paragraphs, _CONLLU: conllu_sentences}.get(layout, iter)(lines)
                    yield from ((text, {}) for text in texts)
            progress.advance(is_folder)

    def check_unchanged(self) -> None:
        """Of the files that were read since the last check, as a folder may have very many."""
        for file in set(self._opened):
            if source_sha256(file) != self._checksums[file]:
                raise InputError("The text changed", f"{file.name} changed while it was read. Try again.")
        del self._opened[:-1]

    def _layout_of(self, file: Path, asked: str | None) -> _Layout:
        if asked:
            return _Layout(asked)
        with open_source(file, Progress()) as source:
            lines = [line for _, line in first_lines(source.stream.peek())]
            if is_conllu(lines):
                return _CONLLU
            if not (table := self._table(source)):
                if ending(source.name) == ".csv" and lines[0].isidentifier() and " " in "".join(lines[1:2]):
                    advice = "Set “column” to it if so, or else “layout” to lines."
                    raise InputError("Column unclear", f"“{lines[0]}” may be the heading of {file.name}. {advice}")
                return _PARAGRAPHS if is_wrapped(lines) else _LINES
        self.notes += table.notes
        place = text_column(table, self._column, _ADVICE)
        if table.headings:
            return _Layout(f"column “{table.headings[place]}”", place)
        return _Layout(f"column {place}" if table.width > 1 else _ITEMS, place)

    def _table(self, source: Source) -> InputTable | None:
        names = [self._column] if self._column and not self._column.isdecimal() else []
        return table_in(source, names, is_expected=self._column is not None)

    @contextmanager
    def _blaming(self, file: Path) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if file.name in error.message or file == self._path:
                raise
            raise InputError(error.title, f"{file}: {error.message}") from error


def text_lines(stream: IO[bytes]) -> Iterator[str]:
    """Lines, with long ones cut at a space: a corpus such as text8 is a single line."""
    for _, line in read_lines(stream, cuts_long=True):
        yield from line.removeprefix("\ufeff").splitlines() or [""]
