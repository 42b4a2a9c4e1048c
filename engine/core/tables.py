"""Every result is a table of typed columns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

# Cells hold JSON values only: None, bool, int, finite float, str, or a list of str.
Row = dict[str, Any]


def mark(start: int, end: int, strength: float) -> str:
    return f"{start}:{end}:{min(max(strength, 0.01), 1):.2f}"


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    kind: Literal["text", "int", "float", "bool", "list", "bar"] = "text"
    # One line that explains the column on screen.
    help: str = ""
    # How floats and bars are shown; CSV and JSON keep every digit.
    format: str = ".3f"
    # What Enter opens. A base belongs to the row's `run` if it has one, else to the current run.
    link: Literal["base", "word", "concept", "run", "value"] | None = None
    # Key of a list column that holds the members of this list to set in bold.
    bold: str = ""
    # Key of a list column that holds this text's highlights, as `mark` writes them. The first is kept in view.
    marks: str = ""
    # Whole numbers from 1 up to this are shaded on screen, the lowest most.
    shades: int = 0
    # Shares from 0 to 1 are shaded on screen, the highest most.
    is_shaded: bool = False
    # In a short table on screen, a text that is too long goes on in further lines.
    wraps: bool = False
    # Left out of screens, Markdown and LaTeX; kept in CSV and JSON.
    hidden: bool = False
    # Decides which way it sorts first.
    lower_is_better: bool = False
    # Whether the rows compete on it, so that LaTeX and the report set its best value in bold.
    is_score: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("int", "float", "bar")

    def highlights(self, row: Row) -> list[tuple[int, int, float]]:
        """The start, end and strength of each of a cell's marks."""
        parts = (each.split(":") for each in row.get(self.marks) or ())
        return [(int(start), int(end), float(strength)) for start, end, strength in parts]

    def stretches(self, row: Row) -> list[tuple[str, float]]:
        """A cell's text in order, with the strength from 0 to 1 that each stretch is highlighted at."""
        text, done, parts = self.show(row.get(self.key)), 0, []
        for start, end, strength in sorted(self.highlights(row)):
            parts += [(text[done:start], 0.0), (text[max(start, done) : end], strength)]
            done = max(done, end)
        return [part for part in [*parts, (text[done:], 0.0)] if part[0]]

    def show(self, value: Any) -> str:
        """A cell as people read it."""
        if value is None:
            return "–"
        if self.kind == "list":
            return ", ".join(value)
        if self.kind == "bool":
            return "yes" if value else "no"
        if self.kind == "int":
            return str(value) if self.link else f"{value:,}"
        return format(value, self.format) if self.is_numeric else str(value)


@dataclass(frozen=True)
class Chart:
    """How to draw a table, by the keys of its columns.

    lines, points: a panel for each of `y` against `x`, with a curve for each `series`. "points" marks every row.
    histograms: a panel for each `series`, with the heights `y` over the middles of the bins, `x`.
    bars: a row of bars `y` for each name `x`.
    grid: a heat map, with a row for each name `x` and a column for each of `y`.
    space: the names `x` at the three coordinates `y`, coloured by `series`.
    """

    kind: Literal["lines", "points", "histograms", "bars", "grid", "space"]
    x: str
    y: list[str]
    series: str = ""
    # The ends of an interval round the first of `y`.
    low: str = ""
    high: str = ""
    # A cross marks each curve's last row in which this is positive.
    cross: str = ""


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    columns: Sequence[Column]
    rows: list[Row]
    # Caveats and counts that must travel with the figures.
    notes: list[str] = field(default_factory=list)
    chart: Chart | None = None
    # People see it first, though scripts get the main table.
    leads: bool = False

    @property
    def visible_columns(self) -> list[Column]:
        return [column for column in self.columns if not column.hidden]

    def best_cells(self) -> dict[str, str]:
        """For each score that differs among the rows, its best value as shown. Rows marked `is_reference` are out."""
        best = {}
        for column in (column for column in self.visible_columns if column.is_score):
            values = [
                row[column.key] for row in self.rows if row.get(column.key) is not None and not row.get("is_reference")
            ]
            if len(set(map(column.show, values))) > 1:
                best[column.key] = column.show((min if column.lower_is_better else max)(values))
        return best

    def record(self) -> dict[str, Any]:
        chart = asdict(self.chart) if self.chart else None
        return {**vars(self), "columns": [asdict(column) for column in self.columns], "chart": chart}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        chart = Chart(**record["chart"]) if record.get("chart") else None
        return cls(**{**record, "columns": [Column(**column) for column in record["columns"]], "chart": chart})
