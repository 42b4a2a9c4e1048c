"""The coherence study's tables and stored rows, without the search itself."""

from collections import Counter
from collections.abc import Sequence

from engine.core.tables import Column, Row, Table
from engine.core.text import counted
from engine.store.items import RunItem
from engine.store.workspace import Workspace

ROW_PREFIX = "coherence/"
SETTINGS_KEY = "coherence-settings"
COHERENCE_VERSION = 1
GROUPS = ("top", "bottom")
STATISTICS = ("min", "median", "mean", "max")

COHERENCE_COLUMNS = [
    Column("base", "Base", "int", link="base"),
    Column("apl_top", "APL top", "float", "The mean path length between the base's top words. Lower is more coherent."),
    Column("apl_bottom", "APL bottom", "float", "The same for random words in which the base is not active."),
    *(
        Column(
            f"raised_{group}_{statistic}",
            f"Raised {group} {statistic}",
            "int" if statistic in ("min", "max") else "float",
            f"The {statistic} of the nodes raised for a pair of {group} words.",
            ",.0f",
            hidden=statistic != "median",
        )
        for group in GROUPS
        for statistic in STATISTICS
    ),
    *(Column(f"no_path_{group}", f"No path {group}", "int", "Pairs left out of the figures.") for group in GROUPS),
    Column("top", "Top words", "list"),
    Column("bottom", "Bottom words", "list", hidden=True),
]

_OUTCOMES = _TOP_SMALLER, _BOTTOM_SMALLER, _TIES, _MISSING = ("top smaller", "bottom smaller", "ties", "n/a")
_SUMMARY_COLUMNS = [
    Column("outcome", "Bases with", help="n/a counts bases where a group has no path, as when it has under two words."),
    *(
        Column(f"raised_{name}", f"Raised {name}", "int", f"Bases compared by the {name} of nodes raised for a pair.")
        for name in STATISTICS
    ),
    Column("apl", "APL", "int", "Bases compared by average path length. A smaller top means a coherent base."),
]


def summarise(rows: Sequence[Row]) -> Table:
    """The paper's Table 3: for each measure, how many bases have it smaller for their top words."""
    keys = {f"raised_{name}": f"raised_{{}}_{name}" for name in STATISTICS} | {"apl": "apl_{}"}
    counts = {
        column: Counter(_compare(*(row[key.format(group)] for group in GROUPS)) for row in rows)
        for column, key in keys.items()
    }
    summary = [{"outcome": outcome} | {column: counts[column][outcome] for column in keys} for outcome in _OUTCOMES]
    no_path = sum(row[f"no_path_{group}"] for row in rows for group in GROUPS)
    notes = [f"The figures leave out {counted(no_path, 'pair')} with no path."] if no_path else []
    return Table("coherence-summary", "Top words against bottom words", _SUMMARY_COLUMNS, summary, notes)


def _compare(top: float | None, bottom: float | None) -> str:
    if top is None or bottom is None:
        return _MISSING
    return _TIES if top == bottom else _TOP_SMALLER if top < bottom else _BOTTOM_SMALLER


def stored_coherence(workspace: Workspace, item: RunItem) -> list[Row]:
    """A row for each of a run's bases, in order, or none."""
    return sorted(workspace.results(item, ROW_PREFIX, COHERENCE_VERSION).values(), key=lambda row: row["base"])
