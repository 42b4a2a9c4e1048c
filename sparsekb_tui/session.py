"""The app's view of its workspace: what it holds, where the user is in it, and the work that they have started."""

import asyncio
import copy
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from textual.app import App
from textual.signal import Signal

from engine.core.errors import CancelledError, UserError
from engine.core.failures import WORKSPACE_FAULTS, explain
from engine.core.progress import Progress
from engine.core.settings import Settings
from engine.core.tables import Table
from engine.jobs.queue import Jobs
from engine.jobs.records import Job, Snapshot, Step
from engine.operations.registry import OPERATIONS
from engine.store.items import AnItem, Item, RunItem
from engine.store.labels import Marks, StoredLabels
from engine.store.workspace import Workspace
from sparsekb_tui.background import Background, Failed
from sparsekb_tui.notes import notes_of, pointer_to_notes
from sparsekb_tui.task import Task

BUSY_POLL_SECONDS = 0.25
# Only to notice what other processes start. It draws nothing unless something has changed.
IDLE_POLL_SECONDS = 3.0
MOST_SIBLINGS = 6
# What the few lines of a notice surely hold on a narrow screen.
_NOTICE_CHARACTERS = 240
# Quick operations that change the workspace. They never wait behind a query, and quitting waits for them.
_CHANGES = ("note", "rename", "delete", "cancel")

Done = Callable[[list[Table]], object]


class Reading(NamedTuple):
    """What one poll finds."""

    items: list[Item]
    jobs: list[Job]
    # Of the first active job of each queue.
    snapshots: dict[int, Snapshot]
    # The user's marks, by run.
    marks: dict[str, dict[int, Marks]]


def _records(items: list[Item]) -> list[object]:
    """Items compare by name alone, but relabelling changes the rest."""
    return [(item, item.settings, item.facts, item.inputs) for item in items]


