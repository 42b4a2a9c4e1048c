"""One line that shows where a job is, in a terminal or a notebook."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from engine.jobs.records import Snapshot
from engine.operations.performing import Watcher


@contextmanager
def progress_line(is_wanted: bool) -> Iterator[Watcher]:
    """The line appears with the first job, so a quick query loads no Rich."""
    spinner: Any = None

    def watch(title: str, snapshot: Snapshot) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner

        from sparsekb_tui.cells import plain, status

        nonlocal spinner
        if spinner is None:
            spinner = Spinner("dots", style="cyan")
            stack.enter_context(Live(spinner, console=Console(stderr=True), transient=True, refresh_per_second=4))
        spinner.update(text=plain(f"{title} · {status(snapshot)}"))

    with ExitStack() as stack:
        yield watch if is_wanted else lambda title, snapshot: None
