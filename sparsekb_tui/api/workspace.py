"""A workspace for Python programs: calling operations, and reading arrays."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from engine.core.arrays import Floats, Sparse
from engine.core.errors import UserError
from engine.core.failures import explain
from engine.core.threads import limit_threads
from engine.jobs.queue import Jobs
from engine.models.hardware import choose_hardware
from engine.operations.arguments import settings_from
from engine.operations.performing import perform
from engine.operations.registry import OPERATIONS
from engine.store.items import RunItem, VectorItem
from engine.store.run import Run
from engine.store.workspace import Workspace, default_folder
from engine.vectors.vector_set import VectorSet
from sparsekb_tui.api.result import Result
from sparsekb_tui.progress_line import is_notebook, progress_line


@contextmanager
def _explained() -> Iterator[None]:
    """Raise the errors that the commands print."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        raise explain(error) from error


class BaseWorkspace:
    """All of `sparsekb_tui.Workspace` but the methods that are made from the operations."""

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        threads: int | None = None,
        device: str | None = None,
        precision: str | None = None,
        progress: bool = True,
    ) -> None:
        """Open a workspace, or start one. Without a folder, it is the one that the command uses."""
        if threads:
            limit_threads(threads)
        choose_hardware(device, precision)
        self._shows_progress = progress
        with _explained():
            self._workspace = Workspace(Path(folder or default_folder()))
            Jobs(self._workspace).clear_leftovers()

    @property
    def folder(self) -> Path:
        return self._workspace.folder

    def __repr__(self) -> str:
        return f"Workspace({str(self.folder)!r})"

    def codes(self, run: str) -> Sparse:
        """A run's sparse codes as a SciPy array, with a row for each of `words(run)` and a column for each base."""
        return self._run(run).codes.copy()

    def dictionary(self, run: str) -> Floats:
        """A run's atoms as a read-only NumPy array, with a row for each base."""
        return self._run(run).coder.dictionary

    def words(self, run: str) -> list[str]:
        """The word of each row of `codes(run)`."""
        return self._run(run).words

    def vectors(self, name: str) -> tuple[list[str], Floats]:
        """The words of a vector set, and a read-only NumPy array with a row for each."""
        vectors = VectorSet(self._workspace.item(VectorItem, name).folder)
        return vectors.words, vectors.matrix

    def _run(self, name: str) -> Run:
        return Run(self._workspace, self._workspace.item(RunItem, name))

    def _call(self, command: str, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Result:
        operation, workspace = OPERATIONS[command], self._workspace

        @cache
        def scratch() -> Path:
            """An array may be as large as the items made from it, so it goes on their disk."""
            if workspace.has_room():
                return stack.enter_context(workspace.folder_for_arguments())
            return Path(stack.enter_context(TemporaryDirectory(prefix="arguments-", ignore_cleanup_errors=True)))

        with _explained(), ExitStack() as stack:
            settings = settings_from(operation.settings, arguments, keywords, scratch)
            with progress_line(self._shows_progress and (is_notebook() or sys.stderr.isatty())) as watch:
                outcome = perform(workspace, operation, settings, watch)
        if outcome.failure:
            raise outcome.failure
        return Result(outcome)
