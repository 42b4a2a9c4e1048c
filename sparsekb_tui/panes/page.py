"""An operation as a page: its form, its progress and its last answer."""

from collections.abc import Mapping
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from engine.core.errors import UserError
from engine.core.settings import Settings
from engine.core.tables import Table
from sparsekb_tui.dialogs.operation import ask
from sparsekb_tui.panes.layout import QUESTIONS
from sparsekb_tui.session import Session
from sparsekb_tui.task import Task
from sparsekb_tui.widgets.box import Box
from sparsekb_tui.widgets.result_view import ResultView


class Page(Box):
    """A subclass adds `BINDINGS`, or overrides `show`."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("n", "ask", "Ask again", tooltip="Change the question")]

    def __init__(self, session: Session, command: str) -> None:
        super().__init__()
        self.session, self.command, self.question = session, command, QUESTIONS[command].text
        self.result = ResultView(session)
        # The settings of the last answer, and the run that was current when they were given.
        self.values: dict[str, Any] = {}
        self._asked_in = session.run

    def compose(self) -> ComposeResult:
        yield self.result

    def on_mount(self) -> None:
        self.result.say(self.question, "Press n to ask, or Escape for the other questions.")

    @property
    def is_answered(self) -> bool:
        """Whether the page holds an answer, or awaits one, that was asked for in the current run."""
        return bool(self.values) and self._asked_in == self.session.run

    def action_ask(self, values: Mapping[str, Any] | None = None) -> None:
        def started(settings: Settings, task: Task) -> None:
            self.values, self._asked_in = settings.record(), self.session.run
            self.result.sheet.run = self.values.get("run")
            self.result.follow(self.question, task)

        def answered(tables: list[Table]) -> None:
            self.show(tables)
            if not self.is_on_screen:
                self.session.tell(f"The answer of {self.command} is ready in the Ask pane (9).")

        def failed(error: UserError) -> None:
            self.result.say(error.title, error.message, "Press n to change the question.")

        # The last answer's name has been taken.
        earlier = {key: value for key, value in self.values.items() if key != "name" and self.is_answered}
        filled = {**earlier, **(values or {})}
        ask(self.session, self.command, filled, answered, title=self.question, started=started, failed=failed)

    def show(self, tables: list[Table]) -> None:
        self.result.show(tables, tables[0].title if len(tables) == 1 else self.question)
