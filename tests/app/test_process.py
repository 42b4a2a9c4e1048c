"""How the app's process ends, in a real terminal."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress

import pytest

from engine.store.workspace import Workspace
from tests.samples import command_line, perform, wait_until

pty = pytest.importorskip("pty")

BROKEN_KEY = """
from sparsekb_tui.app import SparseKBApp
from sparsekb_tui.__main__ import main
SparseKBApp.action_jobs = lambda self: 1 / 0
main()
"""


class Terminal:
    """Not the app's controlling terminal, so it sends no SIGHUP, as under `su -c`."""

    def __init__(self, command):
        master, slave = pty.openpty()
        self.process = subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave, start_new_session=True)
        os.close(slave)
        os.set_blocking(master, False)
        self.line, self.output = os.fdopen(master, "r+b", buffering=0), b""

    def read(self):
        with suppress(OSError, ValueError):  # Either end has closed.
            self.output += self.line.read() or b""
        return self.output

    def sees(self, text):
        wait_until(lambda: text.encode() in self.read())

    def exit_code(self):
        wait_until(lambda: self.read() and self.process.poll() is not None, patience=30)
        return self.process.returncode


@contextmanager
def started(command):
    terminal = Terminal(command)
    with terminal.process, terminal.line:
        try:
            terminal.sees("Label and runners-up")
            yield terminal
        finally:
            terminal.process.kill()


@pytest.mark.parametrize(("key", "code"), [(b"q", 0), (b"J", 1), (b"Jq", 1)])
def test_only_a_clean_end_has_exit_code_0(filled, key, code):
    with started([sys.executable, "-c", BROKEN_KEY, "--workspace", str(filled.folder)]) as terminal:
        terminal.line.write(key)
        assert terminal.exit_code() == code


@pytest.mark.parametrize("is_signalled", [False, True])
def test_the_app_ends_with_its_terminal_and_keeps_a_pending_star(filled, is_signalled):
    with started(command_line(filled)) as terminal:
        with closing(sqlite3.connect(filled.folder / "workspace.sqlite")) as other_program:
            other_program.execute("BEGIN IMMEDIATE")
            terminal.line.write(b"*9")
            terminal.sees("Choose a question")
            if is_signalled:
                terminal.process.send_signal(signal.SIGHUP)
            else:
                terminal.line.close()
        assert terminal.exit_code() == 128 + signal.SIGHUP
    assert sum(row["starred"] for row in perform(filled, "bases", run="greedy")[0].rows) == 1
    assert Workspace(filled.folder).preference("app")["pane"] == "Ask"
