"""Enriching vectors, and seeing what it did: scores, neighbours and a view in three dimensions."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from engine.core.tables import Row, Table
from engine.operations.enrich.settings import STEPS_RESULT
from engine.operations.workspace.inventory import items_table
from engine.store.items import VectorItem
from sparsekb_tui.dialogs.dialog import Chooser
from sparsekb_tui.dialogs.operation import ask
from sparsekb_tui.panes.pane import Pane
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.scene_panel import ScenePanel
from sparsekb_tui.widgets.sheet import Sheet


class Enrich(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "enrich", "New", tooltip="Enrich vectors with a knowledge base"),
        Binding("t", "swap", "3-D/tables", tooltip="Switch between the tables and the 3-D view"),
        Binding("w", "neighbours", "Word", tooltip="Compare a word's neighbours before and after"),
        Binding("p", "similarity", "Pairs", tooltip="Score on a file of rated word pairs"),
        Binding("v", "choose", "Vectors", tooltip="Choose among the enriched vectors"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.sheet, self.scene = Sheet("result"), ScenePanel(session)
        # For each enriched set's id, its tables by key, newest first.
        self._tables: dict[str, dict[str, Table]] = {}

    def compose(self) -> ComposeResult:
        yield from (self.sheet, self.scene)

    @property
    def candidates(self) -> list[VectorItem]:
        return [item for item in self.session.of_kind(VectorItem) if item.inputs]

    @property
    def item(self) -> VectorItem | None:
        return self.session.remembered("enriched", self.candidates)

    def arrive(self, request: object) -> None:
        self.remove_class("turning")
        super().arrive(request)

    def reload(self) -> None:
        item, session = self.item, self.session
        self.set_class(item is None, "empty")
        self.refresh_bindings()
        if item is None:
            step = "Press n to enrich some." if session.of_kind(VectorItem) else "Press 1 to get some data first."
            return self.sheet.say("No enriched vectors yet", "Enriching moves vectors to follow a graph's edges.", step)
        self.scene.open(item)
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
        needed = {"enrich": 0, "choose": 2}.get(action, 1)
        return len(self.candidates) >= needed and not (self.scene.has_focus and action in ("neighbours", "similarity"))

    def action_swap(self) -> None:
        self.set_class(not self.scene.has_focus, "turning")
        (self.scene if self.has_class("turning") else self.sheet.view).focus()

    def action_enrich(self) -> None:
        def made(_: list[Table]) -> None:
            self.session.choose("enriched", self.candidates[-1])
            self.session.tell(f"{self.candidates[-1].name} is ready, as ordinary vectors.")

        plain_sets = [item for item in self.session.of_kind(VectorItem) if not item.inputs]
        ask(self.session, "enrich", {"vectors": plain_sets[-1].name} if plain_sets else {}, made)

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
                session.choose("enriched", item)

        work = partial(items_table, session.workspace, self.candidates, "Enriched vectors")
        session.fetch(self, work, lambda table: self.app.push_screen(Chooser(table), picked))
