"""Time the real app in a pseudo-terminal: its first screen, its answer to keys, and what it does when idle.

    python -m benchmarks.app WORKSPACE [--size 160x50] [--busy] [--only sort,filter]

The workspace needs a run and enriched vectors. --busy builds a dictionary meanwhile, and cancels it at the end.
A key is timed to its first byte on the line, and to the last byte of all that it sets off. On Linux the CPU time
that it costs is given too, which other work on the machine hardly changes.
"""

import argparse
import math
import os
import pty
import select
import signal
import statistics
import subprocess
import sys
import termios
import time
from pathlib import Path

import psutil

from engine.store.items import KnowledgeItem, RunItem, VectorItem
from engine.store.workspace import Workspace

PROGRAM = [sys.executable, "-m", "sparsekb_tui"]
QUIET_SECONDS = 0.08
ESCAPE, ENTER, PAGE_DOWN, PAGE_UP, RUBOUT = "\x1b", "\r", "\x1b[6~", "\x1b[5~", "\x7f"

# The keys that prepare each exercise, and the keys that are timed.
EXERCISES = {
    "move": ("3g", [*"j" * 40]),
    "page": ("3g", [PAGE_DOWN, PAGE_DOWN, PAGE_UP] * 10),
    "sort": ("3l", [*"s" * 24]),
    "filter": ("3h/", [*"water", *[RUBOUT] * 5] * 3),
    "star": ([ESCAPE, "3"], [*"*" * 20]),
    "open a base": ([*"3", ENTER, ESCAPE], ["j", ENTER, ESCAPE] * 10),
    "random base": ("r", [*"r" * 20]),
    "find": ("fc", [*"ourt", *[RUBOUT] * 4] * 3),
    "palette": ([ESCAPE, ":", ESCAPE], [*":remove", ESCAPE] * 3),
    "open a form": ([*"2n", ESCAPE], ["n", ESCAPE] * 10),
    "escape": ("2", ["n", ESCAPE] * 10),
    "next table": ("6][", [*"][" * 10]),
    "complete": ("5nv", [*"iolin", *[RUBOUT] * 5] * 3),
    "path": ([*"iolin", ENTER, *"storm", ENTER, "H"], [ENTER, "H"] * 10),
    "turn in 3-D": ("7t", [*"l" * 30]),
    "switch pane": ("123456789", [*"123456789" * 3]),
}


class Terminal:
    def __init__(self, workspace: str, columns: int, rows: int) -> None:
        self.line, other_end = pty.openpty()
        termios.tcsetwinsize(self.line, (rows, columns))
        environment = {**os.environ, "TERM": "xterm-256color", "COLUMNS": str(columns), "LINES": str(rows)}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), other_end)
        self.process = psutil.Popen([*PROGRAM, "--workspace", workspace], env=environment, **streams)

    def read(self, patience: float) -> bytes:
        return os.read(self.line, 1 << 20) if select.select([self.line], [], [], patience)[0] else b""

    def cpu_seconds(self) -> float:
        """Of all the app's threads. Linux numbers a process's clock by its id."""
        return time.clock_gettime(~self.process.pid << 3 | 2) if sys.platform == "linux" else math.nan

    def is_working(self) -> bool:
        before = self.cpu_seconds()
        time.sleep(0.02)
        return self.cpu_seconds() - before > 0.001

    def press(self, key: str, quiet: float = QUIET_SECONDS) -> tuple[float, float, float] | None:
        """The seconds to the first and the last output, and of CPU time."""
        started, cpu, times = time.perf_counter(), self.cpu_seconds(), []
        os.write(self.line, key.encode())
        while time.perf_counter() - started < 30:
            if self.read(quiet if times else 1):
                times.append(time.perf_counter() - started)
            elif not self.is_working():
                break
        return (times[0], times[-1], self.cpu_seconds() - cpu) if times else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace")
    parser.add_argument("--size", default="80x24")
    parser.add_argument("--busy", action="store_true")
    parser.add_argument("--only", default=",".join(EXERCISES))
    arguments = parser.parse_args()
    workspace = Workspace(Path(arguments.workspace))
    workspace.save_preference("app", {"pane": "Bases"})

    started, screen = time.perf_counter(), b""
    terminal = Terminal(arguments.workspace, *map(int, arguments.size.split("x")))
    while b"Label" not in screen:
        screen += terminal.read(10)
    print(f"First screen with bases: {time.perf_counter() - started:.2f} s ({terminal.cpu_seconds():.2f} of CPU)")
    if arguments.busy:
        run = workspace.items(RunItem)[-1]
        inputs = [f"--{role.kind}={workspace.input_of(run, role).name}" for role in (VectorItem, KnowledgeItem)]
        sweep = ["--methods", "dlsc", "--sizes", ",".join(map(str, range(4_000, 4_008))), "--no-coherence"]
        job = subprocess.Popen(
            [*PROGRAM, "study", *inputs, *sweep, "--name", "busy", "--workspace", arguments.workspace]
        )
        time.sleep(4)

    print("95th percentile, ms   first byte   last byte         CPU")
    for name in arguments.only.split(","):
        preparation, keys = EXERCISES[name]
        for key in preparation:
            terminal.press(key, quiet=0.6)
        # Textual waits a tenth of a second to tell Escape from the start of another key, so it has a row of its own.
        timed = [times for key in keys if (times := terminal.press(key)) and (key == ESCAPE) == (name == "escape")]
        slow = (statistics.quantiles(each, n=20, method="inclusive")[-1] for each in zip(*timed, strict=True))
        print(f"{name:20}", *(f"{1000 * seconds:11.0f}" for seconds in slow), flush=True)

    if arguments.busy:
        job.send_signal(signal.SIGINT)
        job.wait()
    else:
        terminal.press("3", quiet=1)
        before = sum(terminal.process.cpu_times()[:2])
        sent = terminal.read(10)
        print(f"Idle for 10 s: {len(sent)} bytes, {sum(terminal.process.cpu_times()[:2]) - before:.2f} s of CPU")
    print(f"Resident: {terminal.process.memory_info().rss / 1e6:,.0f} MB")
    terminal.process.terminate()  # A “q” would be typed into any box that is still open.
    while terminal.process.poll() is None:
        terminal.read(0.1)


if __name__ == "__main__":
    main()
