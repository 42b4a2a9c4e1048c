"""Runs: building them, watching them build, and looking after them."""

from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from engine.core.tables import Row, Table
from engine.operations.evaluate.settings import TABLES
from engine.operations.runs.listing import runs_table
from engine.store.items import Item, KnowledgeItem, RunItem, VectorItem
from sparsekb_tui.dialogs.operation import ask
from sparsekb_tui.panes.items import ItemPane
from sparsekb_tui.panes.pane import Visit
from sparsekb_tui.widgets.job_view import JobView
from sparsekb_tui.widgets.sheet import Sheet


class Runs(ItemPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "make('build')", "New run", tooltip="Build a new run"),
        Binding("S", "study", "Study", tooltip="Study: build and compare methods, seeds, sizes or layers"),
        Binding("T", "from_text", "Text", tooltip="Build a run straight from a text and a model"),
        Binding("A", "autoencoder", "Autoencoder", tooltip="Label a sparse autoencoder (SAE), published or your own"),
        Binding("w", "write('export')", "Write", tooltip="Write this run's codes, dictionary and labels to a folder"),
        Binding("W", "write('projector')", "Write this run for the Embedding Projector", show=False),
        Binding("i", "make('codes import')", "Import finished sparse codes", show=False),
        Binding("I", "make('examples import')", "Import examples of a model's features", show=False),
        Binding("L", "relabel", "Relabel this run", show=False),
    ]

    def compose(self) -> ComposeResult:
        yield from (self.listing, JobView(self.session), self.details)

    def on_mount(self) -> None:
        self.session.ticked.subscribe(self, self._make_room)
        self._make_room()

    def _make_room(self, _: None = None) -> None:
        self.set_class(bool(self.session.active_jobs), "busy")

    def item_of(self, row: Row) -> Item | None:
        return self.session.named(RunItem, row["run"])

    def reload(self) -> None:
        session, runs = self.session, self.session.of_kind(RunItem)
        if not runs:
            self.details.say("Details", "A run is a dictionary with its codes and labels.")
            has_data = bool(session.of_kind(VectorItem)) and bool(session.of_kind(KnowledgeItem))
            return self.listing.say("No run yet", "Press n to build one." if has_data else "Press 1 to get data first.")

        def show(table: Table) -> None:
            before = self.listing.view.sections[0].table.rows if self.listing.view.sections else []
            self.show_listing(table)
            if session.run and len(table.rows) > len(before):
                self.listing.view.go_to("run", session.run.name)

        return session.fetch(self, partial(runs_table, session.workspace, runs), show, group="list")

    @on(Sheet.Opened, "#listing")
    def _open(self, event: Sheet.Opened) -> None:
        event.stop()
        if item := self.item:
            self.session.choose("run", item)
            self.post_message(Visit("Bases"))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.item is not None if action in ("write", "relabel") else super().check_action(action, parameters)

    def action_make(self, command: str) -> None:
        ask(self.session, command, done=self._built)

    def action_from_text(self) -> None:
        title, fields = "Learn and label a model's bases on a text", ("text", "model", "layers", "kb", "name")
        ask(self.session, "build", {"vectors": None}, self._built, title=title, only=fields)

    def action_autoencoder(self) -> None:
        title, fields = (
            "Label a sparse autoencoder, on vectors or on a text",
            ("autoencoder", "vectors", "text", "model", "kb", "name"),
        )
        ask(self.session, "build", {"vectors": None}, self._built, title=title, only=fields)

    def _built(self, tables: list[Table]) -> None:
        row = tables[0].rows[0]
        news = f"{row['run']} is ready: {row['strong']:,} of {row['bases']:,} bases have a strong label."
        self.session.announce(news, tables)
        # Someone reading another run is left with it.
        if self.display and (run := self.item_of(row)):
            self.session.choose("run", run)
            self.listing.view.go_to("run", run.name)

    def action_study(self) -> None:
        def done(tables: list[Table]) -> None:
            rows = (row for table in tables for row in table.rows if "run" in row)
            run = next(filter(None, map(self.item_of, rows)), None)
            if run and self.display and self.screen.is_active:
                self.session.choose("run", run)
                self.post_message(Visit("Evaluation", tables[0].key if tables[0].key in TABLES else None))
            self.session.announce(
                "The study is done. J shows its result, and 6 compares any run with its siblings.", tables
            )

        ask(self.session, "study", done=done)

    def action_write(self, command: str) -> None:
        if item := self.item:
            ask(self.session, command, {"run": item.name, "folder": f"{item.name}-{command}"})

    def action_relabel(self) -> None:
        if item := self.item:
            ask(self.session, "relabel", {"run": item.name})
