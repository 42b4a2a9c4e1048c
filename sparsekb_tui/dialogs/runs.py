"""Choosing several runs."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from engine.core.tables import Column, Table
from engine.store.items import RunItem
from sparsekb_tui.dialogs.dialog import Dialog
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.sheet import ChoiceSheet, Sheet

_COLUMNS = [
    Column("name", "Run"),
    Column("chosen", "Compare"),
    Column("method", "Method"),
    Column("bases", "Bases", "int"),
]


class RunPicker(Dialog[list[str]]):
    """Answers with the ids of the ticked runs."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "tick", "Tick or untick")]

    def __init__(self, session: Session, chosen: list[RunItem]) -> None:
        super().__init__()
        self.runs, self.chosen = session.of_kind(RunItem), {run.id for run in chosen}
        self.sheet = ChoiceSheet()

    def content(self) -> ComposeResult:
        yield self.sheet

    def on_mount(self) -> None:
        self.sheet.styles.height = len(self.runs) + 4
        self._list()

    def _list(self) -> None:
        rows = [
            {**run.facts.record(), "id": run.id, "name": run.name, "chosen": "✓" * (run.id in self.chosen)}
            for run in self.runs
        ]
        self.sheet.show(
            [Table("runs", "Space ticks a run; Enter compares those ticked", _COLUMNS, rows)], keep_place=True
        )

    def action_tick(self) -> None:
        if row := self.sheet.view.row:
            self.chosen ^= {row["id"]}
            self._list()

    @on(Sheet.Opened)
    def _done(self, event: Sheet.Opened) -> None:
        event.stop()
        self.dismiss(sorted(self.chosen) or [event.row["id"]])
