"""The app: numbered panes over one workspace."""

import random
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any, ClassVar

from textual import events, on
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.screen import Screen

from engine.core.tables import Row
from engine.core.text import counted
from engine.operations.runs.listing import runs_table
from engine.store.items import RunItem
from engine.store.workspace import Workspace
from sparsekb_tui.dialogs.dialog import Chooser, Tables
from sparsekb_tui.dialogs.jobs import JobList, confirm_cancel
from sparsekb_tui.dialogs.operation import export_table
from sparsekb_tui.dialogs.search import Search
from sparsekb_tui.key_queue import KeyQueue
from sparsekb_tui.keys import help_tables, palette_commands
from sparsekb_tui.panes.pane import Pane, Place, Visit
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.key_bar import KeyBar
from sparsekb_tui.widgets.sheet import Sheet
from sparsekb_tui.widgets.status import JobLine, PaneStrip, RunLine

# Each is a class of that name in a file of that name, loaded when it is first shown.
PANES = ("Data", "Dictionaries", "Bases", "Explore", "Paths", "Evaluation", "Enrich")
HELP_TITLE = "Keys. Outside dialogs, : opens every action"


class SparseKBApp(App[None]):
    TITLE = "sparsekb-tui"
    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (140, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(str(number), f"pane('{title}')", f"{title} pane", show=False)
            for number, title in enumerate(PANES, 1)
        ),
        Binding("x", "cancel_job", "Cancel job", tooltip="Cancel the running job"),
        Binding("f", "find", "Find", tooltip="Find a word, concept or base"),
        Binding("r", "random_base", "Open a random base", show=False),
        Binding("R", "choose_run", "Change the current run", show=False),
        Binding("J", "jobs", "List jobs, with results and failures", show=False),
        Binding("colon,ctrl+p", "command_palette", "Actions", tooltip="Command palette, with every action"),
        Binding("question_mark", "help", "Help", show=False),
        Binding("q", "quit", "Quit; jobs carry on", show=False),
    ]

    def __init__(self, workspace: Workspace, run: str | None = None) -> None:
        super().__init__()
        self.animation_level = "none"
        self.session = Session(self, workspace)
        if run and (item := self.session.named(RunItem, run)):
            self.session.memory.update(run=item.id, pane="Bases")
        self.panes: dict[str, Pane] = {}
        self.keys = KeyQueue(self)
        self._had_jobs = False
        self._strip, self._body = PaneStrip(), Container(id="body")

    def compose(self) -> ComposeResult:
        yield from (self._strip, RunLine(self.session), self._body, JobLine(self.session), KeyBar())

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
        await self.action_pane(session.memory.get("pane", "Bases" if session.run else "Data"))
        self.run_worker(session.watch(), group="watch")
        self.run_worker(self.keys.release(), group="watch")

    async def on_event(self, event: events.Event) -> None:
        if not self.keys.holds_back(event):
            await super().on_event(event)

    async def action_quit(self) -> None:
        jobs = len(self.session.active_jobs)
        self.exit(message=f"{counted(jobs, 'job')} will carry on. See: sparsekb-tui jobs" if jobs else None)

    def on_unmount(self) -> None:
        self.session.close()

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
        self._strip.point_at(PANES, title)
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
        name = event.row.get("run") or (self.screen.run if isinstance(self.screen, Tables) else None)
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
        )

    def action_jobs(self) -> None:
        self.push_screen(JobList(self.session))

    def action_cancel_job(self) -> None:
        confirm_cancel(self.session, self.session.active_jobs[0])

    def action_help(self) -> None:
        if getattr(self.screen, "heading", "") != HELP_TITLE:
            self.push_screen(Tables(HELP_TITLE, help_tables(self.screen)))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield from palette_commands(self.session, screen)
        yield SystemCommand("Change the theme", "Light, dark or your terminal's own colours", self.search_themes)
