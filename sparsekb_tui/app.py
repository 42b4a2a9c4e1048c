"""The app: numbered panes over one workspace."""

import os
import random
import sys
from inspect import isawaitable
from pkgutil import resolve_name
from typing import Any, ClassVar, NoReturn

from textual import events, on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.notifications import SeverityLevel
from textual.reactive import var

from engine.core.tables import Column, Row, Table
from engine.core.text import counted, printable
from engine.operations.runs.listing import runs_table
from engine.store.items import RunItem
from engine.store.workspace import Workspace
from sparsekb_tui.dialogs.dialog import Chooser, Help, Notes
from sparsekb_tui.dialogs.jobs import JobList, confirm_cancel
from sparsekb_tui.dialogs.operation import export_table
from sparsekb_tui.dialogs.palette import Action, Palette
from sparsekb_tui.dialogs.search import Search
from sparsekb_tui.hangup import end_with_terminal
from sparsekb_tui.key_queue import KeyQueue, OneFrameScreen
from sparsekb_tui.keys import help_tables, palette_actions
from sparsekb_tui.notes import only_notes
from sparsekb_tui.panes.layout import PANES
from sparsekb_tui.panes.pane import Pane, Place, Visit
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.box import Box
from sparsekb_tui.widgets.line_widget import LineWidget
from sparsekb_tui.widgets.notice import Foot, Notice
from sparsekb_tui.widgets.sheet import Sheet
from sparsekb_tui.widgets.status import JobLine, PaneStrip, RunLine
from sparsekb_tui.widgets.theme_styles import ThemeStyles

# A notice stays for this long, and as much again for each line of it.
NOTICE_SECONDS = 4


