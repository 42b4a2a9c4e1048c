"""Every base of the current run, best first, with the one under the cursor in detail."""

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
from engine.store.workspace import Workspace
from sparsekb_tui.dialogs.operation import ask
from sparsekb_tui.panes.base_actions import BasePane, all_words, with_trial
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
        # The detail's tables, until its rule is run.
        self._untried: list[Table] = []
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
            self.set_class(bool(unmarked.rule_scores), "ruled")
            base, bases = (
                view.row["base"] if view.row and view.cursor else None,
                unmarked.with_marks(session.marks_of(run)),
            )
            sample = [bases[place] for place in (*range(0, len(bases), len(bases) // _SAMPLE + 1), -1)]
            table = LongTable(**{**vars(bases.outline), "rows": sample}, source=bases)
            self.listing.show([table], self._title(bases), keep_place=is_same_run)
            view.go_to("base", base if is_same_run else session.memory.get("bases", {}).get(run.id))
            if table.notes and not (bases.scores["strong"] or bases.rule_scores or is_same_run):
                session.tell(table.notes[0])
            self.refresh_bindings()
        if self._sort_key:
            view.sort_by(self._sort_key)
            self._sort_key = None

    def _title(self, bases: BaseList) -> str:
        if scores := bases.rule_scores:
            return f"{len(bases):,} bases · their rules' median score is {scores[len(scores) // 2]:.2f}"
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
        self._described, self._extended, self._untried = row, None, []
        self.session.memory.setdefault("bases", {})[run.id] = row["base"]
        work = partial(_detail, self.session.workspace, run, row, self.has_class("ruled"))

        def show(tables: list[Table]) -> None:
            self._show_detail(tables)
            self._untried = tables * bool(row["rule"])
            self._try_rule()

        def show_stored(tables: list[Table]) -> None:
            self._show_detail(tables)
            self.session.fetch(self, work, show, group="detail", is_heavy=True)

        if row["rule"] and self.session.is_querying:  # The rule need not wait for the sentences.
            self.session.fetch(self, partial(work, has_sentences=False), show_stored, group="detail")
        else:
            self.session.fetch(self, work, show, group="detail", is_heavy=run.is_in_context)

    def _show_detail(self, tables: list[Table], keep_place: bool = False) -> None:
        title = tables[0].title if tables[0].leads else next(each.title for each in tables if each.key == "words")
        apart = [] if self.has_class("ruled") else tables[-1:]
        self.words.show(tables[: len(tables) - len(apart)], title, keep_place=keep_place)
        self.concepts.show(apart)

    def _try_rule(self) -> None:
        """The first time takes seconds, so it is done only for a reader of the detail, or to score their own rule."""
        run, row = self._run, self._described
        if run and row and self._untried and (row["own_label"] or self.words.view.has_focus):
            work, self._untried = partial(with_trial, self.session.workspace, run, row, self._untried), []
            self.session.fetch(self, work, partial(self._show_detail, keep_place=True), group="detail", is_heavy=True)

    @on(Sheet.Moved, "#words")
    def _page_on(self) -> None:
        """At the last stored word, the rest of the base's words follow."""
        self._try_rule()
        view, row = self.words.view, self._described
        is_at_end = view.has_focus and view.cursor + 1 == view.row_count and view.sections[-1].table.key == "words"
        if self._run and row and row is not self._extended and is_at_end:
            self._extended, above = row, [section.table for section in view.sections[:-1]]

            def show(table: Table) -> None:
                self.words.show([*above, table], self.words.heading, keep_place=True)

            work = partial(all_words, self.session.workspace, self._run, row)
            self.session.fetch(self, work, show, group="detail", is_heavy=True)


def _detail(workspace: Workspace, run: RunItem, row: Row, has_rules: bool, has_sentences: bool = True) -> list[Table]:
    """The words come last of their sheet, so that more can follow."""
    words, concepts, *rule = stored_tables(workspace, run, row)
    if not (run.is_in_context and has_sentences):
        return rule or [words, concepts]
    from engine.operations.explore.sentences import base_sentences  # Loads NumPy.

    sentences = base_sentences(workspace, run, row["base"])
    if has_rules:
        return [*rule, *sentences, concepts, words]
    # The sentences push the words' notes, such as an imported explanation, out of sight.
    return [*sentences, replace(words, notes=[]), replace(concepts, notes=words.notes + concepts.notes)]
