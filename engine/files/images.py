"""A table's chart as PDF, SVG or PNG."""

import io
import math
import warnings
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from engine.core.plots import Plot, chart_of, plots, row_names
from engine.core.tables import Chart, Table
from engine.core.text import printable

MAX_NAMES, MAX_GRID_NAMES = 60, 100

# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes and markers differ too, for grey print.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_MARKERS = "o^sDvPX"
# For scripts that matplotlib's own font lacks.
_WIDE_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Noto Sans Devanagari", "Nirmala UI")
_STYLE = {
    "text.parse_math": False,  # Words are not TeX.
    "svg.hashsalt": "",  # The same figures give the same file.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "savefig.dpi": 300,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def image(tables: Sequence[Table], format_name: str) -> bytes:
    """The chart of one table, or in PDF a page for each of several. Captions are the paper's, so it has no title."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    style: Any = _STYLE | {"font.family": ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in installed)]}
    if format_name == "svg":
        style["font.family"].append("sans-serif")
    output = io.BytesIO()
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # Of missing glyphs, which show as boxes.
        if format_name == "pdf":
            from matplotlib.backends.backend_pdf import PdfPages

            with PdfPages(output, metadata=_UNDATED["pdf"]) as pages:
                for table in tables:
                    pages.savefig(_figure(table))
        else:
            _figure(tables[0]).savefig(output, format=format_name, metadata=_UNDATED[format_name])
    return output.getvalue()


def _figure(table: Table) -> Figure:
    chart = chart_of(table)
    assert chart is not None
    figure = Figure(layout="constrained")
    {"bars": _bars, "grid": _grid, "space": _space}.get(chart.kind, _panels)(figure, table, chart)
    return figure


def _short(text: str) -> str:
    return printable(text if len(text) <= 44 else text[:43] + "…")


def _legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    """Below the panels, in as many columns as fit."""
    if any(names):
        columns = max(1, int(figure.get_figwidth() / (0.6 + 0.07 * max(len(_short(name)) for name in names))))
        figure.legend(handles, list(map(_short, names)), loc="outside lower center", ncols=columns)
        figure.set_figheight(figure.get_figheight() + 0.2 * math.ceil(len(names) / columns))


def _panels(figure: Figure, table: Table, chart: Chart) -> None:
    panels = plots(table)
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    figure.set_size_inches(min(3.4 * columns, 7), (2.5 if columns < 3 else 2) * rows)
    names = list(dict.fromkeys(curve.name for panel in panels for curve in panel.curves))
    looks = dict(zip(names, zip(cycle(_COLOURS), cycle(_DASHES), cycle(_MARKERS)), strict=False))
    handles: dict[str, Any] = {}
    for place, panel in enumerate(panels):
        axes = figure.add_subplot(rows, columns, place + 1, xlabel=printable(panel.x_label))
        handles |= (_histogram if panel.is_histogram else _curves)(axes, panel, looks)
        if panel.is_histogram and not place % columns:
            axes.set_ylabel("Share")
    if len(names) > 1 or chart.kind != "histograms":
        _legend(figure, [handles[name] for name in names], names)


def _histogram(axes: Any, panel: Plot, looks: dict[str, Any]) -> dict[str, Any]:
    handles = {}
    for curve in panel.curves:
        step = curve.x[1] - curve.x[0] if len(curve.x) > 1 else 1
        edges = np.append(curve.x, curve.x[-1] + step) - step / 2
        handles[curve.name] = axes.stairs(curve.y, edges, fill=True, color=looks[curve.name][0], alpha=0.7)
    axes.set(title=_short(panel.title), ylim=(0, panel.ceiling))
    return handles


def _curves(axes: Any, panel: Plot, looks: dict[str, Any]) -> dict[str, Any]:
    handles = {}
    for curve in panel.curves:
        colour, dashes, marker = looks[curve.name]
        marker = marker if panel.marks_points or len(curve.x) == 1 else ""
        (handles[curve.name],) = axes.plot(curve.x, curve.y, color=colour, linestyle=dashes, marker=marker, ms=4.5)
        if curve.intervals:
            axes.vlines(*zip(*curve.intervals, strict=True), color=colour, linewidth=1)
        if curve.cross:
            axes.plot(*curve.cross, "x", color=colour, markersize=8, markeredgewidth=2)
    if all(x == round(x) for curve in panel.curves for x in curve.x):
        axes.xaxis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.set_ylabel(printable(panel.title))
    return handles


def _named_values(table: Table, chart: Chart, most: int) -> tuple[list[str], Any, list[str]]:
    """The first rows' names, their values with NaN for those missing, and the title of each column of values."""
    titles = {column.key: column.title for column in table.columns}
    values = np.array([[row.get(key) for key in chart.y] for row in table.rows[:most]], float)
    return list(map(_short, row_names(table, chart)[:most])), values, [_short(titles[key]) for key in chart.y]


def _say_if_cut(figure: Figure, table: Table, shown: int) -> None:
    if shown < len(table.rows):
        figure.suptitle(f"The first {shown} of {len(table.rows):,} rows", fontsize=8)


def _bars(figure: Figure, table: Table, chart: Chart) -> None:
    names, values, titles = _named_values(table, chart, MAX_NAMES)
    figure.set_size_inches(min(7, 0.07 * max(map(len, names)) + 1.2 * len(titles) + 1.4), 0.7 + 0.2 * len(names))
    # A panel for each column, since their scales differ.
    panels: Any = figure.subplots(1, len(titles), sharey=True, squeeze=False)
    for axes, title, column, colour in zip(panels[0], titles, values.T, cycle(_COLOURS), strict=False):
        axes.barh(range(len(names)), column, color=colour)
        axes.set_xlabel(title)
    if chart.low:
        ends = np.array([[row.get(chart.low), row.get(chart.high)] for row in table.rows[:MAX_NAMES]], float)
        panels[0, 0].hlines(range(len(names)), *ends.T, color="black", linewidth=1)
    panels[0, 0].set(yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.4, -0.6))
    _say_if_cut(figure, table, len(names))


