"""Tables one under another in a frame, with one cursor. Only the visible lines are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.cache import LRUCache
from textual.message import Message
from textual.strip import Strip

from engine.core.tables import Column, Row, Table
from sparsekb_tui.cells import cell, keeping_mark_in_view, plain
from sparsekb_tui.notes import notes_of, pointer_to_notes
from sparsekb_tui.widgets.line_widget import LineWidget, clipped
from sparsekb_tui.widgets.section import GAP, Section
from sparsekb_tui.widgets.table_lines import Line, TableLines

# Notes would be lost under a table longer than this, so they go above it.
_SHORT_TABLE = 15
_FAR = 10**9


class TableView(LineWidget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", "Next row", show=False),
        Binding("up,k", "move(-1)", "Previous row", show=False),
        Binding("right,l", "step(1)", "Next column", show=False),
        Binding("left,h", "step(-1)", "Previous column", show=False),
        Binding("pagedown", "page(1)", "Next page", show=False),
        Binding("pageup", "page(-1)", "Previous page", show=False),
        Binding("home,g", f"move(-{_FAR})", "First row", show=False),
        Binding("end,G", f"move({_FAR})", "Last row", show=False),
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
        self.heading = self.filter_text = ""
        self.sections: list[Section] = []
        # The cursor counts rows through all sections.
        self.cursor = self.row_count = 0
        self._top = 0
        self._follows_cursor = True
        self._laid_out: TableLines | None = None
        self._strips: LRUCache[tuple[Line | None, bool], Strip] = LRUCache(300)

    def _at_cursor(self) -> tuple[Section | None, int]:
        place = self.cursor
        for section in self.sections:
            if place < len(section.order):
                return section, place
            place -= len(section.order)
        return self.sections[0] if self.sections else None, 0

    @property
    def section(self) -> Section | None:
        return self._at_cursor()[0]

    @property
    def row(self) -> Row | None:
        section, place = self._at_cursor()
        return section.row(place) if section and section.order else None

    @property
    def column(self) -> Column | None:
        section = self.section
        return section.columns[section.column] if section and section.columns else None

    @property
    def results(self) -> list[Table]:
        """A view without any rows is only a message."""
        tables = [section.table for section in self.sections]
        return tables if any(table.rows for table in tables) else []

    @property
    def line_count(self) -> int:
        return self._layout.count

    def first_row_of(self, section: Section) -> int:
        return sum(len(each.order) for each in self.sections[: self.sections.index(section)])

    def show(self, tables: Sequence[Table], *, keep_place: bool) -> None:
        earlier = {section.table.key: section for section in self.sections} if keep_place else {}
        self.sections = [
            old if (old := earlier.get(table.key)) and old.table is table else Section(table) for table in tables
        ]
        for section in self.sections:
            if (old := earlier.get(section.table.key)) and old.columns == section.columns:
                section.column, section.sorted_by, section.is_descending = old.column, old.sorted_by, old.is_descending
        if not keep_place:
            self.cursor = self._top = 0
        self.rearrange()

    def rearrange(self) -> None:
        for section in self.sections:
            section.arrange(self.filter_text)
        self.row_count = sum(len(section.order) for section in self.sections)
        self.forget_drawing()
        self._place(self.cursor)

    def go_to(self, key: str, value: object) -> None:
        """Put the cursor on a row with this value, if there is one."""
        for section in [] if self.row and self.row.get(key) == value else self.sections:
            if (place := section.find(key, value)) is not None:
                return self._place(self.first_row_of(section) + place)
        return self._place(self.cursor)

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

    def watch_has_focus(self, _: bool) -> None:
        """No style depends on the focus, so Textual need not work them all out again."""
        self._place(self.cursor)

    def _place(self, cursor: int) -> None:
        self.cursor, self._follows_cursor = max(0, min(cursor, self.row_count - 1)), True
        self.repaint()
        self.post_message(self.Moved(self))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "jump" or sum(bool(section.order) for section in self.sections) > 1

    def action_move(self, rows: int) -> None:
        if rows and self.cursor == max(0, min(self.cursor + rows, self.row_count - 1)):
            # Past the last row there may be notes to read.
            self._top, self._follows_cursor = self._top + rows, False
            self.repaint()
        else:
            self._place(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        lines = pages * max(1, self.outer_size.height - 4)
        rows = self._layout.row_from(self._layout.line_of(self.cursor) + lines) - self.cursor
        self._top += lines
        self.action_move(rows)
        self._follows_cursor &= bool(rows)

    def action_step(self, columns: int) -> None:
        if section := self.section:
            section.column = max(0, min(section.column + columns, len(section.columns) - 1))
            self.forget_drawing()
            self._place(self.cursor)

    def action_jump(self, tables: int) -> None:
        filled = [section for section in self.sections if section.order]
        if self.section in filled:
            cursor = self.first_row_of(filled[(filled.index(self.section) + tables) % len(filled)])
            self._top = self._layout.line_of(cursor) - 2
            self._place(cursor)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(3)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-3)

    def on_click(self, event: events.Click) -> None:
        self._place(self._layout.row_from(self._top + event.y - 1))

    def forget_drawing(self) -> None:
        self._laid_out, self._follows_cursor = None, True
        self._strips.clear()

    @property
    def _layout(self) -> TableLines:
        if self._laid_out:
            return self._laid_out
        lines = self._laid_out = TableLines(max(10, self.outer_size.width - 4))
        if self.filter_text and self.sections and not self.row_count:
            lines.add_text(
                "body", self.sections[0], [f"Nothing matches “{self.filter_text}”. Escape clears the filter."]
            )
            return lines
        for section in self.sections:
            table, is_short = section.table, len(section.order) <= _SHORT_TABLE
            if self.filter_text and not section.order:
                continue
            shows_notes = self.shows_notes or not table.rows
            if (len(self.sections) > 1 or self.shows_titles) and (lines.count or table.title not in self.heading):
                lines.add_text("title", section, ["", table.title] if lines.count else [table.title])
            if shows_notes and not is_short:
                lines.add_notes(section)
            lines.add_rows(section)
            if shows_notes and is_short:
                lines.add_notes(section)
            explained = [f"{each.title}: {each.help}" for each in section.columns if each.help]
            if self.shows_legend and section.order and is_short and explained and len(self.sections) == 1:
                lines.add_text("faint", section, ["", *explained])
        return lines

    def _scroll(self, height: int) -> None:
        lines = self._layout
        if self.row_count and self._follows_cursor:
            # Bring into view what lies between this row and its neighbours: headers above and notes below.
            line, last = lines.line_of(self.cursor), lines.line_of(self.cursor + 1)
            first = min(lines.line_of(self.cursor - 1) + 2, line - 1) if self.cursor else 0
            top = min(max(self._top, last - height + 1), first) if last - first < height else line - 2
            self._top = max(top if self.cursor else 0, line - height + 1)
        self._top = max(0, min(self._top, lines.count - height))

    def draw(self, width: int, height: int) -> list[Strip]:
        self._scroll(max(1, height - 2))
        lines, is_lit = self._layout, self.has_focus
        current = lines.line_of(self.cursor) if self.row_count else -1
        strips = [self.edge(self.heading, width, is_lit, is_top=True)]
        shown = range(self._top, self._top + height - 2)
        for number in shown:
            line = lines.at(number)
            is_current = line is not None and number - line.part == current
            if line and line.kind == "row" and 0 < number == self._top and not is_current and line.section.has_header:
                line = Line("header", line.section)
            if is_current or (line and line.kind == "header"):
                strips.append(self._strip(line, width, is_current=is_current))
            else:
                if (line, is_lit) not in self._strips:
                    self._strips[line, is_lit] = self._strip(line, width, is_current=False)
                strips.append(self._strips[line, is_lit])
        return [*strips, self.edge(self._footnote(width, shown), width, is_lit, is_top=False)]

    def _footnote(self, width: int, shown: range) -> str:
        """The current cell if it is cut short, or else what its column means; any notes out of sight; the place."""
        section, row, column, has_more = self.section, self.row, self.column, shown.stop < self._layout.count
        if not (section and row and column):
            return "↓ more" * has_more
        place = f"{self.cursor + 1:,}/{self.row_count:,}" + " ↓" * (has_more and self.cursor + 1 == self.row_count)
        if not all(self._layout.is_within(note, shown) for note in notes_of(self.results)):
            place = f"{pointer_to_notes(self.results)} · {place}"
        whole, room = column.show(row.get(column.key)), section.fit(width - 4).get(section.column, 0)
        hint = column.help or (column.title if cell_len(column.title) > room else "")
        hint = whole if not column.is_numeric and cell_len(whole) > room and section.column != section.wrapped else hint
        return f"{clipped(plain(hint).plain, width - len(place) - 9)} · {place}" if hint and self.has_focus else place

    def _strip(self, line: Line | None, width: int, *, is_current: bool) -> Strip:
        ground = "cursor" if is_current and self.has_focus else "body"
        segments: list[Segment] = []
        if line and line.kind == "row":
            segments = self._row(line, width - 4, is_current, ground)
        elif line and line.kind == "header":
            segments = self._header(line.section, width - 4)
        elif line:
            segments = [Segment(f" {line.text}", self.theme_styles.ground(line.kind))]
        return self.between_sides(segments, width, self.has_focus, ground)

    def _header(self, section: Section, width: int) -> list[Segment]:
        widths, style = section.fit(width), self.theme_styles.ground("header")
        cells = {index: plain(section.heading(section.columns[index])) for index in widths}
        if self.has_focus and section is self.section and len(section.columns) > 1:
            cells[section.column].stylize("underline")
        joined = Segment.adjust_line_length(self._joined(section, cells, width, "header"), max(0, width), style)
        before, after = len(widths) > 1 and 1 not in widths, len(section.columns) - 1 not in widths
        return [Segment("‹" if before else " ", style), *joined, Segment("›" if after else " ", style)]

    def _row(self, line: Line, width: int, is_current: bool, ground: str) -> list[Segment]:
        section, row = line.section, line.section.row(line.place)
        bar, columns = self.theme_styles.pen("bar"), section.columns
        cells = {
            index: keeping_mark_in_view(cell(columns[index], row, section.scales, bar), columns[index], row, room)
            for index, room in section.fit(width).items()
        }
        if section.wrapped is not None and section.wrapped in cells:
            cells = {index: Text() for index in cells} if line.part else cells
            cells[section.wrapped] = Text("".join(section.lines_of(row, width)[line.part : line.part + 1]))
        if ground == "cursor" and section.column and not section.columns[section.column].marks:
            cells[section.column].stylize("underline")
        marker = Segment("▸" if is_current and not line.part else " ", self.theme_styles.ground(ground))
        return [marker, *self._joined(section, cells, width, ground)]

    def _joined(self, section: Section, cells: dict[int, Text], width: int, ground: str) -> list[Segment]:
        style, segments, blanks = self.theme_styles.ground(ground), [], 0
        for index, room in section.fit(width).items():
            column, text = section.columns[index], cells[index]
            if (spare := room - cell_len(text.plain)) < 0:
                text.truncate(room, overflow="ellipsis")
            is_right = column.is_numeric and not (column.kind == "bar" and ground == "header")
            if blanks := blanks + max(0, spare) * is_right:
                segments.append(Segment(" " * blanks, style))
            segments += self.segments(text, style) if text else []
            blanks = GAP + max(0, spare) * (not is_right)
        return list(Segment.simplify(segments))
