"""One-line controls for forms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.reactive import reactive
from textual.suggester import Suggester
from textual.widget import Widget
from textual.widgets import Input

from engine.core.text import printable


class Field(Input):
    """A text field whose cursor holds still, so that an idle app sends nothing."""

    def __init__(
        self, value: str = "", placeholder: str = "", *, suggester: Suggester | None = None, classes: str = ""
    ) -> None:
        super().__init__(printable(value), placeholder, suggester=suggester, classes=classes, compact=True)
        self.cursor_blink = False
        # What joins the lines of pasted text.
        self.line_joint = " "
        self._controls = {character for character in value if printable(character) != character}

    @property
    def text(self) -> str:
        """The value, with the control characters that it was given in place of their stand-ins."""
        text = self.value
        for character in self._controls:
            text = text.replace(printable(character), character)
        return text

    def validate_value(self, value: str) -> str:
        return printable(value)

    def on_paste(self, event: events.Paste) -> None:
        """Textual would keep only the first line."""
        event.prevent_default().stop()
        text = self.line_joint.join(event.text.strip("\r\n").splitlines())
        self._controls.update(character for character in text if printable(character) != character)
        self.replace(printable(text), *self.selection)


class Choice(Widget, can_focus=True):
    """One of a few values, all on show where they fit."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,l,space", "cycle(1)", "Change", key_display="←→"),
        Binding("left,h", "cycle(-1)", "Change", show=False),
    ]

    value = reactive("", init=False)

    @dataclass
    class Changed(Message):
        choice: "Choice"

    def __init__(self, values: Sequence[str], value: str) -> None:
        super().__init__()
        self.values = list(values) or [""]
        self.set_reactive(Choice.value, value if value in self.values else self.values[-1])

    def action_cycle(self, step: int) -> None:
        self.value = self.values[(self.values.index(self.value) + step) % len(self.values)]
        self.post_message(self.Changed(self))

    def render(self) -> Text:
        parts = [
            Text(f"● {printable(value) or 'none'}", "bold")
            if value == self.value
            else Text(f"○ {printable(value) or 'none'}", "dim")
            for value in self.values
        ]
        line, index = Text("  ").join(parts), self.values.index(self.value)
        if line.cell_len > self.size.width:
            return Text.assemble(parts[index], (f"  ‹ {index + 1} of {len(parts)} ›", "dim"))
        return line
