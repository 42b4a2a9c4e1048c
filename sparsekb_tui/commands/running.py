"""Carrying out a command: in this process, as jobs that it waits for, or by opening the app."""

import gc
import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engine.core.errors import CancelledError, SettingError
from engine.core.failures import explain
from engine.core.progress import Progress
from engine.core.settings import Settings, user_path
from engine.core.tables import Table
from engine.core.text import printable
from engine.core.threads import limit_threads
from engine.files.output import check_free
from engine.files.table_formats import format_for
from engine.jobs.queue import Jobs, Snapshot, Step
from engine.operations.registry import OPERATIONS, Operation
from engine.store.workspace import Workspace, default_folder
from sparsekb_tui.commands.printing import emit

POLL_SECONDS = 0.05


def execute(command: str | None, values: dict[str, Any]) -> int:
    """Run a command and give its exit code."""
    try:
        _execute(command, values)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has all it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Exception, KeyboardInterrupt) as error:
        failure = CancelledError() if isinstance(error, KeyboardInterrupt) else explain(error)
        sys.stderr.write(f"{printable(failure.title)}. {printable(failure.message)}\n")
        return failure.exit_code
    return 0


def _execute(command: str | None, values: dict[str, Any]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal in an ASCII locale still gets every word.
    limit_threads(values.get("threads"))
    if output := values.get("output"):
        values["format"] = values.get("format") or format_for(output)
        check_free(Path(user_path(output)), bool(values.get("overwrite")))
    has_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if command is None and not has_terminal:
        raise SettingError("No terminal", "The app needs one. For scripts, see sparsekb-tui --help.")
    workspace = Workspace(Path(values.get("workspace") or default_folder()))
    workspace.clear_leftovers()
    if command is None:
        return _open_app(workspace)
    operation = OPERATIONS[command]
    settings = operation.settings.from_values(values)
    tables = _perform(workspace, operation, settings)
    if command == "quickstart":
        from engine.operations.runs.plans import QUICKSTART_RUN

        if has_terminal and not values.keys() & {"json", "format", "table"}:
            return _open_app(workspace, QUICKSTART_RUN)
        return _execute("bases", {**values, "run": QUICKSTART_RUN})
    # An operation with its own “table” setting has already chosen.
    return emit(tables, {**values, "table": "all"} if hasattr(settings, "table") else values)


def _open_app(workspace: Workspace, run: str | None = None) -> None:
    # Keys wait less for the next frame, for a thread that is busy in Python, and for the garbage collector.
    os.environ.setdefault("TEXTUAL_FPS", "120")
    sys.setswitchinterval(0.001)
    gc.set_threshold(100_000, 50, 100)
    from sparsekb_tui.app import SparseKBApp

    gc.freeze()
    SparseKBApp(workspace, run).run()


def _perform(workspace: Workspace, operation: Operation, settings: Settings) -> list[Table]:
    if operation.runs_in_place(workspace):
        return operation.run(workspace, settings, Progress())
    steps = operation.steps(workspace, settings)
    return _wait_for(Jobs(workspace), steps) if steps else []


def _wait_for(jobs: Jobs, steps: list[Step]) -> list[Table]:
    """Follow a queue to its end. Ctrl+C cancels it; losing the terminal does not."""
    ids = jobs.submit(steps)
    try:
        with _progress_line() as show:
            while active := [job for job in jobs.all() if job.id in ids and job.is_active]:
                place = f" ({ids.index(active[0].id) + 1}/{len(ids)})" if len(ids) > 1 else ""
                show(active[0].title + place, jobs.snapshot(active[0]))
                time.sleep(POLL_SECONDS)
    except KeyboardInterrupt:
        for job_id in reversed(ids):
            jobs.cancel(job_id)
        raise
    return [jobs.tables(jobs.get(job_id)) for job_id in ids][-1]


@contextmanager
def _progress_line() -> Iterator[Callable[[str, Snapshot], None]]:
    if not sys.stderr.isatty():
        yield lambda title, snapshot: None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner

    from sparsekb_tui.cells import plain, status

    spinner = Spinner("dots", style="cyan")
    with Live(spinner, console=Console(stderr=True), transient=True, refresh_per_second=4):
        yield lambda title, snapshot: spinner.update(text=plain(f"{title} · {status(snapshot)}"))
