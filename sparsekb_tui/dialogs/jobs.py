"""The list of jobs, with their results and failures."""

from functools import partial
from typing import ClassVar

from textual import on
from textual.binding import Binding, BindingType

from engine.core.errors import UserError
from engine.core.tables import Table
from engine.core.text import counted
from engine.jobs.records import Job
from engine.operations.workspace.inventory import jobs_table
from engine.operations.workspace.settings import JobSettings
from sparsekb_tui.dialogs.dialog import Confirm, Tables
from sparsekb_tui.session import Session
from sparsekb_tui.widgets.sheet import Sheet


def confirm_cancel(session: Session, job: Job) -> None:
    def answered(is_sure: bool | None) -> None:
        if is_sure:
            session.perform("cancel", JobSettings(job=job.id))

    later = sum(other.queue == job.queue and other.id > job.id for other in session.active_jobs)
    detail = f"The {counted(later, 'job')} queued behind it will not run. " if later else ""
    session.app.push_screen(Confirm(f"Cancel {job.title}?", detail + "Finished work is kept."), answered)


class JobList(Tables):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("x", "cancel", "Cancel job")]

    def __init__(self, session: Session) -> None:
        super().__init__("Jobs", [], opens_rows=True)
        self.session = session

    def on_mount(self) -> None:
        self.session.ticked.subscribe(self, self._list)
        self.session.memory["seen_job"] = max((job.id for job in self.session.jobs if not job.is_active), default=0)
        self.session.ticked.publish(None)

    def _list(self, _: None) -> None:
        work = partial(jobs_table, self.session.job_queue, self.session.jobs)
        self.session.fetch(self, work, lambda table: self.sheet.show([table], keep_place=True), group="list")

    def _job(self) -> Job | None:
        row = self.sheet.view.row
        return next((job for job in self.session.jobs if row and job.id == row["job"]), None)

    def action_cancel(self) -> None:
        if (job := self._job()) and job.is_active:
            confirm_cancel(self.session, job)

    @on(Sheet.Opened)
    def _open(self, event: Sheet.Opened) -> None:
        event.stop()
        if (job := self._job()) is None or job.is_active:
            return

        def show(tables: list[Table]) -> None:
            self.app.push_screen(Tables(job.title, tables, job.settings.get("run")))

        def failed(error: UserError) -> None:
            origin = ["", "Where it arose, for a bug report:", trace] if (trace := job.error.get("traceback")) else []
            show([Table("failure", error.title, [], [], [f"{error.title}. {error.message}", *origin])])

        self.session.fetch(self, partial(self.session.job_queue.tables, job), show, failed, group="dialog")
