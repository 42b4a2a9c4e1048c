"""One self-contained HTML page about some runs."""

import base64
import html
import io
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

from engine.core.plots import Plot, plots
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.core.text import printable
from engine.files.output import new_file, written_files
from engine.files.table_formats import styled_cell
from engine.operations.evaluate.comparison import Comparison
from engine.operations.evaluate.settings import TABLES, ReportSettings
from engine.operations.runs.listing import bases_table, runs_table
from engine.operations.runs.provenance import commands_for, lineage
from engine.operations.workspace.inventory import item_tables
from engine.store.workspace import Workspace

_YARDSTICKS = ("baselines", "splits", "stability")
_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn")
# Names are not TeX, and a fixed salt makes the same figures give the same file.
_STYLE: Any = {"text.parse_math": False, "svg.hashsalt": "", "axes.spines.top": False, "axes.spines.right": False}


def _image(plot: Plot) -> str:
    """The plot as a data address."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(3.6 if plot.is_histogram else 5.4, 3), layout="constrained")
        axes = figure.subplots()
        handles: list[Any] = []
        for curve in plot.curves:
            if plot.is_histogram:
                handles.append(axes.bar(curve.x, curve.y, curve.x[1] - curve.x[0], alpha=0.75))
            else:
                handles.append(line := axes.plot(curve.x, curve.y)[0])
                if curve.cross:
                    axes.plot(*curve.cross, "x", color=line.get_color(), markersize=9, markeredgewidth=2)
        axes.set(title=plot.title, xlabel=plot.x_label, ylabel="share of pairs" if plot.is_histogram else "")
        axes.set_ylim(0 if plot.is_histogram else None, plot.ceiling)
        if len(handles) > 1 or not plot.is_histogram:
            axes.legend(handles, [curve.name for curve in plot.curves], frameon=False)
        output = io.BytesIO()
        figure.savefig(output, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(output.getvalue()).decode()


def _cell(column: Column, row: Row) -> Markup:
    return Markup(styled_cell(column, row, lambda text: html.escape(printable(text)), "<b>%s</b>"))


def report(workspace: Workspace, settings: ReportSettings, progress: Progress) -> list[Table]:
    comparison = Comparison(workspace, settings, progress)
    runs = comparison.items
    with new_file(settings.file, settings.overwrite) as path:
        tables = comparison.tables(key for key in TABLES if settings.baselines or key not in _YARDSTICKS)
        progress.stage("Drawing figures")
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("engine.operations.evaluate", "."),
            autoescape=True,
            finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
            trim_blocks=True,
            lstrip_blocks=True,
        )
        page = environment.get_template("report.html").render(
            cell=_cell,
            kinds=TABLES,
            runs=runs_table(workspace, runs),
            results=[(table, [(plot, _image(plot)) for plot in plots(table)]) for table in tables],
            bases=[bases_table(workspace, run) for run in runs],
            items=[(commands_for(workspace, item), item_tables(workspace, item)) for item in lineage(workspace, runs)],
            versions=", ".join(f"{name} {version(name)}" for name in ("sparsekb-tui", *_LIBRARIES)),
        )
        path.write_text(page, encoding="utf-8")
    return [written_files([Path(settings.file)])]
