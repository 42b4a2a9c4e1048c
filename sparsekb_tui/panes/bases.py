"""Every base of the current run, strongest first, with the one under the cursor in detail."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from engine.core.tables import Row, Table
from engine.operations.explore.stored_detail import stored_tables
from engine.operations.runs.base_list import BaseList
from engine.store.items import RunItem
from sparsekb_tui.dialogs.operation import ask
from sparsekb_tui.panes.base_actions import BasePane, all_words
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.box import Box
from sparsekb_tui.widgets.rows import LongTable
from sparsekb_tui.widgets.sheet import Sheet

# So many rows, evenly spread, set the widths of the columns.
_SAMPLE = 40


class Bases(BasePane):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("L", "relabel", "Relabel", show=False, tooltip="Relabel this run")]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.listing = Sheet("listing", shows_notes=False)
        self.words, self.concepts = Sheet("words"), Sheet("concepts")
        self._run: RunItem | None = None
        self._bases: BaseList | None = None
        # The run and revision that were last read, and the state that is on show.
        self._read: object = None
        self._state: object = None
        self._described: Row | None = None
        self._extended: Row | None = None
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
        session, run = self.session, self.session.run
        self.set_class(run is None, "empty")
        if run is None:
            self._run = self._read = None
            return self.say_there_is_no_run(self.listing)
        wanted = run, session.revision
        if self._bases is not None and self._read == wanted:
            return self._show(run, self._bases)

        def read(bases: BaseList) -> None:
            self._bases, self._read = bases, wanted
            self._show(run, bases)

        if self._run is None or self._run.id != run.id:
            self._run = self._read = None
            self.listing.say("Bases", f"Reading {run.facts.bases:,} bases…")
        return session.fetch(self, partial(BaseList, session.workspace, run), read, group="list")

    def _show(self, run: RunItem, unmarked: BaseList) -> None:
        session, view, is_same_run = self.session, self.listing.view, self._run is not None
        if not is_same_run or self._state != (self._read, session.state_of(run)):
            self._run, self._state, self._described = run, (self._read, session.state_of(run)), None
            base, bases = (
                view.row["base"] if view.row and view.cursor else None,
                unmarked.with_marks(session.marks_of(run)),
            )
            sample = [bases[place] for place in (*range(0, len(bases), len(bases) // _SAMPLE + 1), -1)]
            table = LongTable(**{**vars(bases.outline), "rows": sample}, source=bases)
            self.listing.show([table], self._title(bases), keep_place=is_same_run)
            view.go_to("base", base if is_same_run else session.memory.get("bases", {}).get(run.id))
            if table.notes and not (bases.scores["strong"] or is_same_run):
                session.tell(table.notes[0])
            self.refresh_bindings()
        if self._sort_key:
            view.sort_by(self._sort_key)
            self._sort_key = None

    def _title(self, bases: BaseList) -> str:
        strong, weak, count = bases.scores["strong"], bases.scores["weak"], len(bases)
        return f"{count:,} bases · labels: {strong:,} strong, {weak:,} weak, {count - strong - weak:,} none"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._run is not None if action == "relabel" else super().check_action(action, parameters)

    def action_relabel(self) -> None:
        if self._run:
            ask(self.session, "relabel", {"run": self._run.name})

    @on(Sheet.Moved, "#listing")
    def _describe(self) -> None:
        at_hand = self.base_at_hand()
        if at_hand is None and self._described is not None:
            self._described = None
            self.workers.cancel_group(self, "detail")
            self.words.say("")
            self.concepts.say("")
        if at_hand is None or at_hand[1] == self._described:
            return
        run, row = at_hand
        self._described, self._extended = row, None
        self.session.memory.setdefault("bases", {})[run.id] = row["base"]

        def look_up() -> list[Table]:
            tables = stored_tables(self.session.workspace, run, row)
            if not run.is_in_context:
                return tables
            from engine.operations.explore.sentences import base_sentences  # Loads NumPy.

            # The sentences push the words' notes, such as an imported explanation, out of sight.
            words, concepts = replace(tables[0], notes=[]), replace(tables[1], notes=tables[0].notes + tables[1].notes)
            return [*base_sentences(self.session.workspace, run, row["base"]), words, concepts]

        def show(tables: list[Table]) -> None:
            self.words.show(tables[:-1], tables[-2].title)
            self.concepts.show(tables[-1:])

        self.session.fetch(self, look_up, show, group="detail", is_heavy=run.is_in_context)

    @on(Sheet.Moved, "#words")
    def _page_on(self) -> None:
        """At the last stored word, the rest of the base's words follow."""
        view, row = self.words.view, self._described
        if self._run and row and row is not self._extended and view.has_focus and view.cursor + 1 == view.row_count:
            self._extended, above = row, [section.table for section in view.sections[:-1]]

            def show(table: Table) -> None:
                self.words.show([*above, table], self.words.heading, keep_place=True)

            work = partial(all_words, self.session.workspace, self._run, row)
            self.session.fetch(self, work, show, group="detail", is_heavy=True)
