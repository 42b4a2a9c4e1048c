"""Pages about a base, a word or a concept, with a trail back."""

from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from engine.core.errors import UserError
from engine.core.tables import Row, Table
from engine.operations.explore.stored_detail import stored_tables
from engine.operations.registry import OPERATIONS
from engine.operations.runs.listing import BaseRows
from engine.store.items import RunItem
from sparsekb_tui.dialogs.runs import RunPicker
from sparsekb_tui.panes.base_actions import DWELL_SECONDS, BasePane, with_trial
from sparsekb_tui.panes.pane import Place, Visit
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.sheet import Sheet

TRAIL_LENGTH = 100
# On a wide screen, these tables go in a second column.
_ASIDE = {"promotes", "lowers", "histogram", "weaker", "nearest", "opposite", "dense", "sparse", "edges", "found"}
# A run on occurrences leads with its sentences, below the values that they can be narrowed to.
_LEADING = {"sentences", "promotes", "senses", "uses"}


class Explore(BasePane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,backspace", "back", "Back"),
        Binding("m", "match", "Match in", tooltip="Choose the runs in which this base's best match is sought"),
        Binding("P", "measure", "Promotes", show=False, tooltip="Run the model to measure what this base promotes"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.main, self.aside = Sheet("main"), Sheet("aside")
        self.main.view.shows_titles = True
        self.trail = [Place(*place) for place in session.memory.get("trail", [])]
        # Where the cursor was at each earlier step of the trail.
        self._cursors: dict[int, int] = {}
        self._base: tuple[RunItem, Row] | None = None
        # What the workspace was like when the page on show was finished.
        self._state: object = None
        self._page: tuple[Place, list[Table]] | None = None
        # The page whose sentences are narrowed to a value of a column, and that value.
        self._only: dict[Place, str] = {}
        # The runs whose model the user has asked for.
        self._measured: set[str] = set()

    def compose(self) -> ComposeResult:
        yield from (self.main, self.aside)

    def arrive(self, request: object) -> None:
        """A request is a `Place` to open."""
        if isinstance(request, Place):
            self._cursors[len(self.trail)] = self.main.view.cursor
            earlier = self.trail[-TRAIL_LENGTH:] if request.origin == "Explore" else []
            if not earlier or earlier[-1][:3] != request[:3]:
                self.trail = [*earlier, request]
                self._cursors.pop(len(self.trail), None)
            self._enter_run()
        super().arrive(request)

    def _enter_run(self) -> None:
        for run in self.session.of_kind(RunItem):
            if run.id == self.trail[-1].run_id:
                self.session.choose("run", run)

    def base_at_hand(self) -> tuple[RunItem, Row] | None:
        return self._base

    def on_resize(self) -> None:
        if self._page and self.aside.display != self.is_wide:
            self._show(*self._page)

    def reload(self) -> None:
        session, runs = self.session, {run.id: run for run in self.session.of_kind(RunItem)}
        self.trail = [place for place in self.trail if place.run_id in runs]
        if self.trail and session.run and (last := self.trail[-1]).run_id != session.run.id:
            # The user has changed runs. A word or concept means the same there, but a base's number does not.
            self.trail = [] if last.kind == "base" else [last._replace(run_id=session.run.id, origin="Bases")]
        session.memory["trail"] = [list(place) for place in self.trail]
        state = self.trail and (self.trail[-1], session.state_of(runs[self.trail[-1].run_id]))
        if state and state == self._state:
            return None
        self._base = self._state = None
        self.refresh_bindings()
        if not self.trail:
            self._page, self.aside.display = None, False
            if not runs:
                return self.say_there_is_no_run(self.main)
            return self.main.say("Explore", "Press f to find a word, concept or base, or r for a random base.")
        place = self.trail[-1]
        run = runs[place.run_id]

        def failed(error: UserError) -> None:
            if run.id in self._measured:  # The page is good without the model.
                self._measured.remove(run.id)
                session.complain(error)
                return look_up()
            return self._show(place, [Table("failure", error.title, [], [], [error.message])])

        def finished(tables: list[Table]) -> None:
            self._state = state
            self._show(place, tables)
            if self._base and self._base[1]["rule"]:  # It waits a moment, as the user may be passing through.
                work = partial(with_trial, session.workspace, *self._base, tables)
                session.fetch(self, work, partial(self._show, place), group="page", is_heavy=True, after=DWELL_SECONDS)

        def look_up() -> None:
            values = {"run": run.name, place.kind: place.key}
            if place.kind == "base":
                values["against"] = ",".join(other.name for other in self._matched_in(run))
                values |= {"misses": "no", "promotes": str(run.id in self._measured)}
                values |= {"only": self._only[place]} if place in self._only else {}
            settings = OPERATIONS[place.kind].settings.from_values(values)
            work = partial(session.answer, place.kind, settings)
            session.fetch(self, work, finished, failed, group="page", is_heavy=True)

        def read_stored() -> tuple[Row, list[Table]]:
            row = BaseRows(session.workspace, run)[int(place.key)]
            return row, stored_tables(session.workspace, run, row)

        def show_stored(stored: tuple[Row, list[Table]]) -> None:
            self._base = run, stored[0]
            self.refresh_bindings()
            if not self._page or self._page[0] is not place:
                self._show(place, stored[1])
            look_up()

        if place.kind == "base":  # What is stored comes at once; the rest follows.
            return session.fetch(self, read_stored, show_stored, failed, group="page")
        if not self._page or self._page[0] is not place:
            self._show(place, [Table("waiting", "", [], [], ["Looking it up…"])])
        return look_up()

    def _show(self, place: Place, tables: list[Table]) -> None:
        is_same_page = self._page is not None and self._page[0] is place
        self._page = place, tables
        tables = sorted(tables, key=lambda table: (not table.leads, table.key != "values", table.key not in _LEADING))
        aside = [table for table in tables if self.is_wide and table.key in _ASIDE]
        trail = " › ".join(f"base {each.key}" if each.kind == "base" else each.key for each in self.trail[-4:])
        self.main.show([table for table in tables if table not in aside], trail, keep_place=is_same_page)
        self.aside.show(aside, "", keep_place=is_same_page)
        self.aside.display = self.is_wide and tables[0].key != "failure"
        if len(tables) > 3 and (cursor := self._cursors.pop(len(self.trail), 0)):
            self.main.view.action_move(cursor - self.main.view.cursor)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        applies = {"back": bool(self.trail), "match": self._base is not None}
        applies["measure"] = bool(self._base and self.has_model_to_change(self._base[0]))
        return applies.get(action, super().check_action(action, parameters))

    def _matched_in(self, run: RunItem) -> list[RunItem]:
        ticked = self.session.memory.get("matched_in", {}).get(run.id, [])
        return [other for other in self.session.of_kind(RunItem) if other.id in ticked and other != run]

    def action_measure(self) -> None:
        if self._base:
            self._measured.add(self._base[0].id)
            self._state = None
            self.reload()

    def action_match(self) -> None:
        if not self._base:
            return
        run = self._base[0]

        def picked(ids: list[str] | None) -> None:
            if ids:
                self.session.memory.setdefault("matched_in", {})[run.id] = ids
                self._state = None
                self.reload()

        self.app.push_screen(RunPicker(self.session, self._matched_in(run)), picked)

    @on(Sheet.Opened)
    def _narrow(self, event: Sheet.Opened) -> None:
        if event.link and event.link.link == "value":
            event.stop()
            only = {self.trail[-1]: f"{event.row['column']}={event.row['value']}"}
            self._only, self._state = {} if only == self._only else only, None
            narrowed = f"The sentences below are now of “{event.row['value']}”. ] goes there, and Enter here undoes it."
            self.session.tell(narrowed if self._only else "The sentences below are of all texts again.")
            self.reload()

    def action_back(self) -> None:
        if len(self.trail) > 1:
            self.trail.pop()
            self._enter_run()
            self.arrive(None)
        else:
            self.post_message(Visit(self.trail[0].origin))
