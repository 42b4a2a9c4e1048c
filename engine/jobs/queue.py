"""Long work as detached processes that outlive the terminal."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

import psutil

from db import jobs as job_records
from db.connection import transaction
from engine.core.errors import CancelledError, NotFoundError, UserError
from engine.core.settings import Settings
from engine.core.tables import Table
from engine.files.output import remove_unfinished
from engine.store.locks import is_held
from engine.store.workspace import Workspace

# How long a job started on another computer may take to show a sign of life.
STARTUP_SECONDS = 60
# The title of the failure of a job whose input an earlier one did not make.
NOT_STARTED = "Not started"

# Its sign of life, its standard error, its progress, its next progress, and the exports that it has begun.
JobFile = Literal["lock", "log", "json", "new", "outputs"]


@dataclass(frozen=True)
class Step:
    """A command and its settings, ready to run."""

    command: str
    settings: Settings

    @property
    def title(self) -> str:
        values = self.settings.record()
        subject = next((values[key] for key in ("name", "run", "runs", "vectors") if values.get(key)), "")
        return f"{self.command} {subject if isinstance(subject, str) else ' '.join(subject)}".strip()


@dataclass(frozen=True)
class Snapshot:
    """Where a running job last said it was."""

    stage: str = "Starting"
    fraction: float | None = None
    seconds_left: float | None = None
    objectives: list[float] = field(default_factory=list)
    memory_bytes: int = 0


@dataclass(frozen=True)
class Job:
    id: int
    command: str
    title: str
    settings: dict[str, Any]
    # The kind and name of each item that it reads.
    uses: list[list[str]]
    # Jobs of one queue run one after another.
    queue: str
    state: Literal["queued", "running", "done", "failed"]
    process: dict[str, Any]
    error: dict[str, Any]
    created: float
    started: float | None
    ended: float | None

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def was_cancelled(self) -> bool:
        return self.error.get("exit_code") == CancelledError.exit_code

    @property
    def failure(self) -> UserError:
        error = UserError(self.error["title"], self.error["message"])
        error.exit_code = self.error["exit_code"]
        return error


class Jobs:
    """Starts, follows and cancels the jobs of a workspace."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def file(self, job_id: int, suffix: JobFile) -> Path:
        return self.workspace.folder / "jobs" / f"{job_id}.{suffix}"

    def submit(self, steps: Sequence[Step]) -> list[int]:
        """Start a queue and return its jobs' ids at once."""
        self.workspace.require_writable()
        connection, queue, ids = self.workspace.connection, uuid.uuid4().hex, []
        with transaction(connection):
            for step in steps:
                record, uses = step.settings.record(), step.settings.named_items()
                ids.append(job_records.add_job(connection, step.command, step.title, record, uses, queue))
                job_records.set_process(connection, ids[-1], self._spawn(ids[-1]))
        return ids

    def _spawn(self, job_id: int) -> dict[str, Any]:
        log = self.file(job_id, "log")
        log.parent.mkdir(exist_ok=True)
        with log.open("wb") as output:
            process = psutil.Popen(
                # -P keeps the working folder, with any engine.py or db.py of the user's, off the import path.
                [sys.executable, "-P", "-m", "engine.jobs.worker", str(self.workspace.folder), str(job_id)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
            )
        threading.Thread(target=process.wait, daemon=True).start()
        return {"host": socket.gethostname(), "pid": process.pid}

    def recorded(self) -> list[Job]:
        return [Job(**record) for record in job_records.jobs(self.workspace.connection)]

    def all(self) -> list[Job]:
        """Every job, oldest first, after marking as failed those whose process has gone."""
        jobs = self.recorded()
        dead = [job for job in jobs if job.is_active and self.workspace.is_writable and not self._is_alive(job)]
        for job in dead:
            self.workspace.clear_leftovers()
            self.end(job.id, self._cause_of_death(job))
        return self.recorded() if dead else jobs

    def get(self, job_id: int) -> Job:
        for job in self.all():
            if job.id == job_id:
                return job
        raise NotFoundError("No such job", f"There is no job {job_id}. The jobs command lists them.")

    def snapshot(self, job: Job) -> Snapshot:
        try:
            return Snapshot(**json.loads(self.file(job.id, "json").read_bytes()))
        except (OSError, ValueError):
            return Snapshot("Starting" if job.state == "running" else "Queued")

    def tables(self, job: Job) -> list[Table]:
        """What an ended job gave. Raises its failure if it had one."""
        if job.state == "failed":
            raise job.failure
        return [Table.from_record(record) for record in job_records.job_tables(self.workspace.connection, job.id)]

    def cancel(self, job_id: int) -> None:
        """Stop a job now. One on another computer stops when it next reports."""
        self.workspace.require_writable()
        job = self.get(job_id)
        if not job.is_active:
            return
        self._record_end(job.id, CancelledError(), ())
        with suppress(psutil.Error):
            if process := self._local_process(job):
                process.kill()
                process.wait(5)
        self.workspace.clear_leftovers()
        self._remove_files(job.id, keep_log=False)

    def end(self, job_id: int, error: UserError | None, tables: Sequence[Table] = ()) -> None:
        self._record_end(job_id, error, tables)
        self._remove_files(job_id, keep_log=error is not None)

    def _record_end(self, job_id: int, error: UserError | None, tables: Sequence[Table]) -> None:
        failure = {"title": error.title, "message": error.message, "exit_code": error.exit_code} if error else {}
        records = [table.record() for table in tables]
        self.workspace.insist(partial(job_records.end_job, self.workspace.connection, job_id, failure, records))

    def _remove_files(self, job_id: int, keep_log: bool) -> None:
        remove_unfinished(self.file(job_id, "outputs"))
        for suffix in get_args(JobFile):
            with suppress(OSError):
                if not (keep_log and suffix == "log" and self.file(job_id, suffix).stat().st_size):
                    self.file(job_id, suffix).unlink()

    def _local_process(self, job: Job) -> Any:
        """The job's process, if it is on this computer and its id has not passed to another program."""
        with suppress(psutil.Error):
            if job.process["host"] == socket.gethostname():
                process = psutil.Process(job.process["pid"])
                if process.cmdline()[-2:] == [str(self.workspace.folder), str(job.id)]:
                    return process
        return None

    def _is_alive(self, job: Job) -> bool:
        lock = self.file(job.id, "lock")
        if lock.exists():
            return is_held(lock) or self._local_process(job) is not None
        is_local = job.process["host"] == socket.gethostname()
        return time.time() - job.created < STARTUP_SECONDS and (not is_local or psutil.pid_exists(job.process["pid"]))

    def _cause_of_death(self, job: Job) -> UserError:
        last = self.snapshot(job)
        message = f"Its process was killed at “{last.stage}”"
        message += f", holding {last.memory_bytes / 1e9:.1f} GB. " if last.memory_bytes else ". "
        message += "If nobody stopped it, the computer ran out of memory or was shut down."
        with suppress(OSError, IndexError):
            message += f" It last wrote: {os.fsdecode(self.file(job.id, 'log').read_bytes().splitlines()[-1][:300])}"
        return UserError("Job killed", message)
