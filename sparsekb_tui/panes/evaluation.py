"""Runs side by side: the paper's tables and figures, baselines and other yardsticks."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Grid
from textual.widgets import Static

from engine.core.errors import UserError
from engine.core.plots import plots
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.jobs.records import Step
from engine.operations.evaluate.published import ROWS as PUBLISHED
from engine.operations.evaluate.settings import TABLES, EvaluateSettings
from engine.operations.paths.settings import CoherenceSettings
from engine.store.items import RunItem
from sparsekb_tui.dialogs.dialog import Chooser
from sparsekb_tui.dialogs.form import Form
from sparsekb_tui.dialogs.operation import ask
from sparsekb_tui.dialogs.runs import RunPicker
from sparsekb_tui.panes.pane import Pane
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.plot import PlotView, legend
from sparsekb_tui.widgets.sheet import Sheet

DEFAULT_RUNS = 6
_NEED_COHERENCE = ("coherence", "coherent", "correlation")
_MENU = Table(
    "tables",
    "Tables and figures",
    [Column("title", ""), Column("source", "")],
    [{"key": key, "title": kind.title, "source": kind.source} for key, kind in TABLES.items()],
)


class NotStoredError(UserError):
    pass


class StoredOnly(Progress):
    """Stops an evaluation as soon as it starts real work, which belongs in a job."""

    def stage(self, name: str, total: float = 0) -> None:
        raise NotStoredError("Not computed yet", name)


class Evaluation(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right_square_bracket", "turn(1)", "Next", tooltip="Next table or figure"),
        Binding("left_square_bracket", "turn(-1)", "Previous table or figure", show=False),
        Binding("t", "choose_table", "Tables", tooltip="Choose a table or figure"),
        Binding("space", "choose_runs", "Runs", tooltip="Choose the runs to compare"),
        Binding("c", "coherence", "Coherence", tooltip="Measure the coherence of these runs"),
        Binding("o", "options", "Options", tooltip="Give the QVEC and SEMCAT files, and the number of splits"),
        Binding("p", "published", "Paper", tooltip="Show or hide the paper's own figures"),
        Binding("w", "report", "Report", tooltip="Write an HTML report of these runs"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.menu, self.sheet, self.figures = Sheet("menu"), Sheet("result", shows_legend=True), Grid(id="figures")
        self.legend = Static(id="legend")
        self.menu.view.can_focus = False
        # The settings of jobs started here: None while they run, or how they failed.
        self._jobs: dict[EvaluateSettings, UserError | None] = {}
        self._shown: Table | None = None

    def compose(self) -> ComposeResult:
        yield self.menu
        yield Container(self.figures, self.legend, self.sheet, id="detail")

    def on_mount(self) -> None:
        self.menu.show([_MENU])

    @property
    def runs(self) -> list[RunItem]:
        every = self.session.of_kind(RunItem)
        return [run for run in every if run.id in self.session.memory.get("compared", [])] or every[-DEFAULT_RUNS:]

    @property
    def values(self) -> dict[str, Any]:
        return {"table": "scores", **self.session.memory.get("evaluation", {}), "runs": [run.name for run in self.runs]}

    def _change(self, **changes: Any) -> None:
        self.session.memory["evaluation"] = {**self.values, **changes}
        self._jobs = {settings: None for settings, failure in self._jobs.items() if failure is None}
        self.reload()

    def arrive(self, request: object) -> None:
        self.sheet.take_focus()
        self.reload()

    def reload(self) -> None:
        self.refresh_bindings()
        if not self.runs:
            self._show_plots(None)
            return self.say_there_is_no_run(self.sheet)
        settings = EvaluateSettings.from_values(self.values)
        self.menu.view.go_to("key", settings.table)
        kind, place = TABLES[settings.table], f"{list(TABLES).index(settings.table) + 1} of {len(TABLES)}"
        title = " · ".join(filter(None, (kind.title, kind.source and f"the paper's {kind.source}", place)))

        def say(*lines: str) -> None:
            self._show_plots(None)
            self.sheet.say(title, *lines)

        def show(tables: list[Table]) -> None:
            is_same_table = self._shown is not None and self._shown.key == tables[0].key
            self._show_plots(tables[0])
            is_wanting = settings.table in _NEED_COHERENCE and not tables[0].rows
            table = replace(tables[0], notes=[*tables[0].notes, *["Press c to measure it."] * is_wanting])
            self.sheet.show([table], title, keep_place=is_same_table)

        def failed(error: UserError) -> None:
            if not isinstance(error, NotStoredError):
                return say(error.message, *(["Press o to give the file."] if kind.needs else []))
            if failure := self._jobs.get(settings):
                return say(str(failure), "Choose the table again to try once more.")
            say("Computing it once, as a job. You can look elsewhere meanwhile.")
            return self._compute(settings)

        progress = StoredOnly() if self.session.workspace.is_writable else Progress()
        work = partial(self.session.answer, "evaluate", settings, progress)
        return self.session.fetch(self, work, show, failed, group="table", is_heavy=True)

    def _compute(self, settings: EvaluateSettings) -> None:
        def start() -> None:
            if settings not in self._jobs:
                self._jobs[settings] = None
                self.session.perform("evaluate", settings, lambda _: self._jobs.pop(settings, None), failed)

        def failed(error: UserError) -> None:
            self._jobs[settings] = error
            self.reload()

        # Someone paging past a table does not want it computed.
        self.session.fetch(self, lambda: None, lambda _: start(), group="table", delay=0.4)

    def _show_plots(self, table: Table | None) -> None:
        if table != self._shown:
            self._shown, drawn = table, plots(table) if table else []
            self.set_class(bool(drawn), "plotting")
            self.sheet.view.shows_notes = not drawn or self.is_wide
            self.legend.update(legend(drawn[0]) if drawn else "")
            self.figures.remove_children()
            self.figures.mount_all(map(PlotView, drawn))
            self.figures.styles.grid_size_columns = 3 if len(drawn) > 4 or len(drawn) == 3 else min(2, len(drawn)) or 1

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        key = self.values["table"]
        applies = {"coherence": key in _NEED_COHERENCE, "published": key in PUBLISHED}
        return bool(self.runs) and applies.get(action, True)

    def action_turn(self, step: int) -> None:
        keys = list(TABLES)
        self._change(table=keys[(keys.index(self.values["table"]) + step) % len(keys)])

    def action_choose_table(self) -> None:
        def picked(row: Row | None) -> None:
            if row:
                self._change(table=row["key"])

        self.app.push_screen(Chooser(_MENU, ("key", self.values["table"])), picked)

    def action_choose_runs(self) -> None:
        def picked(ids: list[str] | None) -> None:
            if ids:
                self.session.memory["compared"] = ids
                self._change()

        self.app.push_screen(RunPicker(self.session, self.runs), picked)

    def action_published(self) -> None:
        self._change(published=not self.values.get("published"))

    def action_coherence(self) -> None:
        self.session.enqueue(
            [Step("coherence", CoherenceSettings(run=run.name, seed=run.settings["seed"])) for run in self.runs]
        )

    def action_options(self) -> None:
        def submit(settings: EvaluateSettings, form: Form) -> None:
            form.close()
            self._change(**settings.record())

        self.app.push_screen(
            Form(
                self.session,
                "Evaluation options",
                EvaluateSettings,
                self.values,
                submit,
                ("runs", "table"),
                folds=False,
            )
        )

    def action_report(self) -> None:
        ask(self.session, "report", {**self.values, "file": "report.html"})
