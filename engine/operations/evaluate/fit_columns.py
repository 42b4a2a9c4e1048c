"""Sparsity and fit, which stand beside every score, since a dictionary can raise its score by giving them up."""

from engine.core.tables import Column, Row
from engine.core.text import listed
from engine.operations.runs.seeds import is_made_elsewhere, recipe
from engine.store.items import RunItem

NONZEROS = Column("nonzeros", "Nonzeros", "float", "Active bases a row, on average.", ".1f")
EXPLAINED = Column(
    "explained_variance",
    "Fit",
    "float",
    "Share of unseen rows' variance that the codes rebuild.",
    ".0%",
)
# The key and version of the fit of a run that did not measure it when it was built.
FIT_RESULT = "explained", 2
SERIES = Column("series", "series", hidden=True)

# Each run's cells of `NONZEROS` and `EXPLAINED`.
Fits = dict[RunItem, Row]


def fit_notes(fits: Fits) -> list[str]:
    items = [item for item in fits if item.has_vectors]
    doubts = {
        "The fit is flattered if the dictionary's file was learned from these very rows": filter(
            is_made_elsewhere, items
        ),
        "The fit is empty where no dictionary of that size could be learned without the test rows": (
            item for item in items if fits[item][EXPLAINED.key] is None and not item.is_transcoder
        ),
        "A transcoder's fit is of the output that it predicts, and needs its model": (
            item for item in items if item.is_transcoder
        ),
    }
    return [f"{doubt}: {names}." for doubt, runs in doubts.items() if (names := listed([run.name for run in runs]))]


def series_names(items: list[RunItem]) -> dict[RunItem, str]:
    """The curve that each run lies on in a plot against sparsity: its method, and what else tells the runs apart."""
    traits = [
        {item: f"{item.facts.bases:,} bases" for item in items},
        {item: str(item.settings.get("vectors") or item.name) for item in items},
    ]
    telling = [trait for trait in traits if len(set(trait.values())) > 1]
    return {item: ", ".join([item.facts.method, *(trait[item] for trait in telling)]) for item in items}


def is_sweep(items: list[RunItem]) -> bool:
    """Whether some curve would join two settings."""
    series = series_names(items)
    return len({(series[item], recipe(item)) for item in items}) > len(set(series.values()))


def with_fit(fits: Fits, columns: list[Column], rows: list[Row]) -> tuple[list[Column], list[Row]]:
    """Add both to the rows that score a run's own codes."""
    series = series_names(list(fits))
    added = {item.name: {**fits[item], SERIES.key: series[item]} for item in fits}
    blank = dict.fromkeys([NONZEROS.key, EXPLAINED.key, SERIES.key])
    rows = [row | (added[row["run"]] if row.get("codes", "sparse") == "sparse" else blank) for row in rows]
    # Among the first scores, so that a narrow screen shows them.
    place = next(number for number, column in enumerate(columns) if column.is_numeric) + 2
    return [*columns[:place], NONZEROS, EXPLAINED, *columns[place:], SERIES], rows
