"""Carrying out an operation and waiting for it, as the commands and the Python API do."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.core.errors import UserError
from engine.core.progress import Progress
from engine.core.settings import Settings
from engine.core.tables import Table
from engine.jobs.queue import Jobs
from engine.jobs.records import Snapshot, Step
from engine.operations.checks import check_paths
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
    # What the earlier steps had to say.
    earlier_notes: Sequence[str] = ()

    @property
    def notes(self) -> list[str]:
        """Every table's notes, and then those of earlier steps that say anything more."""
        own = list(dict.fromkeys(note for table in self.tables for note in table.notes))
        # By their words, since a caveat on one run comes again in a comparison with the other runs' names added.
        said = list(map(_words, own))
        return own + [note for note in self.earlier_notes if not any(_words(note) <= each for each in said)]


def _words(note: str) -> set[str]:
    return set(re.split(r"[:,.]*(?:\s+|$)", note))


def perform(
    workspace: Workspace,
    operation: Operation,
    settings: Settings,
    watch: Watcher,
    check: Callable[[Step], None] = lambda last: None,
) -> Outcome:
    """Long work runs as jobs. KeyboardInterrupt cancels them; losing the terminal does not.

    `check` may refuse the step that will give the tables, before any work is done.
    """
    check_paths(settings)
    steps = operation.steps(workspace, settings)
    if not steps:
        return Outcome(Step(operation.command, settings), [])
    last, final = steps[-1], OPERATIONS[steps[-1].command]
    check(last)
    if not final.runs_in_place(workspace):
        return _wait_for(Jobs(workspace), steps, watch)
    earlier = _wait_for(Jobs(workspace), steps[:-1], watch) if steps[:-1] else Outcome(last, [])
    if earlier.failure:
        raise earlier.failure
    notes = [*earlier.earlier_notes, *_notes_of(earlier.last, earlier.tables)]
    return Outcome(last, final.run(workspace, last.settings, Progress()), None, notes)


def _notes_of(step: Step, tables: list[Table]) -> list[str]:
    """Each names what it is about."""
    notes = dict.fromkeys(note for table in tables for note in table.notes)
    return [note if step.subject in _words(note) else f"{step.subject}: {note}" for note in notes]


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
    failed = [job for job in ended if job.error]
    if ended[-1].error:
        raise failed[0].failure
    notes = []
    for step, job in zip(steps[:-1], ended, strict=False):
        if not job.error:
            notes += _notes_of(step, jobs.tables(job))
        elif job is not failed[0] and not job.was_skipped:
            notes.append(f"{job.title}: {job.failure}")
    return Outcome(steps[-1], jobs.tables(ended[-1]), failed[0].failure if failed else None, notes)
