"""The process that runs one job: `python -m engine.jobs.worker FOLDER JOB`."""

import json
import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from db import jobs as job_records
from db.connection import DatabaseError, transaction
from engine.core.errors import CancelledError, UserError
from engine.core.failures import explain
from engine.core.progress import Progress
from engine.files.output import LEDGER_VARIABLE
from engine.jobs.queue import NOT_STARTED, Job, Jobs, Snapshot
from engine.operations.registry import OPERATIONS
from engine.store.locks import holding
from engine.store.workspace import Workspace

REPORT_SECONDS = 0.25
QUEUE_POLL_SECONDS = 0.1
NICENESS = 10


class Reporter(threading.Thread):
    """Publishes progress, and ends the process if the job has been cancelled from afar."""

    def __init__(self, jobs: Jobs, job_id: int, progress: Progress) -> None:
        super().__init__(daemon=True)
        self.jobs, self.job_id, self.progress = jobs, job_id, progress
        self.finished = threading.Event()
        # The stage on show, with the time and the amount done when it was first seen.
        self._start = ("", 0.0, 0.0)

    def run(self) -> None:
        while not self.finished.wait(REPORT_SECONDS):
            with suppress(OSError, DatabaseError):
                if not any(job.id == self.job_id and job.is_active for job in self.jobs.recorded()):
                    os._exit(1)
                # In a file, so that four writes a second never make a reader wait for the catalogue.
                unfinished = self.jobs.file(self.job_id, "new")
                unfinished.write_text(json.dumps(asdict(self._snapshot())), encoding="utf-8")
                unfinished.replace(self.jobs.file(self.job_id, "json"))

    def _snapshot(self) -> Snapshot:
        stage, done, total, now = self.progress.label, self.progress.done, self.progress.total, time.monotonic()
        if stage != self._start[0] or done < self._start[2]:
            self._start = (stage, now, done)
        _, began, done_then = self._start
        is_measured = total > 0 and stage == self.progress.name
        left = max(0, total - done) * (now - began) / (done - done_then) if is_measured and done > done_then else None
        fraction = min(1.0, done / total) if is_measured else None
        objectives = [float(value) for value in self.progress.objectives]
        return Snapshot(stage, fraction, left, objectives, psutil.Process().memory_info().rss)


def _run(jobs: Jobs, job: Job) -> None:
    progress = Progress()
    reporter = Reporter(jobs, job.id, progress)
    reporter.start()
    operation = OPERATIONS[job.command]
    failure, tables = None, []
    try:
        tables = operation.run(jobs.workspace, operation.settings.from_values(job.settings), progress)
    except Exception as error:
        failure = explain(error)
        if not isinstance(error, UserError):
            with suppress(OSError):
                traceback.print_exc()
    reporter.finished.set()
    reporter.join()
    jobs.end(job.id, failure, tables)


def _wait_for_turn(jobs: Jobs, job: Job) -> UserError | None:
    """Wait for the earlier jobs of the queue, and give the reason if this one should not run after all."""
    while True:
        earlier = [other for other in jobs.all() if other.queue == job.queue and other.id < job.id]
        if not any(other.is_active for other in earlier):
            break
        time.sleep(QUEUE_POLL_SECONDS)
    failed = [other for other in earlier if other.state == "failed"]
    if any(other.was_cancelled for other in failed):
        return CancelledError()
    present = [[item.kind, item.name] for item in jobs.workspace.everything()]
    missing = [name for kind, name in job.uses if [kind, name] not in present]
    if failed and (made := [run for run in job.settings.get("runs", ()) if run not in missing]):
        job.settings["runs"] = made  # A study still compares the runs that it could make.
    elif failed and missing:
        return UserError(NOT_STARTED, f"It needed “{failed[0].title}”. {failed[0].failure}")
    return None


def _give_way() -> None:
    """Let the app answer keys while every core works."""
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", NICENESS))
    with suppress(OSError):  # Linux weighs sessions before processes, and a job is a session of its own.
        Path("/proc/self/autogroup").write_text(str(NICENESS), encoding="ascii")


def main(folder: str, job_id: int) -> None:
    _give_way()
    jobs = Jobs(Workspace(Path(folder)))
    connection = jobs.workspace.connection
    os.environ[LEDGER_VARIABLE] = str(jobs.file(job_id, "outputs"))
    with holding(jobs.file(job_id, "lock")):
        with transaction(connection):  # Waits for the submitter's commit.
            job = next(job for job in jobs.recorded() if job.id == job_id)
        if obstacle := _wait_for_turn(jobs, job):
            jobs.end(job_id, obstacle)
        elif job_records.start_job(connection, job_id):
            _run(jobs, job)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
