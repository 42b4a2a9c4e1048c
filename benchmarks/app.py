"""Time the real app in a pseudo-terminal: its first screen, its answer to keys, and what it does when idle.

    python -m benchmarks.app WORKSPACE [--size 160x50] [--busy]

The workspace needs a run and enriched vectors. --busy builds a dictionary meanwhile, and cancels it at the end.
A key is timed to its first byte on the line, and to the last byte of all that it sets off.
"""

import argparse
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

from engine.store.items import RunItem
from engine.store.workspace import Workspace

PROGRAM = [sys.executable, "-m", "sparsekb_tui"]
QUIET_SECONDS = 0.08
ESCAPE, ENTER, PAGE_DOWN, PAGE_UP, RUBOUT = "\x1b", "\r", "\x1b[6~", "\x1b[5~", "\x7f"

# The keys that prepare each exercise, and the keys that are timed.
EXERCISES = {
    "move": ("3g", [*"j" * 40]),
    "page": ("g", [PAGE_DOWN, PAGE_DOWN, PAGE_UP] * 10),
    "sort": ("l", [*"s" * 24]),
    "filter": ("h/", [*"water", *[RUBOUT] * 5] * 3),
    "open a base": ([ESCAPE, ENTER], [*"r" * 20]),
    "find": ("fc", [*"ourt", *[RUBOUT] * 4] * 3),
    "complete": ([ESCAPE, *"5nv"], [*"iolin", *[RUBOUT] * 5] * 3),
    "path": ([*"iolin", ENTER, *"storm", ENTER, "H"], [ENTER, "H"] * 10),
    "turn in 3-D": ("7t", [*"l" * 30]),
    "switch pane": ("1263", [*"1234567" * 4]),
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

    def press(self, key: str, quiet: float = QUIET_SECONDS) -> list[float]:
        """The times at which output came."""
        started, times = time.perf_counter(), []
        os.write(self.line, key.encode())
        while self.read(quiet if times else 1) and time.perf_counter() - started < 2:
            times.append(time.perf_counter() - started)
        return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace")
    parser.add_argument("--size", default="80x24")
    parser.add_argument("--busy", action="store_true")
    arguments = parser.parse_args()
    workspace = Workspace(Path(arguments.workspace))
    workspace.save_preference("app", {"pane": "Bases"})

    started, screen = time.perf_counter(), b""
    terminal = Terminal(arguments.workspace, *map(int, arguments.size.split("x")))
    while b"labelled" not in screen:
        screen += terminal.read(10)
    print(f"First screen with bases: {time.perf_counter() - started:.2f} s")
    if arguments.busy:
        run = workspace.items(RunItem)[-1]
        inputs = [part for role in ("vectors", "kb") for part in (f"--{role}", workspace.input_of(run, role).name)]
        sweep = ["--methods", "dlsc", "--sizes", ",".join(map(str, range(4_000, 4_008))), "--no-coherence"]
        job = subprocess.Popen(
            [*PROGRAM, "study", *inputs, *sweep, "--name", "busy", "--workspace", arguments.workspace]
        )
        time.sleep(4)

    print("95th percentile, ms   first byte   last byte")
    for name, (preparation, keys) in EXERCISES.items():
        for key in preparation:
            terminal.press(key, quiet=0.6)
        timed = [times for key in keys if (times := terminal.press(key))]
        first, last = (
            1000 * statistics.quantiles([each[end] for each in timed], n=20, method="inclusive")[-1] for end in (0, -1)
        )
        print(f"{name:20} {first:11.0f} {last:11.0f}", flush=True)

    if arguments.busy:
        job.send_signal(signal.SIGINT)
        job.wait()
    else:
        terminal.press("3", quiet=1)
        before = sum(terminal.process.cpu_times()[:2])
        sent = terminal.read(20)
        print(f"Idle for 20 s: {len(sent)} bytes, {sum(terminal.process.cpu_times()[:2]) - before:.2f} s of CPU")
    print(f"Resident: {terminal.process.memory_info().rss / 1e6:,.0f} MB")
    terminal.press("q")


if __name__ == "__main__":
    main()
