"""Widgets that draw their own lines, frame included.

Textual restyles and repaints a whole widget for any change, which takes longer than a key may. These send only the
lines that differ, and share one set of styles.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from engine.core.tables import Table
from engine.core.text import printable
from sparsekb_tui.widgets.theme_styles import ThemeStyles


def clipped(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, max(0, width - 1)) + "…" * (width > 0)


class LineWidget(Widget):
    ALLOW_SELECT = False
    # While a key takes effect, the widgets that will be drawn afterwards.
    _held: ClassVar[set["LineWidget"] | None] = None

    @staticmethod
    @contextmanager
    def held_back() -> Iterator[None]:
        """Draw each widget once, at the end, however often it changes in the block."""
        held = LineWidget._held = set()
        try:
            yield
        finally:
            LineWidget._held = None
            for widget in held:
                widget.repaint()

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._drawn: list[Strip] = []
        self._drawn_for = Size(), -1
        self._is_stale = self._is_due = False

    def draw(self, width: int, height: int) -> list[Strip]:
        """Every line, at its full width."""
        raise NotImplementedError

    @property
    def results(self) -> Sequence[Table]:
        """The tables that it shows, whose notes `!` lists."""
        return ()

    def forget_drawing(self) -> None:
        """The size or the theme has changed."""

    @cached_property
    def theme_styles(self) -> ThemeStyles:
        return self.app.screen_stack[0].get_child_by_type(ThemeStyles)

    def repaint(self) -> None:
        self._is_stale = True
        if LineWidget._held is not None:
            LineWidget._held.add(self)
        elif not self._is_due:
            self._is_due = self.call_later(self._send_changes)

    def _send_changes(self) -> None:
        self._is_due = False
        if not (self._is_stale and self._drawn and all(node.display for node in self.ancestors_with_self)):
            self.refresh()
            return
        before, after, width = self._drawn, self._lines(), self.outer_size.width
        if changed := [Region(0, y, width, 1) for y, line in enumerate(after) if [line] != before[y : y + 1]]:
            self.refresh(*changed)

    def _lines(self) -> list[Strip]:
        if (now := (self.outer_size, self.theme_styles.version)) != self._drawn_for:
            self._drawn_for, self._is_stale = now, True
            self.forget_drawing()
        if self._is_stale:
            self._is_stale = False
            self._drawn = self.draw(*self.outer_size)
        return self._drawn

    def render_lines(self, crop: Region) -> list[Strip]:
        lines = self._lines()[crop.y : crop.bottom]
        for each in self.get_line_filters():
            lines = [line.apply_filter(each, self.theme_styles.styles.background) for line in lines]
        return lines if crop.width == self.outer_size.width else [line.crop(crop.x, crop.right) for line in lines]

    def segments(self, text: Text, ground: Style) -> list[Segment]:
        style_of, plain = self.app.console.get_style, text.plain
        ground += style_of(text.style) if text.style else None
        segments, done = [], 0
        for start, end, style in text.spans:
            if start < done:  # Rich combines overlapping styles, at five times the cost.
                return [Segment(part, ground + each) for part, each, _ in text.render(self.app.console) if part]
            segments += [Segment(plain[done:start], ground), Segment(plain[start:end], ground + style_of(style))]
            done = end
        return [each for each in (*segments, Segment(plain[done:], ground)) if each.text]

    def line(self, text: Text, width: int, ground: str = "body") -> Strip:
        style = self.theme_styles.ground(ground)
        return Strip(Segment.adjust_line_length(self.segments(text, style), width, style), width)

    def between_sides(self, segments: list[Segment], width: int, is_lit: bool, ground: str = "body") -> Strip:
        """A line of a frame's inside. The focus shows as a heavy frame, so it needs no colour."""
        side = Segment("┃" if is_lit else "│", self.theme_styles.ground("lit-frame" if is_lit else "frame"))
        inside = Segment.adjust_line_length(segments, max(0, width - 2), self.theme_styles.ground(ground))
        return Strip([side, *inside, side][: None if width > 1 else width], width)

    def edge(self, text: str, width: int, is_lit: bool, *, is_top: bool) -> Strip:
        """The top of a frame with its title, or the bottom with its hint."""
        left, rule, right = ("┏━┓", "┗━┛", "╭─╮", "╰─╯")[2 * (not is_lit) + (not is_top)]
        frame = self.theme_styles.ground("lit-frame" if is_lit else "frame")
        text = f" {clipped(printable(text), width - 6)} " if text and width > 7 else ""
        rest = rule * (width - 3 - cell_len(text))
        words = Segment(
            text, self.theme_styles.ground("body") + Style(bold=True) if is_top else self.theme_styles.ground("faint")
        )
        before, after = (rule, rest) if is_top else (rest, rule)
        parts = [Segment(left + before, frame), words, Segment(after + right, frame)]
        return Strip(Segment.adjust_line_length([part for part in parts if part.text], width, frame), width)
