"""The process that works through one queue."""

import gc
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

import psutil

from db import jobs as job_records
from db.connection import DatabaseError
from engine.core.failures import explain
from engine.core.progress import Progress
from engine.core.settings import Settings
from engine.core.tables import Table
from engine.core.threads import limit_threads
from engine.files.output import LEDGER_VARIABLE
from engine.jobs.queue import Jobs
from engine.jobs.records import Job, SkippedError, Snapshot
from engine.store.locks import holding
from engine.store.workspace import Workspace

REPORT_SECONDS = 0.25
NICENESS = 10


class Runnable(Protocol):
    @property
    def settings(self) -> type[Settings]: ...

    @property
    def changes(self) -> str: ...

    @property
    def run(self) -> Callable[[Workspace, Settings, Progress], list[Table]]: ...


class Reporter(threading.Thread):
    """Publishes a job's progress, and ends the process if the job has been cancelled from afar."""

    def __init__(self, jobs: Jobs, job: Job, progress: Progress) -> None:
        super().__init__(daemon=True)
        self.jobs, self.job, self.progress = jobs, job, progress
        self.finished = threading.Event()
        # The stage on show, with the time and the amount done when it was first seen.
        self._start = ("", 0.0, 0.0)

    def run(self) -> None:
        while not self.finished.wait(REPORT_SECONDS):
            with suppress(OSError, DatabaseError):
                if not job_records.is_active(self.jobs.workspace.connection, self.job.id):
                    os._exit(1)
                self.jobs.publish(self.job.queue, self._snapshot())

    def _snapshot(self) -> Snapshot:
        stage, done, total, now = self.progress.label, self.progress.done, self.progress.total, time.monotonic()
        if stage != self._start[0] or done < self._start[2]:
            self._start = (stage, now, done)
        _, began, done_then = self._start
        is_measured = total > 0 and stage == self.progress.name
        left = max(0, total - done) * (now - began) / (done - done_then) if is_measured and done > done_then else None
        fraction = min(1.0, done / total) if is_measured else None
        objectives = [float(value) for value in self.progress.objectives]
        return Snapshot(stage, fraction, left, objectives, psutil.Process().memory_info().rss, self.job.id)


def _settings_of(jobs: Jobs, job: Job, operation: Runnable) -> Settings:
    """After a failure in the queue, a job goes on with those of its inputs that were made."""
    settings = operation.settings.from_values(job.settings)
    present = {(item.kind, item.name) for item in jobs.workspace.everything()}
    if not (missing := set(settings.named_items()) - present):
        return settings
    failed = [other for other in jobs.recorded() if other.queue == job.queue and other.state == "failed"]
    if failed and (rest := settings.without_items(missing)):
        return rest
    if failed:
        raise SkippedError("Not started", f"It needed “{failed[0].title}”. {failed[0].failure}")
    return settings


def _start_in_turn(jobs: Jobs, job: Job, operations: Mapping[str, Runnable]) -> bool:
    """Wait for any job that must not run beside this one. False if this one was cancelled first."""
    changes = {command: operation.changes for command, operation in operations.items()}
    while job_records.is_active(jobs.workspace.connection, job.id):
        with jobs.workspace.transaction():
            if not (rival := job.rival_among(jobs.recorded(), changes)):
                return job_records.start_job(jobs.workspace.connection, job.id)
        jobs.publish(job.queue, Snapshot(f"Waiting for job {rival.id} ({rival.title})", job=job.id))
        time.sleep(REPORT_SECONDS)
        jobs.all()  # Fails the rival if its process has died.
    return False


def _run(jobs: Jobs, job: Job, operation: Runnable) -> None:
    progress = Progress()
    reporter = Reporter(jobs, job, progress)
    reporter.start()
    failure, tables = None, []
    try:
        tables = operation.run(jobs.workspace, _settings_of(jobs, job, operation), progress)
    except Exception as error:
        failure = explain(error)
    reporter.finished.set()
    reporter.join()
    jobs.end(job.id, failure, tables)


def _give_way() -> None:
    """Let the app answer keys while every core works."""
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", NICENESS))
    with suppress(OSError):  # Linux weighs sessions before processes, and a queue is a session of its own.
        Path("/proc/self/autogroup").write_text(str(NICENESS), encoding="ascii")


@contextmanager
def _own_temporary_folder(jobs: Jobs, queue: str) -> Iterator[None]:
    with suppress(OSError):
        (folder := jobs.temporary_folder(queue)).mkdir(0o700)
        tempfile.tempdir = str(folder)
    try:
        yield
    finally:
        tempfile.tempdir = None


def work_through(folder: str, queue: str, operations: Mapping[str, Runnable]) -> None:
    _give_way()
    limit_threads(None)
    jobs = Jobs(Workspace(Path(folder)))
    os.environ[LEDGER_VARIABLE] = str(jobs.file(queue, "outputs"))
    with holding(jobs.file(queue, "lock")), _own_temporary_folder(jobs, queue):
        with jobs.workspace.transaction():  # Waits for the submitter's commit.
            waiting = jobs.waiting(queue)
        for job in waiting:
            if job is not waiting[0]:
                gc.collect()  # The last job's arrays go before this one's come.
            if _start_in_turn(jobs, job, operations):
                _run(jobs, job, operations[job.command])
    jobs.remove_files(queue, keep_log=False)
    jobs.workspace.clear_leftovers()  # Such as the arguments of a Python call that was killed while it waited.
