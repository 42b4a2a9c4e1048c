"""Enriching vectors and seeing what it did, and a view of any vectors in three dimensions."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from engine.core.tables import Row, Table
from engine.operations.enrich.settings import STEPS_RESULT
from engine.operations.workspace.inventory import items_table
from engine.store.items import RunItem, VectorItem
from sparsekb_tui.dialogs.dialog import Chooser
from sparsekb_tui.dialogs.operation import ask
from sparsekb_tui.panes.pane import BaseScene, Pane, Visit
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.scene_panel import ScenePanel
from sparsekb_tui.widgets.sheet import Sheet


class Enrich(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "enrich", "New", tooltip="Enrich vectors with a knowledge base"),
        Binding("t", "swap", "3-D/tables", tooltip="Switch between the tables and the 3-D view"),
        Binding("w", "neighbours", "Word", tooltip="Compare a word's neighbours before and after"),
        Binding("p", "similarity", "Pairs", tooltip="Score on a file of rated word pairs"),
        Binding("v", "choose", "Vectors", tooltip="Choose the vectors to show"),
        Binding("escape", "back", "Back"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.sheet, self.scene = Sheet("result"), ScenePanel(session)
        # For each enriched set's id, its tables by key, newest first.
        self._tables: dict[str, dict[str, Table]] = {}
        # Vectors that were asked for in the 3-D view, which takes any.
        self._viewed: VectorItem | None = None
        self._origin = ""

    def compose(self) -> ComposeResult:
        yield from (self.sheet, self.scene)

    @property
    def candidates(self) -> list[VectorItem]:
        return [item for item in self.session.of_kind(VectorItem) if item.operation == "enrich"]

    @property
    def item(self) -> VectorItem | None:
        return self.session.remembered("enriched", self.candidates)

    @property
    def viewed(self) -> VectorItem | None:
        session, every = self.session, self.session.of_kind(VectorItem)
        choices = (self._viewed, self.item, session.input_of(session.run, VectorItem), *every[-1:])
        return next((each for each in choices if each in every), None)

    def arrive(self, request: object) -> None:
        self.remove_class("turning")
        self._viewed, self._origin = None, ""
        if not isinstance(request, BaseScene):
            return super().arrive(request)
        run = next((run for run in self.session.of_kind(RunItem) if run.id == request.run_id), None)
        self._viewed = self.session.input_of(run, VectorItem)
        if self._viewed:
            self.scene.open(self._viewed, run, request.base)
            self._origin = request.origin
            self.action_swap()
        else:
            self.session.tell("This run was imported as finished codes, so it has no vectors to place.")
            self.sheet.take_focus()
        return self.reload()

    def reload(self) -> None:
        item, session = self.item, self.session
        self.set_class(self.viewed is None, "empty")
        self.refresh_bindings()
        if (viewed := self.viewed) and viewed != self.scene.item:
            self.scene.open(viewed, None)
        if item is None:
            step = "Press n to enrich some, or t for a 3-D view." if viewed else "Press 1 to get some data first."
            return self.sheet.say("No enriched vectors yet", "Enriching moves vectors to follow a graph's edges.", step)
        if item.id in self._tables:
            return self._show(item, [])

        def read() -> list[Table]:
            return [Table.from_record(session.workspace.result(item, STEPS_RESULT, version=None))]

        return session.fetch(self, read, partial(self._show, item), group="tables")

    def _show(self, item: VectorItem, tables: list[Table]) -> None:
        older = self._tables.get(item.id, {})
        fresh = {table.key: table for table in tables}
        self._tables[item.id] = fresh | {key: table for key, table in older.items() if key not in fresh}
        if item == self.item:
            self.sheet.show(
                [*self._tables[item.id].values()], f"{item.name}: {item.facts.source}", keep_place=not tables
            )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("neighbours", "similarity"):
            return bool(self.candidates) and not self.has_class("turning")
        if action == "back":
            return self.has_class("turning")
        return {"swap": self.viewed is not None, "choose": len(self._choices) > 1}.get(action, True)

    @property
    def _choices(self) -> list[VectorItem]:
        return self.session.of_kind(VectorItem) if self.has_class("turning") else self.candidates

    def action_swap(self) -> None:
        self.toggle_class("turning")
        (self.scene if self.has_class("turning") else self.sheet.view).focus()

    def action_back(self) -> None:
        if self._origin:
            self.post_message(Visit(self._origin))
        else:
            self.action_swap()

    def action_enrich(self) -> None:
        def made(tables: list[Table]) -> None:
            self._viewed = None
            self.session.choose("enriched", self.candidates[-1])
            self.session.announce(f"{self.candidates[-1].name} is ready, as ordinary vectors.", tables)

        session = self.session
        plain_sets = [item for item in session.of_kind(VectorItem) if item.operation != "enrich"]
        current = [item for item in plain_sets if item == session.input_of(session.run, VectorItem)] or plain_sets
        ask(session, "enrich", {"vectors": current[-1].name} if current else {}, made)

    def action_neighbours(self) -> None:
        if item := self.item:
            ask(self.session, "neighbours", {"vectors": item.name}, partial(self._show, item), hidden=("vectors",))

    def action_similarity(self) -> None:
        if item := self.item:
            values = {"vectors": item.name, "pairs": (item.settings["pairs"] or ["simlex-999"])[0]}
            ask(self.session, "similarity", values, partial(self._show, item), hidden=("vectors",))

    def action_choose(self) -> None:
        session = self.session

        def picked(row: Row | None) -> None:
            if row and (item := session.named(VectorItem, row["name"])):
                self._viewed = item
                if item in self.candidates:
                    session.choose("enriched", item)
                self.reload()

        work = partial(items_table, session.workspace, self._choices, "Vectors")
        session.fetch(self, work, lambda table: self.app.push_screen(Chooser(table), picked), group="dialog")
