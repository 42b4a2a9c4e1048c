"""Which line of a view shows what, without a list as long as its tables."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from textwrap import wrap
from typing import Literal, NamedTuple

from engine.core.text import printable
from sparsekb_tui.widgets.section import Section


class Line(NamedTuple):
    kind: Literal["body", "title", "faint", "header", "row"]
    section: Section
    text: str = ""
    # Of a row: its place among the section's shown rows, and which of its lines this is.
    place: int = 0
    part: int = 0


class TableLines:
    def __init__(self, width: int) -> None:
        self.width, self.count = width, 0
        # A section's rows are one entry.
        self._entries: list[Line] = []
        self._starts: list[int] = []
        self._row_starts: dict[Section, Sequence[int]] = {}
        self.lines_of_note: dict[str, range] = {}

    def add_text(self, kind: Literal["body", "title", "faint"], section: Section, texts: Iterable[str]) -> None:
        for text in texts:
            for line in _wrapped(text, self.width):
                self._add(Line(kind, section, line), 1)

    def add_notes(self, section: Section) -> None:
        for note in section.table.notes:
            first = self.count
            self.add_text("faint" if section.table.rows else "body", section, [note])
            self.lines_of_note[note] = range(first, self.count)

    def is_within(self, note: str, shown: range) -> bool:
        lines = self.lines_of_note.get(note)
        return lines is not None and lines[0] in shown and lines[-1] in shown

    def add_rows(self, section: Section) -> None:
        if section.order:
            if section.has_header:
                self._add(Line("header", section), 1)
            bounds: Sequence[int] = range(self.count, self.count + len(section.order) + 1)
            if section.wrapped is not None:
                heights = (len(section.lines_of(section.row(at), self.width)) for at in range(len(section.order)))
                bounds = list(accumulate(heights, initial=self.count))
            self._row_starts[section] = bounds[:-1]
            self._add(Line("row", section), bounds[-1] - self.count)

    def _add(self, entry: Line, lines: int) -> None:
        self._entries.append(entry)
        self._starts.append(self.count)
        self.count += lines

    def at(self, number: int) -> Line | None:
        if number >= self.count:
            return None
        index = bisect_right(self._starts, number) - 1
        if (line := self._entries[index]).kind != "row":
            return line
        place = bisect_right(starts := self._row_starts[line.section], number) - 1
        return line._replace(place=place, part=number - starts[place])

    def line_of(self, row: int) -> int:
        """Rows are counted through all sections. Past the last comes the end of the view."""
        for starts in self._row_starts.values():
            if row < len(starts):
                return starts[row]
            row -= len(starts)
        return self.count - 1

    def row_from(self, line: int) -> int:
        """The first row at or below a line."""
        return sum(bisect_left(starts, line) for starts in self._row_starts.values())


@lru_cache(256)
def _wrapped(text: str, width: int) -> list[str]:
    paragraphs = (wrap(printable(each), width, break_on_hyphens=False) or [""] for each in text.splitlines() or [""])
    return [line for lines in paragraphs for line in lines]
