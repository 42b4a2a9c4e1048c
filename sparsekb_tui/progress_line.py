"""One line that shows where a job is, in a terminal or a notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module

from engine.core.text import printable
from engine.jobs.records import Snapshot
from engine.operations.performing import Watcher

Show = Callable[[str], object]


def is_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


@contextmanager
def progress_line(is_wanted: bool) -> Iterator[Watcher]:
    """The line appears with the first job, so a quick query loads nothing for it."""

    @cache
    def opened() -> Show:
        return stack.enter_context(_in_notebook() if is_notebook() else _in_terminal())

    def watch(title: str, snapshot: Snapshot) -> None:
        if is_wanted:
            from sparsekb_tui.cells import status

            opened()(printable(f"{title} · {status(snapshot)}"))

    with ExitStack() as stack:
        yield watch


@contextmanager
def _in_terminal() -> Iterator[Show]:
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("dots", style="cyan")
    with Live(spinner, console=Console(stderr=True), transient=True, refresh_per_second=4):
        yield lambda text: spinner.update(text=Text(text))


@contextmanager
def _in_notebook() -> Iterator[Show]:
    """Rich would need ipywidgets here."""
    handle = import_module("IPython.display").display({"text/plain": ""}, raw=True, display_id=True)
    try:
        yield lambda text: handle.update({"text/plain": text}, raw=True)
    finally:
        handle.update({"text/plain": ""}, raw=True)
