"""What a workspace holds, as tables."""

import time
from collections.abc import Sequence
from pathlib import Path

from engine.core.progress import Progress
from engine.core.settings import Settings
from engine.core.tables import Column, Table
from engine.core.text import counted
from engine.jobs.queue import Jobs
from engine.jobs.records import Job
from engine.operations.evaluate.fit_columns import FIT_RESULT
from engine.operations.registry import OPERATIONS
from engine.operations.workspace.item_details import COLUMNS, fact_rows, setting_rows
from engine.operations.workspace.settings import ItemSettings
from engine.store.data_warnings import run_caveats
from engine.store.items import ITEM_TYPES, Item, KnowledgeItem, RunItem, VectorItem
from engine.store.workspace import Workspace

_SIZES = {"kb": ("edge", "term"), "vectors": ("word", "dimension"), "run": ("base", "word")}


def data_used(workspace: Workspace, item: Item) -> str:
    """The names of an item's inputs, or else the file that it came from."""
    inputs = [workspace.input_of(item, role) for role in (VectorItem, KnowledgeItem)]
    names = [other.name for other in inputs if other]
    return " + ".join(names if "vectors" in item.inputs else [Path(item.facts.source or "").name, *names])


def _size(item: Item) -> str:
    parts = [counted(getattr(item.facts, f"{noun}s"), noun) for noun in _SIZES[item.kind]]
    if isinstance(item, VectorItem) and item.facts.rows:
        parts[0] = counted(item.facts.rows, "occurrence")
    if isinstance(item, RunItem) and item.facts.features:
        parts[0] = counted(item.facts.features, "base")
    return ", ".join(parts)


def items_table(workspace: Workspace, items: Sequence[Item], title: str) -> Table:
    columns = [
        Column("name", "Name"),
        Column("kind", "Kind", help="vectors, a run, or a kb: a knowledge base, which is a graph of words."),
        Column("size", "Size"),
        Column("made_from", "Made from"),
        Column("created", "Created", hidden=True),
    ]
    rows = [
        {
            "name": item.name,
            "kind": item.kind,
            "size": _size(item),
            "made_from": data_used(workspace, item),
            "created": item.created,
        }
        for item in items
    ]
    return Table("items", title, columns, rows)


def item_tables(workspace: Workspace, item: Item) -> list[Table]:
    """Everything recorded about one item."""
    fit = {key: value for key, value in (workspace.result(item, *FIT_RESULT) or {}).items() if value is not None}
    facts = {"made_from": data_used(workspace, item), **item.facts.record(), **fit, "created": item.created}
    notes = [*facts.pop("notes", []), *(run_caveats(workspace, item) if isinstance(item, RunItem) else [])]
    flags = {option.name: option.flag for option in OPERATIONS[item.operation].settings.options()}
    return [
        Table("facts", f"{item.noun.capitalize()} {item.name}", COLUMNS, fact_rows(facts), notes),
        Table("settings", f"Settings of “{item.operation}”", COLUMNS, setting_rows(item.settings, flags)),
    ]


def jobs_table(jobs: Jobs, listed: list[Job]) -> Table:
    columns = [
        Column("job", "Job", "int"),
        Column("title", "What"),
        Column("state", "State"),
        Column("seconds", "Seconds", "float", format=".0f"),
        Column("detail", "Detail"),
        Column("traceback", "Traceback", hidden=True),
    ]
    rows = [
        {
            "job": job.id,
            "title": job.title,
            "state": job.state,
            "seconds": job.started and (job.ended or time.time()) - job.started,
            "detail": jobs.snapshot(job).stage if job.is_active else str(job.failure) if job.error else "",
            "traceback": job.error.get("traceback", ""),
        }
        for job in reversed(listed)
    ]
    return Table("jobs", "Jobs", columns, rows)


def list_items(workspace: Workspace, settings: Settings, progress: Progress) -> list[Table]:
    return [items_table(workspace, workspace.everything(), f"In {workspace.folder}")]


def show_item(workspace: Workspace, settings: ItemSettings, progress: Progress) -> list[Table]:
    return item_tables(workspace, workspace.item(ITEM_TYPES[settings.kind], settings.name))


def list_jobs(workspace: Workspace, settings: Settings, progress: Progress) -> list[Table]:
    jobs = Jobs(workspace)
    return [jobs_table(jobs, jobs.all())]
