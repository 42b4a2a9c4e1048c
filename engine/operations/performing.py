"""Carrying out an operation and waiting for it, as the commands and the Python API do."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from engine.core.errors import UserError
from engine.core.progress import Progress
from engine.core.settings import Settings
from engine.core.tables import Table
from engine.jobs.queue import Jobs
from engine.jobs.records import Snapshot, Step
from engine.operations.registry import OPERATIONS, Operation
from engine.store.workspace import Workspace

POLL_SECONDS = 0.05

# Is given the title of the running job and where it is.
Watcher = Callable[[str, Snapshot], None]


@dataclass(frozen=True)
class Outcome:
    # The step that gave the tables.
    last: Step
    tables: list[Table]
    # Of an earlier step that the last one could do without, such as one run of a study.
    failure: UserError | None = None


def perform(workspace: Workspace, operation: Operation, settings: Settings, watch: Watcher) -> Outcome:
    """Long work runs as jobs. KeyboardInterrupt cancels them; losing the terminal does not."""
    steps = operation.steps(workspace, settings)
    if not steps:
        return Outcome(Step(operation.command, settings), [])
    last, final = steps[-1], OPERATIONS[steps[-1].command]
    if not final.runs_in_place(workspace):
        return _wait_for(Jobs(workspace), steps, watch)
    if steps[:-1] and (failure := _wait_for(Jobs(workspace), steps[:-1], watch).failure):
        raise failure
    return Outcome(last, final.run(workspace, last.settings, Progress()))


def _wait_for(jobs: Jobs, steps: list[Step], watch: Watcher) -> Outcome:
    ids = jobs.submit(steps)
    try:
        while active := [job for job in jobs.all() if job.id in ids and job.is_active]:
            place = f" ({ids.index(active[0].id) + 1}/{len(ids)})" if len(ids) > 1 else ""
            watch(active[0].title + place, jobs.snapshot(active[0]))
            # The longer the queue, the more a look costs and the less anyone waits for it.
            time.sleep(min(POLL_SECONDS * len(active), 0.25))
    except KeyboardInterrupt:
        jobs.cancel(ids[0])
        raise
    ended = [job for job in jobs.all() if job.id in ids]
    failure = next((job.failure for job in ended if job.error), None)
    if failure and ended[-1].error:
        raise failure
    return Outcome(steps[-1], jobs.tables(ended[-1]), failure)
