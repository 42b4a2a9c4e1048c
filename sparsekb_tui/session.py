"""The app's view of its workspace. The screen never waits for the disk or the engine."""

import asyncio
import copy
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

from textual.app import App
from textual.dom import DOMNode
from textual.signal import Signal

from engine.core.errors import UserError
from engine.core.failures import WORKSPACE_FAULTS, explain
from engine.core.progress import Progress
from engine.core.settings import Settings
from engine.core.tables import Table
from engine.core.text import printable
from engine.jobs.queue import Jobs
from engine.jobs.records import NOT_STARTED, Job, Snapshot, Step
from engine.operations.registry import OPERATIONS
from engine.store.items import AnItem, Item, RunItem
from engine.store.workspace import Workspace

BUSY_POLL_SECONDS = 0.25
# Only to notice what other processes start. It draws nothing unless something has changed.
IDLE_POLL_SECONDS = 3.0

Value = TypeVar("Value")
Done = Callable[[list[Table]], object]
Failed = Callable[[UserError], object]


class Session:
    def __init__(self, app: App[None], workspace: Workspace) -> None:
        self.app, self.workspace, self.job_queue = app, workspace, Jobs(workspace)
        self.items, self.jobs, self.snapshot = self._read()
        # Where the user was. It is saved with the next poll.
        self.memory: dict[str, Any] = workspace.preference("app") or {}
        self._saved_memory = copy.deepcopy(self.memory)
        self.changed: Signal[None] = Signal(app, "changed")
        self.ticked: Signal[None] = Signal(app, "ticked")
        self._awaited: dict[int, tuple[Done | None, Failed | None]] = {}
        # One thread loads and runs the numerical libraries, which are not safe to import from two at once.
        self._lanes = {is_heavy: ThreadPoolExecutor(1) for is_heavy in (False, True)}
        self._wake = asyncio.Event()

    @property
    def run(self) -> RunItem | None:
        return self.remembered("run", self.of_kind(RunItem))

    @property
    def active_jobs(self) -> list[Job]:
        return [job for job in self.jobs if job.is_active]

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

    def complain(self, error: UserError) -> None:
        self.app.notify(
            printable(error.message), title=printable(error.title), severity="error", timeout=12, markup=False
        )

    def tell(self, message: str) -> None:
        self.app.notify(printable(message), markup=False)

    def fetch(
        self,
        owner: DOMNode,
        work: Callable[[], Value],
        done: Callable[[Value], object],
        failed: Failed | None = None,
        *,
        group: str | None = None,
        is_heavy: bool = False,
        delay: float = 0,
    ) -> None:
        """Do `work` in a thread and hand on its result, unless a newer fetch of the same owner and group came."""

        async def fetching() -> None:
            await asyncio.sleep(delay)
            try:
                value = await asyncio.wrap_future(self._lanes[is_heavy].submit(work))
            except Exception as error:
                (failed or self.complain)(explain(error))
            else:
                done(value)

        owner.run_worker(cast("Any", fetching), group=group or "once", exclusive=group is not None)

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
    ) -> None:
        """Run an operation as the command would: a query in a thread, anything longer as jobs.

        `accepted` or `refused` is called as soon as a query has answered or jobs have been queued.
        """
        operation = OPERATIONS[command]

        def answered(tables: list[Table]) -> None:
            accepted()
            self._wake.set()
            if done:
                done(tables)

        def submitted(ids: list[int]) -> None:
            if not ids:
                return answered([])
            accepted()
            self._awaited |= dict.fromkeys(ids, (None, failed)) | {ids[-1]: (done, failed)}
            return self._wake.set()

        def submit() -> list[int]:
            return self.job_queue.submit(operation.steps(self.workspace, settings))

        if operation.runs_in_place(self.workspace):
            self.fetch(self.app, partial(self.answer, command, settings), answered, refused or failed, is_heavy=True)
        else:
            self.fetch(self.app, submit, submitted, refused or failed)

    def enqueue(self, steps: list[Step]) -> None:
        self.fetch(self.app, partial(self.job_queue.submit, steps), lambda _: self._wake.set())

    async def watch(self) -> None:
        """Follow the workspace for as long as the app runs."""
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), BUSY_POLL_SECONDS if self.active_jobs else IDLE_POLL_SECONDS)
            self._wake.clear()
            try:
                self._apply(*await asyncio.wrap_future(self._lanes[False].submit(self._read)))
            except WORKSPACE_FAULTS as error:
                self.complain(explain(error))
                await self._wake.wait()
            if self.memory != self._saved_memory:
                self._saved_memory = copy.deepcopy(self.memory)
                self._lanes[False].submit(self._save, self._saved_memory)

    def close(self) -> None:
        for lane in self._lanes.values():
            lane.shutdown(wait=False, cancel_futures=True)
        self._save(self.memory)

    def _save(self, memory: dict[str, Any]) -> None:
        with suppress(*WORKSPACE_FAULTS):  # Losing the user's place, as on a full disk, is no reason to stop.
            self.workspace.save_preference("app", memory)

    def _read(self) -> tuple[list[Item], list[Job], Snapshot | None]:
        jobs = self.job_queue.all()  # Before the items, so that a finished job's item is among them.
        snapshot = next((self.job_queue.snapshot(job) for job in jobs if job.is_active), None)
        return self.workspace.everything(), jobs, snapshot

    def _apply(self, items: list[Item], jobs: list[Job], snapshot: Snapshot | None) -> None:
        seen = {job.id for job in self.jobs if not job.is_active}
        ended = [job for job in jobs if not job.is_active and (job.id not in seen or job.id in self._awaited)]
        has_changed, has_ticked = ended or items != self.items, (jobs, snapshot) != (self.jobs, self.snapshot)
        self.items, self.jobs, self.snapshot = items, jobs, snapshot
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
        elif job.state == "failed" and not job.was_cancelled and job.error["title"] != NOT_STARTED:
            self.complain(UserError(f"{job.title}: {job.failure.title}", job.failure.message))
