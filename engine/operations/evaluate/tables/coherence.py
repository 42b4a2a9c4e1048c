"""The paper's Tables 3 to 5, from each run's stored coherence."""

from statistics import correlation

from engine.core.tables import Column, Row
from engine.operations.evaluate.comparison import RUN, Comparison, Content
from engine.operations.paths.summary import COHERENCE_VERSION, SETTINGS_KEY, stored_coherence, summarise
from engine.operations.runs.listing import APL_TOP, BASE, GRADE, LABEL, LINKED, TOP_WORDS, bases_table
from engine.paths.settings import SamplingSettings
from engine.store.items import RunItem

MOST_COHERENT = 5


def _studied(comparison: Comparison) -> tuple[list[tuple[RunItem, list[Row]]], list[str]]:
    """The runs whose coherence is whole, with its rows, and a note about the others."""
    rows = [(item, stored_coherence(comparison.workspace, item)) for item in comparison.items]
    missing = [item.name for item, measured in rows if not measured]
    notes = [f"Coherence has not been measured, or is unfinished, for: {', '.join(missing)}."] if missing else []
    for item, measured in rows:
        record = comparison.workspace.result(item, SETTINGS_KEY, COHERENCE_VERSION)
        if measured and (changes := SamplingSettings.from_values(record).changes()):
            notes.append(f"Coherence of {item.name} was measured with {', '.join(changes)}.")
    return [(item, measured) for item, measured in rows if measured], notes


def comparisons(comparison: Comparison) -> Content:
    studied, notes = _studied(comparison)
    rows = []
    for item, measured in studied:
        summary = summarise(measured)
        rows += [{"run": item.name, **row} for row in summary.rows]
        notes += [f"{item.name}: {note}" for note in summary.notes]
    return [RUN, *summarise([]).columns], rows, notes


def most_coherent(comparison: Comparison) -> Content:
    studied, notes = _studied(comparison)
    rows = []
    for item, measured in studied:
        # A pair with no path is left out of APL, which would flatter its base.
        whole = sorted((row for row in measured if row["apl_top"] and not row["no_path_top"]), key=_coherence_rank)
        bases = {row["base"]: row for row in bases_table(comparison.workspace, item).rows}
        rows += [{"run": item.name, **bases[row["base"]]} for row in whole[:MOST_COHERENT]]
    bottom = Column("apl_bottom", "APL bottom", "float", "The same for random words that do not use the base.", ".2f")
    return [Column("run", "Run"), BASE, GRADE, LABEL, APL_TOP, bottom, TOP_WORDS, LINKED], rows, notes


def _coherence_rank(row: Row) -> tuple[int, float]:
    return -len(row["top"]), row["apl_top"]


def correlations(comparison: Comparison) -> Content:
    columns = [RUN]
    for key in ("map", "tab"):
        meaning = f"Pearson correlation of the top words' APL with {key.upper()}. Negative means that they agree."
        columns += [Column(f"r_{key}", f"r {key.upper()}", "float", meaning, ".2f")]
        columns += [Column(f"p_{key}", "p", "float", "Two-sided p-value of that correlation.", ".1e")]
    studied, notes = _studied(comparison)
    rows = []
    for item, _ in studied:
        bases = [row for row in bases_table(comparison.workspace, item).rows if row["apl_top"] is not None]
        row: Row = {"run": item.name, "bases": len(bases)}
        for key in ("map", "tab"):
            row[f"r_{key}"], row[f"p_{key}"] = _pearson(
                [each["apl_top"] for each in bases], [each["refitted_map" if key == "map" else key] for each in bases]
            )
        rows.append(row)
    return [*columns, Column("bases", "Bases", "int", "Bases whose top words have an APL.")], rows, notes


def _pearson(first: list[float], second: list[float]) -> tuple[float | None, float | None]:
    from scipy.special import betainc  # scipy.stats would take half a second to load.

    if len(set(first)) < 2 or len(set(second)) < 2:
        return None, None
    r = min(max(correlation(first, second), -1.0), 1.0)
    return r, float(betainc(len(first) / 2 - 1, 0.5, 1 - r * r)) if len(first) > 2 else 1.0
