"""The frame that every dialog shares, and the simplest of them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen
from textual.widgets import Static

from engine.core.tables import Row, Table
from sparsekb_tui.cells import plain
from sparsekb_tui.key_queue import OneFrameScreen
from sparsekb_tui.widgets.box import Box
from sparsekb_tui.widgets.notice import Foot
from sparsekb_tui.widgets.sheet import ChoiceSheet, Sheet

Answer = TypeVar("Answer")


class Dialog(OneFrameScreen[Answer], ModalScreen[Answer]):
    """Escape closes it with no answer."""

    # A class for the width would have every widget styled twice.
    HORIZONTAL_BREAKPOINTS = []  # noqa: RUF012
    BLANK = True
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Close"),
        Binding("exclamation_mark", "app.notes", "Notes", show=False),
        Binding("question_mark", "app.help", "Help", show=False),
        Binding("q", "app.quit", "Quit", show=False),
    ]
    _when_uncovered: Callable[[], object] | None = None

    def content(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Box(classes="dialog"):
            yield from self.content()
        yield Foot()

    def dismiss(self, result: Answer | None = None) -> AwaitComplete:
        """Textual would close whichever screen is on top. A covered dialog waits, and a closed one does nothing."""
        if self.is_active:
            return super().dismiss(result)
        self._when_uncovered = partial(self.dismiss, result)
        return AwaitComplete()

    def on_screen_resume(self) -> None:
        if self._when_uncovered:
            self._when_uncovered()


class Confirm(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "dismiss(True)", "Yes"), Binding("n", "dismiss", "No")]

    def __init__(self, question: str, detail: str) -> None:
        super().__init__()
        self.question, self.detail = question, detail

    def content(self) -> ComposeResult:
        text = Static(plain(self.detail) + "\n\ny for yes, n or Escape for no.", classes="framed")
        text.border_title = plain(self.question)
        yield text


class Tables(Dialog[None]):
    """A result to read, sort and export. Its bases and words belong to `run`, if it has one."""

    def __init__(
        self, title: str, tables: Sequence[Table], run: str | None = None, *, opens_rows: bool = False
    ) -> None:
        super().__init__()
        self.heading, self.tables = title, tables
        self.sheet = Sheet(opens_rows=opens_rows)
        self.sheet.run = run

    def content(self) -> ComposeResult:
        yield self.sheet

    def on_mount(self) -> None:
        self.sheet.show(self.tables, self.heading)


class Help(Tables):
    def __init__(self, tables: Sequence[Table]) -> None:
        super().__init__("Keys and terms. Outside dialogs, : finds any action", tables)


class Notes(Tables):
    def __init__(self, tables: Sequence[Table]) -> None:
        super().__init__("Notes", tables)
        self.sheet.view.shows_titles = True


class Chooser(Dialog[Row]):
    """Enter picks a row."""

    def __init__(self, table: Table, start_at: tuple[str, object] | None = None) -> None:
        super().__init__()
        self.table, self.start_at = table, start_at
        self.sheet = ChoiceSheet()

    def content(self) -> ComposeResult:
        yield self.sheet

    def on_mount(self) -> None:
        self.sheet.show([self.table])
        self.sheet.styles.height = self.wanted_height()
        if self.start_at:
            self.sheet.view.go_to(*self.start_at)

    def wanted_height(self) -> int | str:
        return len(self.table.rows) + 2 * len(self.table.notes) + 4

    @on(Sheet.Opened)
    def _picked(self, event: Sheet.Opened) -> None:
        event.stop()
        self.pick(event.row)

    def pick(self, row: Row) -> None:
        self.dismiss(row)
