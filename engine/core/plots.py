"""The curves of a table's chart. The terminal, the report and image files draw the same ones."""

from dataclasses import dataclass, field

from engine.core.tables import Chart, Row, Table

_PANELS = ("lines", "points", "histograms")


@dataclass(frozen=True)
class Curve:
    name: str
    x: list[float]
    y: list[float]
    cross: tuple[float, float] | None = None
    # The x, low end and high end of each point that has an interval.
    intervals: list[tuple[float, float, float]] = field(default_factory=list)


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    curves: list[Curve]
    # Histograms of one figure share the top of their scale. Other plots have none.
    ceiling: float | None = None
    marks_points: bool = False

    @property
    def is_histogram(self) -> bool:
        return self.ceiling is not None


def chart_of(table: Table) -> Chart | None:
    """The table's own chart, or else bars of its bar columns or scores. None where there is nothing to draw."""
    chart, shown = table.chart, table.visible_columns
    if chart is None:
        bars = [column.key for column in shown if column.kind == "bar"]
        chart = Chart("bars", "", bars or [column.key for column in shown if column.is_score])
    has_values = any(row.get(key) is not None for row in table.rows for key in chart.y)
    return chart if has_values and (chart.kind not in _PANELS or plots(table)) else None


def row_names(table: Table, chart: Chart) -> list[str]:
    """What `chart.x` holds, or else the first columns that are not drawn: a base and its label, or a bin's ends."""
    named = [column for column in table.columns if column.key == chart.x]
    first, *others = named or [column for column in table.visible_columns if column.key not in chart.y]
    is_bin = first.kind == "float"
    candidates = [column for column in others if column.is_numeric == is_bin and column.kind != "list"]
    # Of several columns of text, the wordiest says most: a label, not its grade.
    telling = sorted(candidates, key=lambda each: -sum(len(each.show(row.get(each.key))) for row in table.rows))
    columns = [first, *(candidates if is_bin else telling)[:1]]
    return [(" to " if is_bin else "  ").join(each.show(row.get(each.key)) for each in columns) for row in table.rows]


def plots(table: Table) -> list[Plot]:
    """The panels of a chart of curves or histograms; none for any other table."""
    chart = table.chart
    if chart is None or chart.kind not in _PANELS:
        return []
    titles = {column.key: column.title for column in table.columns}
    series: dict[str, list[Row]] = {}
    for row in sorted((row for row in table.rows if row.get(chart.x) is not None), key=lambda row: row[chart.x]):
        series.setdefault(str(row.get(chart.series, "")), []).append(row)
    # Sorting must not change which series comes first, and so its colour.
    names = [name for name in dict.fromkeys(str(row.get(chart.series, "")) for row in table.rows) if name in series]
    if chart.kind == "histograms":
        ceiling = 1.05 * max((row[key] for row in table.rows for key in chart.y), default=0) or 1
        return [
            Plot(name, titles[chart.x], [_curve(titles[key], series[name], chart, key) for key in chart.y], ceiling)
            for name in names
        ]
    curves = {key: [curve for name in names if (curve := _curve(name, series[name], chart, key)).x] for key in chart.y}
    marks = chart.kind == "points"
    return [Plot(titles[key], titles[chart.x], curves[key], marks_points=marks) for key in chart.y if curves[key]]


def _curve(name: str, rows: list[Row], chart: Chart, key: str) -> Curve:
    rows = [row for row in rows if row.get(key) is not None]
    crossed = [(row[chart.x], row[key]) for row in rows if row.get(chart.cross, 0) > 0]
    bounded = [row for row in rows if key == chart.y[0] and None not in (row.get(chart.low), row.get(chart.high))]
    return Curve(
        name,
        [row[chart.x] for row in rows],
        [row[key] for row in rows],
        crossed[-1] if crossed else None,
        [(row[chart.x], row[chart.low], row[chart.high]) for row in bounded],
    )
