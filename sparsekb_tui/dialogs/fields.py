"""A form's fields, drawn as one widget. One real text field lies over the row that is being edited."""

from dataclasses import dataclass, field
from textwrap import wrap
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.strip import Strip

from sparsekb_tui.cells import plain
from sparsekb_tui.dialogs.files import PathSuggester
from sparsekb_tui.widgets.field import Field
from sparsekb_tui.widgets.line_widget import LineWidget, clipped

WIDEST = 90
_HELP_LINES = 2


@dataclass(eq=False)
class Entry:
    """A text, or else one of `choices`."""

    label: str
    help: str
    text: str
    choices: list[str] = field(default_factory=list)
    placeholder: str = ""
    is_path: bool = False
    is_folded: bool = False
    # What joins the lines of pasted text.
    line_joint: str = " "


class Fields(LineWidget, can_focus=True):
    """Each entry's help stands under it where there is room for all. Otherwise the current one's is at the foot."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,l,space", "cycle(1)", "Change", key_display="←→"),
        Binding("left,h", "cycle(-1)", "Change", show=False),
    ]

    @dataclass
    class Changed(Message):
        entry: Entry

    def __init__(self, title: str, entries: list[Entry]) -> None:
        super().__init__()
        self.heading, self.entries = title, entries
        self.fold = Entry("▸ More settings", "Enter shows the settings that are seldom needed.", "")
        self.current = self.shown[0]
        self.editor = Field()
        self._indent = max(len(entry.label) for entry in entries) + 3
        self._top = self._help_indent = 0
        # Of the screen, for the keys and any message.
        self.reserved_lines = 1
        # For each line on show, its entry and, if it is a line of help, its text.
        self._plan: list[tuple[Entry, str | None]] = []
        self._load()

    def compose(self) -> ComposeResult:
        yield self.editor

    @property
    def shown(self) -> list[Entry]:
        return [each for each in self.entries if not each.is_folded] + [self.fold] * any(
            each.is_folded for each in self.entries
        )

    @property
    def is_editing(self) -> bool:
        return not self.current.choices and self.current is not self.fold

    def _load(self) -> None:
        entry, editor = self.current, self.editor
        editor.load(entry.text if self.is_editing else "")
        editor.placeholder, editor.line_joint = entry.placeholder, entry.line_joint
        editor.suggester = PathSuggester() if entry.is_path else None

    def text_of(self, entry: Entry) -> str:
        return self.editor.text if entry is self.current and self.is_editing else entry.text

    def write(self, entry: Entry, text: str) -> None:
        entry.text = text
        if entry is self.current:
            self._load()
        self.repaint()

    def go_to(self, entry: Entry) -> None:
        self.current.text = self.text_of(self.current)
        if entry.is_folded or (entry is self.fold and self.current is self.fold):
            entry = entry if entry.is_folded else next(each for each in self.entries if each.is_folded)
            for each in self.entries:
                each.is_folded = False
        self.current = entry
        self._load()
        self.fit()

    def move(self, step: int) -> None:
        shown = self.shown
        if len(shown) > 1:
            self.go_to(shown[(shown.index(self.current) + step) % len(shown)])

    def on_click(self, event: events.Click) -> None:
        if event.widget is self and 0 < event.y <= len(self._plan):
            self.go_to(self._plan[event.y - 1][0])

    def watch_has_focus(self, _: bool) -> None:
        """No style depends on the focus."""

    def fit(self) -> None:
        """Fit the screen, and put the editor and the focus on the current entry."""
        width, room = (
            min(WIDEST, self.app.size.width),
            max(_HELP_LINES + 2, self.app.size.height - self.reserved_lines - 2),
        )
        shown, self._help_indent = self.shown, self._indent
        self._plan = [
            (entry, line)
            for entry in shown
            for line in (None, *wrap(entry.help * (entry is not self.fold), max(10, width - self._indent - 4)))
        ]
        if len(self._plan) > room:
            rows, place = min(len(shown), room - _HELP_LINES - 1), shown.index(self.current)
            self._top = max(0, place - rows + 1, min(self._top, place, len(shown) - rows))
            lines = [
                "",
                *wrap(f"{self.current.label}: {self.current.help}", max(10, width - 4), max_lines=_HELP_LINES),
                "",
                "",
            ]
            self._plan = [(entry, None) for entry in shown[self._top : self._top + rows]]
            self._plan += [(self.current, line) for line in lines[: _HELP_LINES + 1]]
            self._help_indent = 1
        self.styles.height = len(self._plan) + 2
        self.editor.styles.offset = self._indent + 1, self._plan.index((self.current, None)) + 1
        self.editor.styles.width = max(1, width - self._indent - 3)
        if self.is_editing:
            self.editor.display = True
        self.screen.set_focus(self.editor if self.is_editing else self, scroll_visible=False)
        self.editor.display = self.is_editing
        self.refresh_bindings()
        self.repaint()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "cycle" or bool(self.current.choices)

    def action_cycle(self, step: int) -> None:
        entry = self.current
        self.write(entry, entry.choices[(entry.choices.index(entry.text) + step) % len(entry.choices)])
        self.post_message(self.Changed(entry))

    def draw(self, width: int, height: int) -> list[Strip]:
        texts = [
            self._row(entry, width - self._indent - 3)
            if line is None
            else Text(" " * self._help_indent + plain(line).plain, self.theme_styles.pen("faint"))
            for entry, line in self._plan
        ]
        texts += [Text()] * (height - 2 - len(texts))
        ground, hidden = self.theme_styles.ground("body"), len(self.shown) - sum(line is None for _, line in self._plan)
        return [
            self.edge(self.heading, width, True, is_top=True),
            *(self.between_sides(self.segments(text, ground), width, True) for text in texts),
            self.edge(f"↑↓ {hidden} more" if hidden else "", width, True, is_top=False),
        ]

    def _row(self, entry: Entry, room: int) -> Text:
        faint = self.theme_styles.pen("faint")
        row = Text.assemble(" ", (entry.label, "bold reverse" if entry is self.current else "bold"))
        row.pad_right(max(0, self._indent - len(row)))
        if not entry.choices:
            return row + (plain(clipped(entry.text, room)) if entry.text else Text(entry.placeholder, faint))
        parts = [
            plain(f"● {each or entry.placeholder}", "bold")
            if each == entry.text
            else Text(plain(f"○ {each or entry.placeholder}").plain, faint)
            for each in entry.choices
        ]
        # As many as fit, round the chosen one.
        first = last = entry.choices.index(entry.text)
        if sum(part.cell_len + 2 for part in parts) - 2 > room:
            room -= 4
        for step in [-1, 1] * len(parts):
            wider = max(0, first + min(step, 0)), min(len(parts) - 1, last + max(step, 0))
            if sum(part.cell_len + 2 for part in parts[wider[0] : wider[1] + 1]) - 2 <= room:
                first, last = wider
        return row + "‹ " * (first > 0) + Text("  ").join(parts[first : last + 1]) + " ›" * (last < len(parts) - 1)
