"""The questions that researchers bring, each with a page for its answer."""

from pkgutil import resolve_name
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from engine.core.tables import Column, Table
from sparsekb_tui.panes.layout import QUESTIONS
from sparsekb_tui.panes.page import Page
from sparsekb_tui.panes.pane import Asking, Pane
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.sheet import ChoiceSheet, Sheet


class Ask(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,backspace", "back", "Questions")]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.menu = ChoiceSheet("questions")
        self._pages: dict[str, Page] = {}
        self._page: Page | None = None

    def compose(self) -> ComposeResult:
        yield self.menu

    def arrive(self, request: object) -> None:
        """A request is an `Asking`."""
        if isinstance(request, Asking):
            self.call_next(self._open, request)
        self._turn_to(self._page)
        self.reload()

    def reload(self) -> None:
        rows = [{"question": each.text, "command": name} for name, each in QUESTIONS.items()]
        notes = [] if self.session.run else ["", "Most of these need a run. Press 1 to get data, and 2 to build one."]
        table = Table("questions", "", [Column("question", "Question"), Column("command", "Command")], rows, notes)
        self.menu.show([table], "Choose a question, and press Enter", keep_place=True)

    def _turn_to(self, page: Page | None) -> None:
        self._page = page
        for child in self.children:
            child.display = child is (page or self.menu)
        (page.result.sheet if page else self.menu).take_focus()

    @on(Sheet.Opened, "#questions")
    async def _chosen(self, event: Sheet.Opened) -> None:
        event.stop()
        await self._open(Asking(event.row["command"]))

    async def _open(self, asking: Asking) -> None:
        command = asking.command
        if command not in self._pages:
            self._pages[command] = resolve_name(f"sparsekb_tui.panes.{QUESTIONS[command].page}")(self.session, command)
            await self.mount(self._pages[command])
        self.menu.view.go_to("command", command)
        self._turn_to(page := self._pages[command])
        if asking.values is not None or not page.is_answered:
            page.action_ask(asking.values)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "back" or self._page is not None

    def action_back(self) -> None:
        self._turn_to(None)
