"""The foot of every screen. A notice takes lines of its own there, so it never covers a result."""

from typing import NamedTuple

from textual.app import ComposeResult
from textual.widgets import Static

from sparsekb_tui.cells import plain
from sparsekb_tui.widgets.box import Box
from sparsekb_tui.widgets.key_bar import KeyBar


class Notice(NamedTuple):
    text: str
    is_error: bool


class Foot(Box):
    def __init__(self) -> None:
        super().__init__()
        self._line = Static(id="notice")

    def compose(self) -> ComposeResult:
        yield from (self._line, KeyBar())

    def on_mount(self) -> None:
        self.watch(self.app, "notice", self._show)

    def _show(self, notice: Notice | None) -> None:
        self._line.display = notice is not None
        if notice:
            self._line.set_class(notice.is_error, "failed")
            self._line.update(plain(f"✗ {notice.text}" if notice.is_error else notice.text))
