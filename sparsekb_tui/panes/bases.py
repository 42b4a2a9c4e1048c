"""Every base of the current run, with the one under the cursor in detail."""

from dataclasses import replace
from functools import partial

from textual import on
from textual.app import ComposeResult

from engine.core.tables import Row, Table
from engine.operations.explore.stored_detail import stored_tables
from engine.operations.runs.listing import bases_table
from engine.store.items import RunItem
from sparsekb_tui.panes.base_actions import BasePane
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.drawn import Box
from sparsekb_tui.widgets.sheet import Sheet


class Bases(BasePane):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.listing = Sheet("listing", shows_notes=False)
        self.words, self.concepts = Sheet("words"), Sheet("concepts")
        self._run: RunItem | None = None
        self._described: Row | None = None
        self._sort_key: object = None

    def compose(self) -> ComposeResult:
        yield self.listing
        yield Box(self.words, self.concepts, id="detail")

    def arrive(self, request: object) -> None:
        """A request is the key of a column to sort by."""
        self._sort_key = request
        super().arrive(request)

    def base_at_hand(self) -> tuple[RunItem, Row] | None:
        return (self._run, row) if self._run and (row := self.listing.view.row) else None

    def reload(self) -> None:
        run = self.session.run
        self.set_class(run is None, "empty")
        if run is None:
            self._run = None
            return self.say_there_is_no_run(self.listing)

        def show(table: Table) -> None:
            is_same_run, self._run = self._run is not None and self._run.id == run.id, run
            base, view = self.session.memory.get("bases", {}).get(run.id), self.listing.view
            labelled = sum(bool(row["concepts"]) for row in table.rows)
            self.listing.show([table], f"Bases · {labelled:,} of {len(table.rows):,} labelled", keep_place=is_same_run)
            if table.notes and not (labelled or is_same_run):
                self.session.tell(table.notes[0])
            if not view.sort_by(self._sort_key):
                view.go_to("base", base)
            self._sort_key = None
            self.refresh_bindings()

        return self.session.fetch(self, partial(bases_table, self.session.workspace, run), show, group="list")

    @on(Sheet.Moved, "#listing")
    def _describe(self) -> None:
        at_hand = self.base_at_hand()
        if at_hand is None and self._described is not None:
            self._described = None
            self.workers.cancel_group(self, "detail")
            self.words.say("")
            self.concepts.say("")
        if at_hand is None or at_hand[1] is self._described:
            return
        run, row = at_hand
        self._described = row
        self.session.memory.setdefault("bases", {})[run.id] = row["base"]

        def look_up() -> list[Table]:
            tables = stored_tables(self.session.workspace, run, row)
            if not run.facts.rows:
                return tables
            from engine.operations.explore.sentences import base_sentences  # Loads NumPy.

            # The first table's notes would take a line from its few rows.
            top, weaker = base_sentences(self.session.workspace, run, row["base"])
            return [replace(top, notes=[]), weaker, *tables]

        def show(tables: list[Table]) -> None:
            self.words.show(tables[:-1], tables[-2].title)
            self.concepts.show(tables[-1:])

        self.session.fetch(self, look_up, show, group="detail", is_heavy=bool(run.facts.rows))
