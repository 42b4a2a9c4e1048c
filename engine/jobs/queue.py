"""Long work as queues of jobs. One process, which outlives the terminal, works through each queue."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal, get_args

import psutil

from db import jobs as job_records
from engine.core.errors import CancelledError, NotFoundError, UserError
from engine.core.tables import Table
from engine.files.output import remove_unfinished
from engine.jobs.records import Job, Snapshot, Step
from engine.store.locks import is_held
from engine.store.workspace import Workspace

# Calls `engine.jobs.worker.work_through` with the operations, which this layer does not know.
WORKER_MODULE = "engine.operations"
# How long a process on another computer may go without a sign of life.
SILENCE_SECONDS = 60
# On Windows, DETACHED_PROCESS would give the Python behind a virtual environment's launcher a console window.
_NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
# Else glibc hands each freed array back to the system, and getting the next one can take as long as the work on it.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}

# Its sign of life, its standard error, its progress, its next progress, and the exports that it has begun.
QueueFile = Literal["lock", "log", "json", "new", "outputs"]


def start_module(*arguments: str, output: IO[bytes] | int = subprocess.DEVNULL) -> Any:
    """Run `python -m` in a process that outlives the terminal."""
    process = psutil.Popen(
        # -P keeps the working folder, with any engine.py or db.py of the user's, off the import path.
        [sys.executable, "-P", "-m", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        env=_KEEP_FREED_MEMORY | os.environ,
        start_new_session=True,
        creationflags=_NO_CONSOLE,
    )
    threading.Thread(target=process.wait, daemon=True).start()
    return process


class Jobs:
    """Starts, follows and cancels the jobs of a workspace."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._submitted: set[str] = set()

    def file(self, queue: str, suffix: QueueFile) -> Path:
        return self.workspace.folder / "jobs" / f"{queue}.{suffix}"

    def temporary_folder(self, queue: str) -> Path:
        """Holds all the temporary files of a queue's process, which has no time to clear them if it is killed."""
        return Path(tempfile.gettempdir()) / f"sparsekb-{queue}"

    def submit(self, steps: Sequence[Step]) -> list[int]:
        """Start a queue and return its jobs' ids at once."""
        self.workspace.require_writable()
        connection, queue, ids = self.workspace.connection, uuid.uuid4().hex, []
        with self.workspace.transaction():
            self._forget_old_jobs()
            for step in steps:
                record, uses = step.settings.record(), step.settings.named_items()
                ids.append(job_records.add_job(connection, step.command, step.title, record, uses, queue))
            if ids:
                self._start_process(queue)
        self._submitted.add(queue)
        return ids

    def _forget_old_jobs(self) -> None:
        job_records.forget_old_jobs(self.workspace.connection)
        kept = {job.queue for job in self.recorded()}
        for log in self.workspace.folder.glob("jobs/*.log"):
            if log.stem not in kept:
                self.remove_files(log.stem, keep_log=False)

    def _start_process(self, queue: str) -> None:
        log = self.file(queue, "log")
        log.parent.mkdir(exist_ok=True)
        with log.open("ab") as output:
            process = start_module(WORKER_MODULE, str(self.workspace.folder), queue, output=output)
        identity = {"host": socket.gethostname(), "pid": process.pid, "since": time.time()}
        job_records.set_process(self.workspace.connection, queue, identity)

    def recorded(self) -> list[Job]:
        return [Job(**record) for record in job_records.jobs(self.workspace.connection)]

    def waiting(self, queue: str) -> list[Job]:
        """The jobs of a queue that have not ended."""
        return [Job(**record) for record in job_records.active_jobs(self.workspace.connection, queue)]

    def all(self) -> list[Job]:
        """Every job, oldest first. One whose process has gone is failed."""
        jobs = self.recorded()
        current = {job.queue: job for job in reversed(jobs) if job.is_active}
        dead = {queue: job for queue, job in current.items() if not self._is_alive(job)}
        if not dead:
            return jobs
        if self.workspace.has_room():
            for job in dead.values():
                self._recover(job)
            return self.recorded()
        # Nothing can be recorded, but the reader is still told. Read again, since a job may just have finished.
        causes = {queue: self._cause_of_death(job).record() for queue, job in dead.items()}
        return [
            replace(job, state="failed", error=causes[job.queue]) if job.is_active and job.queue in dead else job
            for job in self.recorded()
        ]

    def clear_leftovers(self) -> None:
        """Fail the jobs whose process has died, and remove all that killed work left behind."""
        self.all()
        self.workspace.clear_leftovers()

    def _recover(self, job: Job) -> None:
        """Fail the job whose process died. The rest of its queue goes on only if whoever asked for it is still here."""
        self.workspace.clear_leftovers()
        with self.workspace.transaction():
            waiting = self.waiting(job.queue)
            if not waiting or waiting[0].process != job.process:  # It finished, or someone else has seen to it.
                return
            goes_on = len(waiting) > 1 and job.queue in self._submitted
            cause = self._cause_of_death(waiting[0])
            for each in waiting[:1] if goes_on else waiting:
                self.end(each.id, cause)
            self.remove_files(job.queue, keep_log=True)
            if goes_on:
                self._start_process(job.queue)

    def get(self, job_id: int) -> Job:
        for job in self.all():
            if job.id == job_id:
                return job
        raise NotFoundError("No such job", f"There is no job {job_id}. The jobs command lists them.")

    def snapshot(self, job: Job) -> Snapshot:
        with suppress(OSError, ValueError):
            if (snapshot := Snapshot(**json.loads(self.file(job.queue, "json").read_bytes()))).job == job.id:
                return snapshot
        return Snapshot("Starting" if job.state == "running" else "Queued")

    def publish(self, queue: str, snapshot: Snapshot) -> None:
        """In a file, so that four writes a second never make a reader wait for the catalogue."""
        with suppress(OSError):
            unfinished = self.file(queue, "new")
            unfinished.write_text(json.dumps(asdict(snapshot)), encoding="utf-8")
            unfinished.replace(self.file(queue, "json"))

    def tables(self, job: Job) -> list[Table]:
        """What an ended job gave. Raises its failure if it had one."""
        if job.state == "failed":
            raise job.failure
        return [Table.from_record(record) for record in job_records.job_tables(self.workspace.connection, job.id)]

    def cancel(self, job_id: int) -> None:
        """Stop a job and those after it in its queue. One on another computer stops when it next reports."""
        self.workspace.require_writable()
        job = self.get(job_id)
        if not self.workspace.insist(partial(self._end_from, job)) or self.waiting(job.queue):
            return
        with suppress(psutil.Error):
            # A copy of a workspace lists the original's processes too.
            if (process := self._local_process(job)) and process.cmdline()[-2] == str(self.workspace.folder):
                process.kill()
                process.wait(5)
        self.workspace.clear_leftovers()
        self.remove_files(job.queue, keep_log=False)

    def _end_from(self, job: Job) -> list[Job]:
        with self.workspace.transaction():
            cancelled = [each for each in self.waiting(job.queue) if each.id >= job.id]
            for each in cancelled:
                job_records.end_job(self.workspace.connection, each.id, CancelledError().record(), [])
        return cancelled

    def end(self, job_id: int, error: UserError | None, tables: Sequence[Table] = ()) -> None:
        failure, records = error.record() if error else {}, [table.record() for table in tables]
        self.workspace.insist(partial(job_records.end_job, self.workspace.connection, job_id, failure, records))

    def remove_files(self, queue: str, keep_log: bool) -> None:
        remove_unfinished(self.file(queue, "outputs"))
        with suppress(OSError):
            shutil.rmtree(self.temporary_folder(queue))
        for suffix in get_args(QueueFile):
            with suppress(OSError):
                if not (keep_log and suffix == "log" and self.file(queue, suffix).stat().st_size):
                    self.file(queue, suffix).unlink()

    def _local_process(self, job: Job) -> Any:
        """The job's process, if it is on this computer and its id has not passed to another program."""
        with suppress(psutil.Error):
            if job.process["host"] == socket.gethostname():
                process = psutil.Process(job.process["pid"])
                if process.cmdline()[-1:] == [job.queue]:
                    return process
        return None

    def _is_alive(self, job: Job) -> bool:
        lock, is_local = self.file(job.queue, "lock"), job.process["host"] == socket.gethostname()
        if self._local_process(job):
            return True
        if not lock.exists():  # It has yet to take it.
            is_young = time.time() - job.process.get("since", 0) < SILENCE_SECONDS
            return is_young and (not is_local or psutil.pid_exists(job.process["pid"]))
        if self.workspace.is_writable:
            return is_held(lock)
        # Trying a lock needs the right to write, so a reader goes by the last report.
        with suppress(OSError):
            return not is_local and time.time() - self.file(job.queue, "json").stat().st_mtime < SILENCE_SECONDS
        return False

    def _cause_of_death(self, job: Job) -> UserError:
        last = self.snapshot(job)
        message = f"Its process was killed at “{last.stage}”"
        message += f", holding {last.memory_bytes / 1e9:.1f} GB. " if last.memory_bytes else ". "
        message += "If nobody stopped it, the computer ran out of memory or was shut down."
        with suppress(OSError, IndexError):
            message += f" It last wrote: {os.fsdecode(self.file(job.queue, 'log').read_bytes().splitlines()[-1][:300])}"
        return UserError("Job killed", message)