class Session(Background):
    def __init__(self, app: App[None], workspace: Workspace) -> None:
        super().__init__(app)
        self.workspace, self.job_queue = workspace, Jobs(workspace)
        self.items, self.jobs, self._snapshots, self._marks = self._read()
        self.ids_at_start = {item.id for item in self.items}
        # Where the user was. It is saved with the next poll.
        self.memory: dict[str, Any] = workspace.preference("app") or {}
        self._saved_memory = copy.deepcopy(self.memory)
        self.changed: Signal[None] = Signal(app, "changed")
        self.ticked: Signal[None] = Signal(app, "ticked")
        # Rises whenever items or their results may have changed, marks aside.
        self.revision = 0
        self.keys_pressed = 0
        # The last result that got a notice in place of a page.
        self.announced: list[Table] = []
        self._awaited: dict[int, tuple[Done | None, Failed | None]] = {}

    @property
    def run(self) -> RunItem | None:
        return self.remembered("run", self.of_kind(RunItem))

    @property
    def siblings(self) -> list[RunItem]:
        """The current run among the nearest of those from the same study, or else from the same data."""
        if (run := self.run) is None:
            return []
        runs, queues = self.of_kind(RunItem), {job.settings.get("name"): job.queue for job in self.jobs}
        kin = [other for other in runs if queues.get(other.name) == queues.get(run.name, "")]
        if len(kin) > 1:
            return kin
        kin = [other for other in runs if other.inputs == run.inputs]
        first = max(0, min(kin.index(run) - MOST_SIBLINGS // 2, len(kin) - MOST_SIBLINGS))
        return kin[first : first + MOST_SIBLINGS]

    @property
    def active_jobs(self) -> list[Job]:
        return [job for job in self.jobs if job.is_active]

    @property
    def snapshot(self) -> Snapshot | None:
        """Of the first active job."""
        return next(iter(self._snapshots.values()), None)

    def of_kind(self, item_type: type[AnItem]) -> list[AnItem]:
        return [item for item in self.items if isinstance(item, item_type)]

    def named(self, item_type: type[AnItem], name: str) -> AnItem | None:
        return next((item for item in self.of_kind(item_type) if item.name == name), None)

    def input_of(self, item: Item | None, item_type: type[AnItem]) -> AnItem | None:
        return item.input_among(self.items, item_type) if item else None

    def remembered(self, key: str, candidates: list[AnItem]) -> AnItem | None:
        """The item last chosen under this key, or else the newest."""
        chosen = [item for item in candidates if item.id == self.memory.get(key)] or candidates
        return chosen[-1] if chosen else None

    def choose(self, key: str, item: Item) -> None:
        if self.memory.get(key) != item.id:
            self.memory[key] = item.id
            self.changed.publish(None)

    def state_of(self, run: RunItem) -> object:
        """Compares equal for as long as nothing that is shown about the run has changed."""
        return run, self.revision, dict(self.marks_of(run))

    def marks_of(self, run: RunItem) -> dict[int, Marks]:
        return self._marks.setdefault(run.id, {})

    def is_running(self, task: Task) -> bool:
        ended = {job.id for job in self.jobs if not job.is_active}
        return not task.is_over and not (task.job_ids and ended.issuperset(task.job_ids))

    def snapshot_of(self, task: Task) -> Snapshot:
        if task.job_ids is None:
            return Snapshot(task.label, task.done / task.total if task.total else None)
        return next((each for job, each in self._snapshots.items() if job in task.job_ids), Snapshot())

    def announce(self, message: str, tables: list[Table]) -> None:
        """Tell of a result that is not put on screen. Its notes come with it."""
        self.announced, whole = tables, " ".join([message, *notes_of(tables)])
        is_too_long = whole != message and len(whole) > _NOTICE_CHARACTERS
        self.tell(f"{message} It has {pointer_to_notes(tables)}." if is_too_long else whole)

    def answer(self, command: str, settings: Settings, progress: Progress | None = None) -> list[Table]:
        """Run an operation in the calling thread."""
        return OPERATIONS[command].run(self.workspace, settings, progress or Progress())

    def perform(
        self,
        command: str,
        settings: Settings,
        done: Done | None = None,
        failed: Failed | None = None,
        *,
        accepted: Callable[[], object] = lambda: None,
        refused: Failed | None = None,
    ) -> Task:
        """Run an operation as the command would: a query in a thread, anything longer as jobs.

        `accepted` or `refused` is called as soon as a query has answered or jobs have been queued.
        """
        operation, task = OPERATIONS[command], Task()

        def finished(tables: list[Table]) -> None:
            task.is_over = True
            if done:
                done(tables)

        def stopped(handler: Failed | None, error: UserError) -> None:
            task.is_over = True
            if not (task.is_cancelled and isinstance(error, CancelledError)):
                (handler or self.complain)(error)

        def answered(tables: list[Table]) -> None:
            self._wake.set()
            if not task.is_cancelled:
                accepted()
                finished(tables)

        def submitted(ids: list[int]) -> None:
            if not ids:
                return answered([])
            task.job_ids, broke = ids, failed and partial(stopped, failed)
            self._awaited |= dict.fromkeys(ids, (None, broke)) | {ids[-1]: (finished, broke)}
            accepted()
            return None

        rejected = partial(stopped, refused or failed)
        is_in_place = operation.runs_in_place(self.workspace)
        if command in _CHANGES or (is_in_place and any(option.hints.is_output for option in settings.options())):
            self.commit(partial(self.answer, command, settings, task), answered, rejected)
        elif is_in_place:
            self.fetch(self.app, partial(self.answer, command, settings, task), answered, rejected, is_heavy=True)
        else:
            self.commit(lambda: self.job_queue.submit(operation.steps(self.workspace, settings)), submitted, rejected)
        return task

    def enqueue(self, steps: list[Step]) -> Task:
        task = Task()

        def submitted(ids: list[int]) -> None:
            task.job_ids = ids

        def refused(error: UserError) -> None:
            task.is_over = True
            self.complain(error)
            self.changed.publish(None)

        self.commit(partial(self.job_queue.submit, steps), submitted, refused)
        return task

    async def watch(self) -> None:
        """Follow the workspace for as long as the app runs. A lasting fault is reported once."""
        is_failing = False
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), BUSY_POLL_SECONDS if self.active_jobs else IDLE_POLL_SECONDS)
            self._wake.clear()
            commits = self._commits if not self._unconfirmed else None
            try:
                reading = await asyncio.wrap_future(self._reader.submit(self._read))
            except (*WORKSPACE_FAULTS, UserError) as error:
                if not is_failing:
                    self.complain(explain(error))
                is_failing = True
                continue
            is_failing = False
            # Marks that were read while some were being written are out of date.
            self._apply(reading if commits == self._commits else reading._replace(marks=self._marks))
            if self.memory != self._saved_memory:
                self._saved_memory = copy.deepcopy(self.memory)
                self._reader.submit(self._save, self._saved_memory)

    def close(self) -> list[UserError]:
        failures = super().close()
        self._save(self.memory)
        return failures

    def _save(self, memory: dict[str, Any]) -> None:
        with suppress(*WORKSPACE_FAULTS):  # Losing the user's place, as on a full disk, is no reason to stop.
            self.workspace.save_preference("app", memory)

    def _read(self) -> Reading:
        jobs = self.job_queue.all()  # Before the items, so that a finished job's item is among them.
        firsts = {job.queue: job for job in reversed(jobs) if job.is_active}.values()
        snapshots = {job.id: self.job_queue.snapshot(job) for job in sorted(firsts, key=lambda job: job.id)}
        items = self.workspace.everything()
        marks = {run.id: StoredLabels(self.workspace, run).marks for run in items if isinstance(run, RunItem)}
        return Reading(items, jobs, snapshots, marks)

    def _apply(self, reading: Reading) -> None:
        items, jobs, snapshots, marks = reading
        seen = {job.id for job in self.jobs if not job.is_active}
        ended = [job for job in jobs if not job.is_active and (job.id not in seen or job.id in self._awaited)]
        has_changed, has_ticked = (
            ended or _records(items) != _records(self.items),
            (jobs, snapshots) != (self.jobs, self._snapshots),
        )
        self.revision += bool(has_changed)
        has_changed = has_changed or marks != self._marks
        self.items, self.jobs, self._snapshots, self._marks = reading
        for job in ended:
            self._conclude(job)
        if has_changed:
            self.changed.publish(None)
        if has_ticked:
            self.ticked.publish(None)

    def _conclude(self, job: Job) -> None:
        done, failed = self._awaited.pop(job.id, (None, None))
        if job.state == "done" and done:
            self.fetch(self.app, partial(self.job_queue.tables, job), done)
        elif job.state == "failed" and failed:
            failed(job.failure)
        elif job.state == "failed" and not job.was_cancelled and not job.was_skipped:
            self.complain(UserError(f"{job.title}: {job.failure.title}", job.failure.message))
