"""Runs side by side: the paper's tables and figures, baselines and other yardsticks."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from engine.core.errors import UserError
from engine.core.tables import Column, Row, Table
from engine.jobs.records import Step
from engine.operations.evaluate.comparison import stored_table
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
from sparsekb_tui.task import Task
from sparsekb_tui.widgets.result_view import ResultView
from sparsekb_tui.widgets.sheet import Sheet

_NEED_COHERENCE = ("coherence", "coherent", "correlation")
_ASKS = {
    "scores": "How well do labels fit their bases?",
    "sparsity": "How sparse and how exact are the codes?",
    "coherence": "Are top words close in the graph?",
    "coherent": "Which bases' words are closest?",
    "correlation": "Do close words mean good labels?",
    "shared": "Do runs find the same concepts?",
    "atoms": "How alike are the bases' directions?",
    "overlap": "Do words lie near their own bases?",
    "cumulative": "How do scores fall, best base to worst?",
    "seeds": "Does a method win, over several seeds?",
    "layers": "How do bases change with depth?",
    "rules": "Do the rules say when bases fire?",
    "baselines": "What would random or dense codes score?",
    "splits": "How much do scores vary by chance?",
    "stability": "Does another run find the same bases?",
    "intrusion": "Does a foreign word stand out in a base?",
    "identification": "Does a label pick out its own base?",
    "qvec": "Do bases match WordNet's supersenses?",
    "semcat": "Do bases match known categories?",
}
_TITLE, _SOURCE = Column("title", "Table"), Column("source", "Balogh et al.")
_MENU = Table(
    "tables",
    "Tables and figures",
    [_TITLE, Column("asks", "What it asks"), _SOURCE],
    [
        {"key": key, "title": each.title, "asks": _ASKS.get(key, ""), "source": each.source}
        for key, each in TABLES.items()
    ],
)


class Evaluation(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right_square_bracket", "turn(1)", "Next", tooltip="Next table or figure"),
        Binding("left_square_bracket", "turn(-1)", "Previous table or figure", show=False),
        Binding("t", "choose_table", "Tables", tooltip="Choose a table or figure"),
        Binding("space", "choose_runs", "Runs", tooltip="Choose the runs to compare"),
        Binding("c,enter", "compute", "Compute", tooltip="Compute this table, or measure these runs' coherence"),
        Binding("o", "options", "Options", tooltip="Give the QVEC and SEMCAT files, and the number of splits"),
        Binding("p", "published", "Paper", tooltip="Show or hide the paper's own figures"),
        Binding("w", "report", "Report", tooltip="Write an HTML report of these runs"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.menu, self.result = Sheet("menu"), ResultView(session)
        self.menu.view.can_focus = False
        # What was started here: its task, then how it failed or, where nothing can be stored, its table.
        self._started: dict[EvaluateSettings, Task | UserError | Table] = {}
        self._is_wanting = False

    def compose(self) -> ComposeResult:
        yield from (self.menu, self.result)

    def on_mount(self) -> None:
        self.menu.show([replace(_MENU, columns=[_TITLE, _SOURCE])])

    @property
    def runs(self) -> list[RunItem]:
        """Those that were ticked while this run was current, or else its siblings."""
        session = self.session
        ticked = session.memory.get("compared_with", {}).get(session.run and session.run.id, [])
        return [run for run in session.of_kind(RunItem) if run.id in ticked] or session.siblings

    @property
    def values(self) -> dict[str, Any]:
        return {"table": "scores", **self.session.memory.get("evaluation", {}), "runs": [run.name for run in self.runs]}

    def _change(self, *, computes: bool = False, **changes: Any) -> None:
        self.session.memory["evaluation"] = {**self.values, **changes}
        self.reload(computes=computes)

    def arrive(self, request: object) -> None:
        """A request is the key of a table."""
        self.result.sheet.take_focus()
        self._change(computes=bool(request), table=request or self.values["table"])

    def reload(self, *, computes: bool = False) -> None:
        """Show what is stored. Nothing is computed unless the user asked for this very table."""
        self._want(False)
        if not self.runs:
            self.result.say("")
            return self.say_there_is_no_run(self.result.sheet)
        settings = EvaluateSettings.from_values(self.values)
        self.menu.view.go_to("key", settings.table)
        kind, place = TABLES[settings.table], f"{list(TABLES).index(settings.table) + 1} of {len(TABLES)}"
        title = f"{kind.title} · {place}"

        def show(stored: Table | None) -> None:
            started, is_of_paths = self._started.get(settings), settings.table in _NEED_COHERENCE
            table = stored or (started if isinstance(started, Table) else None)
            if isinstance(started, Task) and self.session.is_running(started) and (is_of_paths or not table):
                self.result.follow(title, started)
            elif table:
                self._want(is_of_paths)
                advice = ["Press c to measure it."] * (is_of_paths and not table.rows)
                is_same = self.result.sheet.heading == title
                self.result.show([replace(table, notes=[*table.notes, *advice])], title, keep_place=is_same)
            elif computes:
                self.action_compute()
            else:
                self._want(True)
                cause = str(started) if isinstance(started, UserError) else "This table has not been computed yet."
                names = ", ".join(settings.runs)
                self.result.say(
                    title,
                    _ASKS.get(settings.table, ""),
                    "",
                    cause,
                    f"Press Enter to compute it for {names}. The result is kept.",
                )

        def failed(error: UserError) -> None:
            self.result.say(title, error.message, *(["Press o to give the file."] if kind.needs else []))

        work = partial(stored_table, self.session.workspace, settings)
        return self.session.fetch(self, work, show, failed, group="table", is_heavy=True)

    def _want(self, is_wanting: bool) -> None:
        self._is_wanting = is_wanting
        self.refresh_bindings()

    def action_compute(self) -> None:
        settings = EvaluateSettings.from_values(self.values)

        def ended(outcome: Table | UserError) -> None:
            self._started[settings] = outcome
            self.reload()

        def done(tables: list[Table]) -> None:
            if not self.session.workspace.is_writable:
                ended(tables[0])

        if settings.table in _NEED_COHERENCE:
            steps = [
                Step("coherence", CoherenceSettings(run=run.name, seed=run.settings["seed"], keep=True))
                for run in self.runs
            ]
            task = self.session.enqueue(steps)
            self._started |= {replace(settings, table=key): task for key in _NEED_COHERENCE}
        else:
            self._started[settings] = self.session.perform("evaluate", settings, done, ended)
        self.reload()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        applies = {"compute": self._is_wanting, "published": self.values["table"] in PUBLISHED}
        return bool(self.runs) and applies.get(action, True)

    def action_turn(self, step: int) -> None:
        keys = list(TABLES)
        self._change(table=keys[(keys.index(self.values["table"]) + step) % len(keys)])

    def action_choose_table(self) -> None:
        def picked(row: Row | None) -> None:
            if row:
                self._change(computes=True, table=row["key"])

        self.app.push_screen(Chooser(_MENU, ("key", self.values["table"])), picked)

    def action_choose_runs(self) -> None:
        def picked(ids: list[str] | None) -> None:
            if ids and (run := self.session.run):
                self.session.memory.setdefault("compared_with", {})[run.id] = ids
                self._change()

        self.app.push_screen(RunPicker(self.session, self.runs), picked)

    def action_published(self) -> None:
        self._change(published=not self.values.get("published"))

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
