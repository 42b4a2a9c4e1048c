"""Carrying out a command: in this process, as jobs that it waits for, or by opening the app."""

import gc
import io
import os
import sys
from pathlib import Path
from typing import Any

from engine.core.errors import CancelledError, SettingError
from engine.core.failures import explain
from engine.core.text import printable
from engine.core.threads import limit_threads
from engine.jobs.queue import Jobs
from engine.models.hardware import choose_hardware
from engine.operations.performing import perform
from engine.operations.registry import OPERATIONS
from engine.store.workspace import Workspace, default_folder
from sparsekb_tui.commands.output import ALL, Output
from sparsekb_tui.commands.parameters import settings_from_flags
from sparsekb_tui.progress_line import progress_line


def execute(command: str | None, values: dict[str, Any]) -> int:
    """Run a command and give its exit code."""
    try:
        _execute(command, values)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has all it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Exception, KeyboardInterrupt) as error:
        failure = CancelledError() if isinstance(error, KeyboardInterrupt) else explain(error)
        if values.get("traceback"):
            sys.stderr.writelines(f"{printable(line)}\n" for line in failure.traceback.splitlines())
        sys.stderr.write(f"{printable(failure.title)}. {printable(failure.message)}\n")
        return failure.exit_code
    return 0


def _execute(command: str | None, values: dict[str, Any]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal in an ASCII locale still gets every word.
    limit_threads(values.get("threads"))
    choose_hardware(values.get("device"), values.get("precision"))
    has_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if command is None:
        if not has_terminal:
            raise SettingError("No terminal", "The app needs one. For scripts, see sparsekb-tui --help.")
        return _open_app(_workspace(values))
    operation = OPERATIONS[command]
    # A table that costs time has a switch of its own name, which asking for the table turns on.
    switches = {each.name for each in operation.settings.options() if each.type is bool}
    asked = dict.fromkeys(switches & {values.get("table", "").lower()}, True)
    settings = settings_from_flags(operation.settings, asked | values)
    # An operation with its own “table” setting has already chosen.
    output = Output.from_flags({**values, "table": ALL} if hasattr(settings, "table") else values)
    workspace = _workspace(values)
    with progress_line(sys.stderr.isatty()) as watch:
        outcome = perform(workspace, operation, settings, watch, output.check)
    if command == "quickstart" and has_terminal and not (output.json or output.format or output.table):
        return _open_app(workspace, outcome.last.settings.record()["run"])
    output.emit(outcome)
    if outcome.failure:
        raise outcome.failure
    return None


def _workspace(values: dict[str, Any]) -> Workspace:
    workspace = Workspace(Path(values.get("workspace") or default_folder()))
    Jobs(workspace).clear_leftovers()
    return workspace


def _open_app(workspace: Workspace, run: str | None = None) -> None:
    # Keys wait less for the next frame, for a thread that is busy in Python, and for the garbage collector.
    os.environ.setdefault("TEXTUAL_FPS", "400")
    sys.setswitchinterval(0.001)
    gc.set_threshold(100_000, 50, 100)
    from sparsekb_tui.app import SparseKBApp

    gc.freeze()
    SparseKBApp(workspace, run).run()