def _grid(figure: Figure, table: Table, chart: Chart) -> None:
    names, values, titles = _named_values(table, chart, MAX_GRID_NAMES)
    values, titles = values[:, :MAX_GRID_NAMES], titles[:MAX_GRID_NAMES]
    width = 1.2 + 0.07 * max(map(len, names)) + 0.3 * len(titles)
    figure.set_size_inches(max(width, 3), 0.8 + 0.05 * max(map(len, titles)) + 0.24 * len(names))
    axes, top = figure.add_subplot(), np.nan_to_num(np.abs(values)).max() or 1
    is_signed = bool((values < 0).any())
    cells = axes.pcolormesh(values, cmap="RdBu" if is_signed else "Blues", vmin=-top * is_signed, vmax=top)
    axes.set_facecolor("#dddddd")  # Shows where a value is missing.
    axes.set_xticks(np.arange(len(titles)) + 0.5, titles, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(names)) + 0.5, names)
    axes.invert_yaxis()
    if any(column.is_shaded for column in table.columns):
        figure.colorbar(cells, format=PercentFormatter(1, decimals=0))
        figure.suptitle(printable(table.title), fontsize="medium", wrap=True)
    else:
        figure.colorbar(cells)
    _say_if_cut(figure, table, len(names))


def _space(figure: Figure, table: Table, chart: Chart) -> None:
    names, points, _ = _named_values(table, chart, len(table.rows))
    figure.set_size_inches(5, 4.6)
    axes: Any = figure.add_subplot(projection="3d")
    groups = np.array([str(row.get(chart.series) or "") if row.get(chart.series) != 0 else "0" for row in table.rows])
    # The largest groups take the colours, and the rest share the last, which is grey.
    largest = sorted(set(groups) - {""}, key=lambda group: (-(groups == group).sum(), group))[: len(_COLOURS) - 1]
    handles = [
        axes.scatter(*points[groups == group].T, color=colour, marker=marker, depthshade=False)
        for group, colour, marker in zip(largest, _COLOURS, _MARKERS, strict=False)
    ]
    axes.scatter(*points[~np.isin(groups, largest)].T, color=_COLOURS[-1 if largest else 0], depthshade=False)
    for name, point in zip(names, points, strict=True):
        axes.text(*point, f"  {name}", fontsize=7, va="center")
    axes.set(xticklabels=[], yticklabels=[], zticklabels=[], aspect="equal")
    _legend(figure, handles, largest)
