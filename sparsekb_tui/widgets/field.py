"""A one-line text field."""

from textual import events
from textual.widgets import Input

from engine.core.text import printable


class Field(Input):
    """A text field whose cursor holds still, so that an idle app sends nothing."""

    def __init__(self, *, placeholder: str = "", classes: str = "") -> None:
        super().__init__(placeholder=placeholder, classes=classes, compact=True)
        self.cursor_blink = False
        # What joins the lines of pasted text.
        self.line_joint = " "
        self._controls: set[str] = set()

    def load(self, text: str) -> None:
        """Start afresh on other text, all of it selected."""
        self._controls = {character for character in text if printable(character) != character}
        self.value = text
        self.select_all()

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
