"""Runs side by side."""

from collections.abc import Callable, Iterable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeVar, cast

from engine.core.errors import SettingError
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.core.text import listed
from engine.operations.evaluate import published
from engine.operations.evaluate.fit_columns import EXPLAINED, FIT_RESULT, NONZEROS, Fits, fit_notes, is_sweep, with_fit
from engine.operations.evaluate.settings import TABLES, ComparisonSettings, EvaluateSettings
from engine.operations.runs.listing import CIRCULAR
from engine.store.data_warnings import is_circular, require_all_activations, run_caveats
from engine.store.items import RunItem
from engine.store.labels import StoredLabels
from engine.store.workspace import Workspace

if TYPE_CHECKING:
    from engine.store.run import Run

RUN = Column("run", "Run", link="run")
# These count the words that a base misses, which examples do not say.
_RECALL = {"tab", "tac", "tab_sd", "tac_sd", "tac_deviation", "harmonic_mean", "r_tab", "p_tab"}

Value = TypeVar("Value")
# What a table's function returns: its columns, rows and notes.
Content = tuple[list[Column], list[Row], list[str]]


class NotStoredError(Exception):
    """A table needs a run's arrays, and the comparison may use only stored results."""


class Comparison:
    """What a table's function is given."""

    def __init__(
        self, workspace: Workspace, settings: ComparisonSettings, progress: Progress, *, may_compute: bool = True
    ) -> None:
        self.may_compute = may_compute
        self.workspace, self.settings, self.progress = workspace, settings, progress
        self.items = [workspace.item(RunItem, name) for name in dict.fromkeys(settings.runs)]
        self._partial = {item.name for item in self.items if item.facts.own_examples_only}
        self._kept: tuple[object, Any] = (None, None)
        # For a workspace that cannot keep them.
        self._measured: dict[tuple[RunItem, str], Any] = {}

    def kept(self, key: object, make: Callable[[], Value]) -> Value:
        """Something large that the next table may need again. Only the latest is held."""
        if self._kept[0] != key:
            self._kept = key, make()
        return cast("Value", self._kept[1])

    def run(self, item: RunItem) -> "Run":
        if not self.may_compute:
            raise NotStoredError
        from engine.store.run import Run  # Stored results are shown without loading SciPy.

        return Run(self.workspace, item)

    def stored(self, item: RunItem, key: str, version: int, stage: str, compute: Callable[["Run"], Value]) -> Value:
        """A JSON value that is computed once for a run by this version of its method."""

        def measure() -> Value:
            if (item, key) not in self._measured:
                self.progress.stage(f"{stage} of {item.name}")
                self._measured[item, key] = compute(self.run(item))
            return cast("Value", self._measured[item, key])

        return self.workspace.cached(item, key, version, measure)

    def fit(self, item: RunItem) -> Row:
        """A run's sparsity and fit. A fit that its build did not measure is measured when it is first asked for."""

        def measure(run: "Run") -> Row:
            from engine.operations.runs.unseen import Unseen  # Stored results are shown without loading SciPy.

            return {EXPLAINED.key: Unseen(run, self.progress).explained_variance()}

        fit = {NONZEROS.key: item.facts.nonzeros, EXPLAINED.key: item.facts.explained_variance}
        if item.facts.explained_variance is None and item.has_vectors:
            fit |= self.stored(item, *FIT_RESULT, "Measuring the fit", measure)
        return fit

    def _fits(self) -> Fits:
        return {item: self.fit(item) for item in self.items}

    def table(self, key: str) -> Table:
        kind = TABLES[key]
        if kind.needs and not getattr(self.settings, kind.needs):
            raise SettingError("File needed", f"{kind.title} is scored on your copy of its data. Set “{kind.needs}”.")
        require_all_activations(*self.items if kind.needs_all_activations else ())
        columns, rows, notes = resolve_name(f"engine.operations.evaluate.tables.{kind.function}")(self)
        rows = [row | dict.fromkeys(_RECALL & row.keys()) if row.get("run") in self._partial else row for row in rows]
        if kind.shows_fit:
            columns, rows = with_fit(self._fits(), columns, rows)
        notes = [
            *run_caveats(self.workspace, *self.items),
            *notes,
            *(self._label_notes() if kind.uses_labels else []),
            *(fit_notes(self._fits()) if any(column.key == EXPLAINED.key for column in columns) else []),
            *[f"Follows {kind.citation}."] * bool(kind.citation),
        ]
        if circular := [item.name for item in self.items if is_circular(self.workspace.everything(), item)]:
            # As a column, so that the mark survives in CSV and JSON.
            columns = [*columns, CIRCULAR]
            rows = [{**row, "circular": "run" not in row or row["run"] in circular} for row in rows]
        if self.settings.published and key in published.ROWS:
            rows, notes = (
                [*rows, *published.ROWS[key]],
                [*notes, " ".join([published.NOTE, *published.REMARKS.get(key, [])])],
            )
        is_flat = kind.chart and kind.chart.x == NONZEROS.key and not is_sweep(self.items)
        return Table(key, kind.title, columns, rows, notes, None if is_flat else kind.chart)

    def _label_notes(self) -> list[str]:
        names: dict[str, list[str]] = {}
        for item in self.items:
            for note in StoredLabels(self.workspace, item).notes:
                names.setdefault(note, []).append(item.name)
        return [f"{listed(runs)}: {note}" for note, runs in names.items()]

    def tables(self, keys: Iterable[str]) -> list[Table]:
        """Those of the tables whose files were given, and that apply to these runs."""
        keys = (key for key in keys if not (self._partial and TABLES[key].needs_all_activations))
        wanted = {key: TABLES[key].needs or TABLES[key].asked_by for key in keys}
        given = (key for key, setting in wanted.items() if not setting or getattr(self.settings, setting))
        return [table for table in map(self.table, given) if table.rows or table.key not in ("layers", "rules")]


def stored_table(workspace: Workspace, settings: EvaluateSettings) -> Table | None:
    """The table, if it can be made at once from stored results."""
    try:
        return Comparison(workspace, settings, Progress(), may_compute=False).table(settings.table)
    except NotStoredError:
        return None


def evaluate(workspace: Workspace, settings: EvaluateSettings, progress: Progress) -> list[Table]:
    comparison = Comparison(workspace, settings, progress)
    if settings.table in TABLES:
        return [comparison.table(settings.table)]
    return comparison.tables(key for key, kind in TABLES.items() if kind.number or settings.table == "all")
