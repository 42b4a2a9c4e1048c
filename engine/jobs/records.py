"""A job: before it is queued, as it is recorded, and while it runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from engine.core.errors import CancelledError, UserError
from engine.core.settings import Settings


class SkippedError(UserError):
    """A job's input was not made, since an earlier job failed. That failure is the one to tell of."""

    def record(self) -> dict[str, Any]:
        return super().record() | {"skipped": True}


@dataclass(frozen=True)
class Step:
    """A command and its settings, ready to run."""

    command: str
    settings: Settings

    @property
    def subject(self) -> str:
        """The names of what it makes, or else of what it works on."""
        values = self.settings.record()
        names = next((values[key] for key in ("name", "run", "runs", "vectors") if values.get(key)), "")
        return names if isinstance(names, str) else " ".join(names)

    @property
    def title(self) -> str:
        return f"{self.command} {self.subject}".strip()


@dataclass(frozen=True)
class Snapshot:
    """Where a running job last said it was."""

    stage: str = "Starting"
    fraction: float | None = None
    seconds_left: float | None = None
    objectives: list[float] = field(default_factory=list)
    memory_bytes: int = 0
    job: int = 0


@dataclass(frozen=True)
class Job:
    id: int
    command: str
    title: str
    settings: dict[str, Any]
    # The kind and name of each item that it reads.
    uses: list[list[str]]
    # Jobs of one queue run one after another, in one process.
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
    def was_skipped(self) -> bool:
        return "skipped" in self.error

    @property
    def failure(self) -> UserError:
        return UserError.from_record(self.error)

    def rival_among(self, jobs: Sequence["Job"], changes: Mapping[str, str]) -> "Job | None":
        """A job on the same run that must end before this one starts. `changes` is what each command changes of a run.

        Nothing runs beside a change of labels, nor beside another change of the same result.
        """
        runs, ours = [use for use in self.uses if use[0] == "run"], changes[self.command]
        # Only the head of a queue can be waited for, and of two that wait the older goes first, so none waits for ever.
        for other in {job.queue: job for job in reversed(jobs) if job.is_active}.values():
            theirs = changes.get(other.command)
            clashes = "labels" in (ours, theirs) or (ours and ours == theirs)
            if clashes and (other.state == "running" or other.id < self.id) and any(use in other.uses for use in runs):
                return other
        return None
