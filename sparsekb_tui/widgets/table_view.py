"""Tables one under another, with one cursor. Only the visible lines are drawn."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from rich.style import Style
from rich.text import Text
from textual import events, on
from textual.binding import Binding, BindingType
from textual.cache import LRUCache
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from engine.core.tables import Column, Row, Table
from sparsekb_tui.cells import cell, keeping_mark_in_view, plain
from sparsekb_tui.widgets.section import GAP, Section

# Notes would be lost under a table longer than this, so they go above it.
_SHORT_TABLE = 15


class Line(NamedTuple):
    kind: Literal["text", "header", "row"]
    section: Section
    content: Text | Row | None = None


class TableView(Widget, can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"title", "header", "cursor", "bar", "note", "legend"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", "Next row", show=False),
        Binding("up,k", "move(-1)", "Previous row", show=False),
        Binding("right,l", "step(1)", "Next column", show=False),
        Binding("left,h", "step(-1)", "Previous column", show=False),
        Binding("pagedown", "page(1)", "Next page", show=False),
        Binding("pageup", "page(-1)", "Previous page", show=False),
        Binding("home,g", "move(-1000000000)", "First row", show=False),
        Binding("end,G", "move(1000000000)", "Last row", show=False),
        Binding("right_square_bracket", "jump(1)", "Next table"),
        Binding("left_square_bracket", "jump(-1)", "Previous table", show=False),
    ]

    @dataclass
    class Moved(Message):
        view: "TableView"

    def __init__(self, *, shows_notes: bool = True, shows_legend: bool = False) -> None:
        super().__init__()
        self.shows_notes, self.shows_legend = shows_notes, shows_legend
        self.shows_titles = False
        self.sections: list[Section] = []
        self.filter_text = ""
        # The cursor counts rows through all sections.
        self.cursor = 0
        self.row_lines: list[int] = []
        self._lines: list[Line] = []
        self._top = 0
        self._widths: dict[Section, dict[int, int]] = {}
        self._strips: LRUCache[int, Strip] = LRUCache(500)

    @property
    def section(self) -> Section | None:
        if self.row_lines:
            return self._lines[self.row_lines[self.cursor]].section
        return self.sections[0] if self.sections else None

    @property
    def row(self) -> Row | None:
        content = self._lines[self.row_lines[self.cursor]].content if self.row_lines else None
        return content if isinstance(content, dict) else None

    @property
    def column(self) -> Column | None:
        section = self.section
        return section.columns[section.column] if section and section.columns else None

    def show(self, tables: Sequence[Table], *, keep_place: bool) -> None:
        earlier = {section.table.key: section for section in self.sections} if keep_place else {}
        self.sections = [Section(table) for table in tables]
        for section in self.sections:
            if (old := earlier.get(section.table.key)) and old.columns == section.columns:
                section.column, section.sorted_by, section.is_descending = old.column, old.sorted_by, old.is_descending
        if not keep_place:
            self.cursor = self._top = 0
        self.rearrange()

    def rearrange(self) -> None:
        for section in self.sections:
            section.arrange(self.filter_text)
        self._lay_out()

    def go_to(self, key: str, value: object) -> None:
        """Put the cursor on the first row with this value, if there is one."""
        rows = (row for section in self.sections for row in section.rows)
        self._place(next((index for index, row in enumerate(rows) if row.get(key) == value), self.cursor))

    def sort_by(self, key: object) -> bool:
        """Sort the first table by a column of numbers, best first, if it has one with this key."""
        section = self.sections[0]
        for index, column in enumerate(section.columns):
            if column.key == key and column.is_numeric:
                section.column, section.sorted_by, self.cursor = index, None, 0
                section.cycle_sort()
                self.rearrange()
                return True
        return False

    def on_resize(self) -> None:
        self._lay_out()

    @on(events.Focus)
    @on(events.Blur)
    def _refocused(self) -> None:
        self.call_later(self.action_move, 0)

    def _forget_drawing(self) -> None:
        self._widths.clear()
        self._strips.clear()

    def _lay_out(self) -> None:
        self._forget_drawing()
        self._lines = []
        for section in self.sections:
            table, is_short = section.table, len(section.rows) <= _SHORT_TABLE
            notes = self._wrapped(
                section, [plain(note) for note in table.notes if self.shows_notes or not table.columns], "note"
            )
            if len(self.sections) > 1 or self.shows_titles:
                self._lines += [Line("text", section, Text())] if self._lines else []
                self._lines += self._wrapped(section, [plain(table.title)], "title")
            self._lines += [] if is_short else notes
            if section.rows and section.has_header:
                self._lines.append(Line("header", section))
            self._lines += [Line("row", section, row) for row in section.rows]
            self._lines += notes if is_short else []
            if self.shows_legend and section.rows and is_short:
                explained = [plain(f"{each.title}: {each.help}") for each in section.columns if each.help]
                self._lines += self._wrapped(section, [Text(), *explained], "legend")
        self.row_lines = [index for index, line in enumerate(self._lines) if line.kind == "row"]
        self._place(self.cursor)

    def _wrapped(self, section: Section, texts: list[Text], component: str) -> list[Line]:
        lines = [line for text in texts for line in text.wrap(self.app.console, max(10, self.size.width - 1))]
        return [Line("text", section, Text(line.plain, component)) for line in lines]

    def _place(self, cursor: int) -> None:
        self.cursor = max(0, min(cursor, len(self.row_lines) - 1))
        height = max(1, self.size.height)
        if self.row_lines:
            # Bring into view what lies between this row and its neighbours: headers above and notes below.
            line = self.row_lines[self.cursor]
            first = min(self.row_lines[self.cursor - 1] + 2, line - 1) if self.cursor else 0
            last = self.row_lines[self.cursor + 1] if self.cursor + 1 < len(self.row_lines) else len(self._lines) - 1
            top = min(max(self._top, last - height + 1), first) if last - first < height else line - 2
            self._top = max(top, line - height + 1)
        self._top = max(0, min(self._top, len(self._lines) - height))
        self.refresh()
        self.post_message(self.Moved(self))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "jump" or len(self.sections) > 1

    def action_move(self, rows: int) -> None:
        self._place(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        lines = pages * max(1, self.size.height - 2)
        self._top += lines
        self._place(bisect_left(self.row_lines, self.row_lines[self.cursor] + lines) if self.row_lines else 0)

    def action_step(self, columns: int) -> None:
        if section := self.section:
            section.column = max(0, min(section.column + columns, len(section.columns) - 1))
            self._forget_drawing()
            self._place(self.cursor)

    def action_jump(self, tables: int) -> None:
        filled = [section for section in self.sections if section.rows]
        if self.section in filled:
            index = (filled.index(self.section) + tables) % len(filled)
            cursor = sum(len(section.rows) for section in filled[:index])
            self._top = self.row_lines[cursor] - 2
            self._place(cursor)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(3)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-3)

    def on_click(self, event: events.Click) -> None:
        self._place(bisect_left(self.row_lines, self._top + event.y))

    def widths(self, section: Section) -> dict[int, int]:
        if section not in self._widths:
            self._widths[section] = section.fit(self.size.width - 2)
        return self._widths[section]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()

    def render_line(self, y: int) -> Strip:
        index = min(self._top + y, len(self._lines))
        is_current = bool(self.row_lines) and index == self.row_lines[self.cursor]
        if is_current or y == 0 or (index < len(self._lines) and self._lines[index].kind == "header"):
            return self._draw(index, is_current, is_top=y == 0)
        # Only the cursor, the headers and the top line change as the cursor moves.
        if index not in self._strips:
            self._strips[index] = self._draw(index, is_current=False, is_top=False)
        return self._strips[index]

    def _draw(self, index: int, is_current: bool, is_top: bool) -> Strip:
        base = self.rich_style
        if index == len(self._lines):
            return Strip.blank(self.size.width, base)
        _, section, content = self._lines[index]
        if isinstance(content, Text):
            text = Text(" " + content.plain, self._style(str(content.style)) if content.style else "")
        elif content is None or (is_top and index and not is_current and section.has_header):
            text = self._header(section)
        else:
            text = self._row(section, content, is_current)
        if is_current and self.has_focus:
            base += self.get_component_rich_style("cursor")
        return Strip(text.render(self.app.console)).apply_style(base).adjust_cell_length(self.size.width, base)

    def _style(self, component: str) -> Style:
        return self.get_component_rich_style(component, partial=True)

    def _header(self, section: Section) -> Text:
        widths = self.widths(section)
        cells = {index: plain(section.heading(section.columns[index])) for index in widths}
        if self.has_focus and section is self.section and len(section.columns) > 1:
            cells[section.column].stylize("underline")
        text = Text("‹" if len(widths) > 1 and 1 not in widths else " ") + self._joined(section, cells)
        text.truncate(self.size.width - 1, pad=True)
        text.append("" if len(section.columns) - 1 in widths else "›")
        text.stylize_before(self._style("header"))
        return text

    def _row(self, section: Section, row: Row, is_current: bool) -> Text:
        bar = self._style("bar")
        cells = {index: cell(section.columns[index], row, section.scales, bar) for index in self.widths(section)}
        for index, width in self.widths(section).items():
            cells[index] = keeping_mark_in_view(cells[index], section.columns[index], row, width)
        if is_current and self.has_focus and section.column and not section.columns[section.column].marks:
            cells[section.column].stylize("underline")
        return Text("▸" if is_current else " ") + self._joined(section, cells)

    def _joined(self, section: Section, cells: dict[int, Text]) -> Text:
        for index, width in self.widths(section).items():
            column = section.columns[index]
            is_bar_heading = column.kind == "bar" and cells[index].plain == section.heading(column)
            cells[index].truncate(width, overflow="ellipsis")
            cells[index].align("right" if column.is_numeric and not is_bar_heading else "left", width)
        return Text(" " * GAP).join(cells.values())
