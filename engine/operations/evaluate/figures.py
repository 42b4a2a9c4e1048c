"""Which tables are figures, and their curves. The terminal and the report draw the same ones."""

from dataclasses import dataclass
from itertools import groupby

from engine.core.tables import Row, Table


@dataclass(frozen=True)
class Curve:
    name: str
    x: list[float]
    y: list[float]
    cross: tuple[float, float] | None = None


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    curves: list[Curve]
    # Histograms of one figure share the top of their scale. Other plots have none.
    ceiling: float | None = None

    @property
    def is_histogram(self) -> bool:
        return self.ceiling is not None


def _histogram(name: str, rows: list[Row], key: str) -> Curve:
    return Curve(name, [row["value"] for row in rows], [row[key] for row in rows])


def _running_mean(name: str, rows: list[Row], key: str) -> Curve:
    labelled = [(row["rank"], row[key]) for row in rows if row["nppmi"] > 0]
    return Curve(name, [row["rank"] for row in rows], [row[key] for row in rows], labelled[-1] if labelled else None)


def plots(table: Table) -> list[Plot]:
    """No plots for a table that is not a figure."""
    if table.key not in ("atoms", "overlap", "cumulative"):
        return []
    runs = [(name, list(rows)) for name, rows in groupby(table.rows, lambda row: row["run"])]
    if table.key == "cumulative":
        return [
            Plot(f"Cumulative {key.upper()}", "bases by NPPMI", [_running_mean(name, rows, key) for name, rows in runs])
            for key in ("map", "tab")
        ]
    keys, label = (["atoms"], "inner product") if table.key == "atoms" else (["inactive", "active"], "cosine")
    ceiling = 1.05 * max((row[key] for row in table.rows for key in keys), default=0) or 1
    return [Plot(name, label, [_histogram(key, rows, key) for key in keys], ceiling) for name, rows in runs]
