"""One self-contained HTML page about some runs."""

import base64
import hashlib
import html
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import orjson
from markupsafe import Markup

from engine.core.plots import plots
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.core.text import printable
from engine.files.images import image
from engine.files.output import new_file, written_files
from engine.files.table_formats import styled_cell
from engine.operations.evaluate.comparison import Comparison
from engine.operations.evaluate.settings import TABLES
from engine.operations.report.run_data import run_data
from engine.operations.report.settings import ReportSettings
from engine.operations.runs.listing import bases_table, runs_table
from engine.operations.runs.provenance import commands_for, lineage
from engine.operations.workspace.inventory import item_tables
from engine.store.workspace import Workspace

_CONTROLS = ("baselines", "splits", "stability")
_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn")


def report(workspace: Workspace, settings: ReportSettings, progress: Progress) -> list[Table]:
    comparison = Comparison(workspace, settings, progress)
    runs = comparison.items
    with new_file(settings.file, settings.overwrite) as path:
        skipped = [*(() if settings.baselines else _CONTROLS), *(() if settings.encoder else ["intrusion"])]
        tables = comparison.tables(key for key in TABLES if key not in skipped)
        progress.stage("Gathering bases", len(runs))
        listings, data = [bases_table(workspace, run) for run in runs], []
        for run, listing in zip(runs, listings, strict=True):
            data.append(_as_script(run_data(comparison.run(run), listing, len(runs))))
            progress.advance()
        progress.stage("Drawing figures")
        script, style = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.js", "page.css"))
        page = _template().render(
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            style=Markup(style),
            cell=_cell,
            runs=runs_table(workspace, runs),
            listings=listings,
            data=data,
            results=[(table, _figure(table)) for table in tables if table.rows],
            items=[(commands_for(workspace, item), item_tables(workspace, item)) for item in lineage(workspace, runs)],
            versions=", ".join(f"{name} {version(name)}" for name in ("sparsekb-tui", *_LIBRARIES)),
        )
        path.write_text(page, encoding="utf-8", newline="")
    return [written_files([Path(settings.file)])]


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html")


def _as_script(data: dict[str, Any]) -> Markup:
    """JSON in which no word can end the element that holds it."""
    return Markup(orjson.dumps(data).replace(b"<", rb"\u003c").decode())


def _figure(table: Table) -> str:
    if len(table.rows) < 2 or not plots(table):
        return ""
    return "data:image/svg+xml;base64," + base64.b64encode(image([table], "svg")).decode()


def _cell(column: Column, row: Row, best: str | None) -> Markup:
    return Markup(styled_cell(column, row, lambda text: html.escape(printable(text)), "<b>%s</b>", best))
