"""What a language model expects after a word of the sentence, with and without some bases."""

from functools import partial

from rich.text import Text
from textual.widgets import Static

from engine.core.errors import UserError
from engine.core.tables import Row, Table
from engine.operations.explore.settings import ReadSettings
from sparsekb_tui.cells import plain
from sparsekb_tui.session import Session


class Expected(Static):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.display = session, False
        self.off: set[int] = set()
        self._asked = "", ""
        self._rows: list[Row] = []
        self._position = 0

    @property
    def is_known(self) -> bool:
        return bool(self._rows)

    def forget(self) -> None:
        self.workers.cancel_group(self, "next")
        self.off, self._rows, self.display = set(), [], False

    def ask(self, run: str, sentence: str) -> None:
        def answered(tables: list[Table]) -> None:
            self._rows = tables[-1].rows
            self.go_to(self._position)
            self.refresh_bindings()

        def failed(error: UserError) -> None:
            self._say(plain(f"No next words. {error.message}", "dim"))

        self._asked = run, sentence
        settings = ReadSettings(run=run, sentence=sentence, next=True, off=tuple(self.off))
        work = partial(self.session.answer, "read", settings)
        self.session.fetch(self, work, answered, failed, group="next", is_heavy=True)

    def switch(self, bases: set[int]) -> None:
        self.off ^= bases
        self.ask(*self._asked)

    def go_to(self, position: int) -> None:
        self._position = position
        if position >= len(self._rows):
            self.display = self.display and not self._rows
            return
        row, lines = self._rows[position], {"Next": self._rows[position]["next"]}
        if self.off and "without" in row:
            lines[f"Without {', '.join(map(str, sorted(self.off)))}"] = row["without"]
            lines["Change in %"] = row["changes"] or ["next to none here"]
        width = max(map(len, lines)) + 2
        shown = (plain("") + plain(name.ljust(width), "bold") + plain(" · ".join(each)) for name, each in lines.items())
        self._say(Text("\n").join(shown))

    def _say(self, text: Text) -> None:
        self.update(text)
        self.display = True
