"""Sparsity and fit, which stand beside every score, since a dictionary can raise its score by giving them up."""

from typing import TYPE_CHECKING

from engine.core.tables import Column, Row
from engine.operations.runs.seeds import recipe
from engine.store.items import RunItem

if TYPE_CHECKING:
    from engine.operations.evaluate.comparison import Comparison

NONZEROS = Column("nonzeros", "Nonzeros", "float", "Active bases a row, on average.", ".1f")
EXPLAINED = Column(
    "explained_variance", "Fit", "float", "Share of the vectors' variance that the codes rebuild.", ".0%"
)
SERIES = Column("series", "series", hidden=True)


def fit_of(comparison: "Comparison", item: RunItem) -> Row:
    def measure() -> float | None:
        from engine.store.run import Run  # Stored results are shown without loading SciPy.

        return Run(comparison.workspace, item).measure_fit()

    explained = item.facts.explained_variance
    if explained is None and item.facts.has_dictionary:
        # The run was built before its fit was kept with it. A sample is quick enough to need no job.
        explained = comparison.workspace.cached(item, "explained", 1, measure)
    return {NONZEROS.key: item.facts.nonzeros, EXPLAINED.key: explained}


def series_names(items: list[RunItem]) -> dict[RunItem, str]:
    """The curve that each run lies on in a plot against sparsity: its method, and what else tells the runs apart."""
    traits = [
        {item: f"{item.facts.bases:,} bases" for item in items},
        {item: str(item.settings.get("vectors", item.name)) for item in items},
    ]
    telling = [trait for trait in traits if len(set(trait.values())) > 1]
    return {item: ", ".join([item.facts.method, *(trait[item] for trait in telling)]) for item in items}


def is_sweep(items: list[RunItem]) -> bool:
    """Whether some curve would join two settings."""
    series = series_names(items)
    return len({(series[item], recipe(item)) for item in items}) > len(set(series.values()))


def with_fit(comparison: "Comparison", columns: list[Column], rows: list[Row]) -> tuple[list[Column], list[Row]]:
    """Add both to the rows that score a run's own codes."""
    series = series_names(comparison.items)
    added = {item.name: {**fit_of(comparison, item), SERIES.key: series[item]} for item in comparison.items}
    blank = dict.fromkeys([NONZEROS.key, EXPLAINED.key, SERIES.key])
    rows = [row | (added[row["run"]] if row.get("codes", "sparse") == "sparse" else blank) for row in rows]
    # Among the first scores, so that a narrow screen shows them.
    place = next(number for number, column in enumerate(columns) if column.is_numeric) + 2
    return [*columns[:place], NONZEROS, EXPLAINED, *columns[place:], SERIES], rows
