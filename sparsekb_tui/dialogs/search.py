"""One box that finds words, concepts and bases."""

from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from engine.core.tables import Row, Table
from engine.operations.explore.settings import SearchSettings
from sparsekb_tui.cells import plain
from sparsekb_tui.dialogs.dialog import Dialog
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.field import Field
from sparsekb_tui.widgets.sheet import Sheet


class Search(Dialog[Row]):
    """Answers with a row of the `search` operation."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Open", priority=True),
        Binding("down", "move(1)", "Choose", key_display="↑↓", priority=True),
        Binding("up", "move(-1)", "Choose", show=False),
    ]

    def __init__(self, session: Session, run: str) -> None:
        super().__init__()
        self.session, self.run = session, run
        self.field = Field(
            placeholder="A word, a concept, a base's number, or part of a label or note", classes="search"
        )
        self.sheet = Sheet()
        self.sheet.view.can_focus = False
        # The text that the matches on show belong to, and whether Enter came before they did.
        self._matched, self._is_opening = "", False

    def content(self) -> ComposeResult:
        yield from (self.field, self.sheet)

    def on_mount(self) -> None:
        self.field.border_title = plain(f"Find in {self.run}")
        self.sheet.say("Matches", "Try a word with several senses, such as “court” or “virus”.")

    @on(Input.Changed)
    def _search(self, event: Input.Changed) -> None:
        if not (text := event.value.strip()):
            return

        def found(tables: list[Table]) -> None:
            self._matched = text
            self.sheet.show(tables, "Matches")
            if self._is_opening:
                self.action_open()

        work = partial(self.session.answer, "search", SearchSettings(run=self.run, text=text))
        self.session.fetch(self, work, found, group="search", is_heavy=True)

    def action_move(self, rows: int) -> None:
        self.sheet.view.action_move(rows)

    def action_open(self) -> None:
        self._is_opening = self._matched != self.field.value.strip()
        if not self._is_opening and self.sheet.view.row:
            self.dismiss(self.sheet.view.row)