class SparseKBApp(App[None]):
    TITLE = "sparsekb-tui"
    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (140, "wide")]  # noqa: RUF012
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(key, f"pane('{title}')", title, show=False, tooltip=f"{title} pane: {about[0].lower()}{about[1:]}")
            for key, title, about in PANES.values()
        ),
        Binding("x", "cancel_job", "Cancel job", tooltip="Cancel the running job"),
        Binding("f", "find", "Find", tooltip="Find a word, concept or base"),
        Binding("r", "random_base", "Open a random base", show=False),
        Binding("R", "choose_run", "Change the current run", show=False),
        Binding("J", "jobs", "List jobs, with results and failures", show=False),
        Binding(
            "colon,ctrl+p", "palette", "Actions", show=False, tooltip="Find any action by typing what you want to do"
        ),
        Binding("exclamation_mark", "notes", "Read the notes and caveats of what is on screen", show=False),
        Binding("question_mark", "help", "Help", show=False),
        Binding("q", "quit", "Quit; jobs carry on", show=False),
        Binding("ctrl+q", "quit", "Quit; jobs carry on", show=False, priority=True),
    ]

    notice: var[Notice | None] = var(None)

    def __init__(self, workspace: Workspace, run: str | None = None) -> None:
        super().__init__()
        self.animation_level = "none"
        self.session = Session(self, workspace)
        if run and (item := self.session.named(RunItem, run)):
            self.session.memory.update(run=item.id, pane="Bases")
        self.panes: dict[str, Pane] = {}
        self.keys = KeyQueue(self)
        self._had_jobs = self._has_lost_changes = False
        self._strip, self._body = PaneStrip(), Box(id="body")

    def run(self, **options: Any) -> NoReturn:
        """Take over the terminal, and end the process when the app ends."""
        end_with_terminal(self.session.close)
        super().run(**options)
        # Textual sets no code after some crashes.
        code = int(self.return_code != 0 or self._has_lost_changes)
        if self.session.is_querying:  # Every change has been saved, but Python would wait for the query's thread.
            sys.stdout.flush()
            os._exit(code)
        sys.exit(code)

    def get_default_screen(self) -> OneFrameScreen[None]:
        return OneFrameScreen()

    def compose(self) -> ComposeResult:
        yield from (ThemeStyles(), self._strip, RunLine(self.session), self._body, JobLine(self.session), Foot())

    async def on_mount(self) -> None:
        session = self.session
        for name, theme in self.available_themes.items():
            if self.no_color and theme.ansi:  # Textual would draw these black on black.
                self.unregister_theme(name)
        if session.memory.get("theme") in self.available_themes:
            self.theme = session.memory["theme"]
        self.theme_changed_signal.subscribe(self, lambda theme: session.memory.update(theme=theme.name))
        session.changed.subscribe(self, self._workspace_changed)
        session.ticked.subscribe(self, self._jobs_changed)
        last = session.memory.get("pane")
        await self.action_pane(last if last in PANES else "Bases" if session.run else "Data")
        self.run_worker(session.watch(), group="watch")
        self.run_worker(self.keys.release(), group="watch")

    async def on_event(self, event: events.Event) -> None:
        if self.keys.holds_back(event):
            return
        self.session.keys_pressed += isinstance(event, events.Key) and not event.is_forwarded
        await super().on_event(event)

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """In the foot of the screen, in place of Textual's toast, which would cover the results."""
        notice = self.notice = Notice(f"{title}. {message}" if title else message, severity == "error")

        def withdraw() -> None:
            if self.notice is notice:
                self.notice = None

        self.set_timer(timeout or NOTICE_SECONDS * (1 + notice.is_error + len(notice.text) / 80), withdraw)

    async def action_quit(self) -> None:
        jobs = len(self.session.active_jobs)
        farewell = f"{counted(jobs, 'job')} will carry on. See: sparsekb-tui jobs" if jobs else None
        # A `q` that was already on its way must not undo the code of a crash.
        self.exit(return_code=self.return_code or 0, message=farewell)

    def on_unmount(self) -> None:
        for error in self.session.close():
            self._has_lost_changes = True
            print(printable(f"Your last change was not saved. {error.title}. {error.message}"), file=sys.__stderr__)

    @property
    def pane(self) -> Pane:
        return self.panes[self.session.memory["pane"]]

    def _workspace_changed(self, _: None) -> None:
        self.pane.reload()
        self.refresh_bindings()

    def _jobs_changed(self, _: None) -> None:
        if self._had_jobs != bool(self.session.active_jobs):
            self._had_jobs = not self._had_jobs
            self.refresh_bindings()

    async def action_pane(self, title: str, request: object = None) -> None:
        if title not in self.panes:
            self.panes[title] = resolve_name(f"sparsekb_tui.panes.{title.lower()}:{title}")(self.session)
            await self._body.mount(self.panes[title])
        self.session.memory["pane"] = title
        for pane in self.panes.values():
            pane.display = pane is self.pane
        self._strip.point_at(title)
        self.pane.arrive(request)

    @on(Visit)
    async def _visit(self, event: Visit) -> None:
        while len(self.screen_stack) > 1:
            await self.pop_screen()
        await self.action_pane(event.pane, event.request)

    @on(Sheet.Opened)
    def _follow(self, event: Sheet.Opened) -> None:
        """Open whatever a row links to. A row that names a run speaks of that run."""
        session = self.session
        name = event.row.get("run") or event.sheet.run
        run = session.named(RunItem, name) if name else session.run
        if run is None or event.link is None:
            return
        if event.link.link == "run":
            session.choose("run", run)
            self.post_message(Visit("Bases", event.column.key))
        else:
            value = event.row[event.link.key]
            self._explore(str(event.link.link), value[0] if isinstance(value, list) else value, run.id)

    def _explore(self, kind: str, key: str | int, run_id: str | None = None) -> None:
        if run := self.session.run:
            self.post_message(Visit("Explore", Place(run_id or run.id, kind, str(key), self.session.memory["pane"])))

    @on(Sheet.ExportWanted)
    def _export(self, event: Sheet.ExportWanted) -> None:
        export_table(self.session, event.table)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "cancel_job":
            return bool(self.session.active_jobs)
        return action not in ("find", "random_base", "choose_run") or self.session.run is not None

    def action_find(self) -> None:
        def picked(hit: Row | None) -> None:
            if hit:
                self._explore(hit["kind"], hit["match"])

        if run := self.session.run:
            self.push_screen(Search(self.session, run.name), picked)

    def action_random_base(self) -> None:
        if run := self.session.run:
            self._explore("base", random.randrange(run.facts.bases))

    def action_choose_run(self) -> None:
        session = self.session

        def picked(row: Row | None) -> None:
            if row and (item := session.named(RunItem, row["run"])):
                session.choose("run", item)

        session.fetch(
            self,
            lambda: runs_table(session.workspace, session.of_kind(RunItem)),
            lambda table: self.push_screen(Chooser(table, ("run", session.run and session.run.name)), picked),
            group="dialog",
        )

    def action_jobs(self) -> None:
        self.push_screen(JobList(self.session))

    def action_cancel_job(self) -> None:
        confirm_cancel(self.session, self.session.active_jobs[0])

    def action_help(self) -> None:
        if not isinstance(self.screen, Help):
            self.push_screen(Help(help_tables(self.screen)))

    def action_notes(self) -> None:
        shown = [table for widget in self.screen.query(LineWidget) if widget.is_on_screen for table in widget.results]
        if not (notes := only_notes([*shown, *self.session.announced])):
            self.notify("There are no further notes.")
        elif not isinstance(self.screen, Notes):
            self.push_screen(Notes(notes))

    def action_palette(self) -> None:
        async def picked(row: Row | None) -> None:
            if row and isawaitable(started := row["run"]()):
                await started

        theme = Action("Change the theme: light, dark or your terminal's own colours", "", self._choose_theme)
        self.push_screen(Palette([*palette_actions(self.session, self.screen), theme]), picked)

    def _choose_theme(self) -> None:
        def picked(row: Row | None) -> None:
            if row:
                self.theme = row["theme"]

        rows = [
            {"theme": name, "look": "dark" if each.dark else "light"} for name, each in self.available_themes.items()
        ]
        table = Table("themes", "Themes", [Column("theme", ""), Column("look", "")], rows)
        self.push_screen(Chooser(table, ("theme", self.theme)), picked)
