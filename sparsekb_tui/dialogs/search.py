"""A field over a list that follows what is typed, and the one that finds words, concepts and bases."""

from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from engine.core.errors import UserError
from engine.core.tables import Row, Table
from engine.operations.search.settings import EXAMPLE_SEPARATOR, SearchSettings
from sparsekb_tui.cells import plain
from sparsekb_tui.dialogs.dialog import Dialog
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.field import Field
from sparsekb_tui.widgets.sheet import Sheet

LIKE = "like:"
# In seconds. Examples may be run through a model, which is not worth doing for every letter.
TYPING_PAUSE = 0.4
HINTS = (
    "Try a word with several senses, such as “court” or “virus”.",
    "Or say what you want: “kinds of fruit”, “a verb after to”.",
    f"Or give examples: {LIKE} a river *bank* {EXAMPLE_SEPARATOR} on the *shore*",
)


class Finder(Dialog[Row]):
    """Answers with the chosen row."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Open", priority=True),
        Binding("down", "move(1)", "Choose", key_display="↑↓", priority=True),
        Binding("up", "move(-1)", "Choose", show=False),
        Binding("pagedown", "move(10)", show=False),
        Binding("pageup", "move(-10)", show=False),
    ]

    def __init__(self, title: str, placeholder: str) -> None:
        super().__init__()
        self.field = Field(placeholder=placeholder, classes="search")
        self.field.border_title = plain(title)
        self.sheet = Sheet()
        self.sheet.view.can_focus = False
        # The text that the matches on show belong to, and whether Enter came before they did.
        self._matched, self._is_opening = "", False

    def content(self) -> ComposeResult:
        yield from (self.field, self.sheet)

    def on_mount(self) -> None:
        self.look_for("")

    @on(Input.Changed)
    def _typed(self, event: Input.Changed) -> None:
        self.look_for(event.value.strip())

    def look_for(self, text: str) -> None:
        """Call `offer`, now or later."""
        raise NotImplementedError

    def offer(self, text: str, tables: list[Table]) -> None:
        self._matched = text
        self.sheet.show(tables, "")
        if self._is_opening:
            self.action_open()

    def action_move(self, rows: int) -> None:
        self.sheet.view.action_move(rows)

    def action_open(self) -> None:
        self._is_opening = self._matched != self.field.value.strip()
        if not self._is_opening and self.sheet.view.row:
            self.dismiss(self.sheet.view.row)


class Search(Finder):
    """Answers with a row of the `search` operation."""

    def __init__(self, session: Session, run: str) -> None:
        super().__init__(f"Find in {run}", "A word, a concept, a base's number, or what a base means")
        self.session, self.run = session, run

    def look_for(self, text: str) -> None:
        has_examples = text.lower().startswith(LIKE)
        wanted = text[len(LIKE) :].strip(f" {EXAMPLE_SEPARATOR}") if has_examples else text
        if not wanted:
            self.workers.cancel_group(self, "search")
            return self._say(text, *HINTS)

        def work() -> list[Table]:
            values = {"run": self.run, "like" if has_examples else "text": wanted}
            return self.session.answer("search", SearchSettings.from_values(values))

        def failed(error: UserError) -> None:
            """Half-typed text is often at fault, so no dialog interrupts the typing."""
            self._say(text, error.message)

        pause = TYPING_PAUSE * has_examples
        return self.session.fetch(
            self, work, partial(self.offer, text), failed, group="search", is_heavy=True, after=pause
        )

    def _say(self, text: str, *lines: str) -> None:
        self.offer(text, [Table("hint", "", [], [], list(lines))])
