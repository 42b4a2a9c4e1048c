"""Queues of jobs. Each leaves out what the workspace already has, so running one again resumes it."""

from dataclasses import replace
from itertools import product
from pathlib import Path

from engine.core.settings import Settings
from engine.files.output import check_free
from engine.jobs.queue import Step
from engine.operations.evaluate.settings import EvaluateSettings, ReportSettings
from engine.operations.knowledge.settings import KnowledgeImportSettings
from engine.operations.paths.settings import CoherenceSettings
from engine.operations.runs.settings import BuildSettings, StudySettings
from engine.operations.vectors.settings import VectorImportSettings
from engine.store.items import ITEM_TYPES, Item, KnowledgeItem, RunItem, VectorItem
from engine.store.workspace import Workspace

QUICKSTART_RUN = "quickstart"
QUICKSTART_MODEL = "hf:sentence-transformers/all-MiniLM-L6-v2"

_KINDS: dict[str, type[Item]] = {"kb import": KnowledgeItem, "vectors import": VectorItem, "build": RunItem}


def _is_done(workspace: Workspace, step: Step) -> bool:
    """Whether the step's item exists, made from the same items with the same settings."""
    record, ids = step.settings.record(), {(each.kind, each.name): each.id for each in workspace.everything()}
    inputs = {kind: ids.get((kind, name)) for kind, name in step.settings.named_items()}
    # Stored settings hold the names of their day, which may since have passed to other items.
    names = {key: record[key] for key in ("name", *inputs)}
    return any(
        item.name == record["name"] and item.inputs == inputs and item.settings | names == record
        for item in workspace.items(_KINDS[step.command])
    )


def _still_to_do(workspace: Workspace, steps: list[Step]) -> list[Step]:
    workspace.clear_leftovers()
    remaining = [step for step in steps if not _is_done(workspace, step)]
    for step in remaining:
        workspace.check_name_is_free(_KINDS[step.command], step.settings.record()["name"])
    return remaining


def quickstart(workspace: Workspace, settings: Settings) -> list[Step]:
    if any(run.name == QUICKSTART_RUN for run in workspace.items(RunItem)):
        return []
    steps = [
        Step("vectors import", VectorImportSettings(source=QUICKSTART_MODEL, name="minilm")),
        Step("kb import", KnowledgeImportSettings(source="starter", name="starter")),
        Step("build", BuildSettings(vectors="minilm", kb="starter", name=QUICKSTART_RUN)),
    ]
    return _still_to_do(workspace, steps)


def paper_data(workspace: Workspace, settings: Settings) -> list[Step]:
    steps = [
        Step("kb import", KnowledgeImportSettings(source="conceptnet-5.6", name="conceptnet")),
        Step("vectors import", VectorImportSettings(source="glove-6b-300d", name="glove")),
    ]
    return _still_to_do(workspace, steps)


def study(workspace: Workspace, settings: StudySettings) -> list[Step]:
    for kind, name in settings.named_items():
        workspace.item(ITEM_TYPES[kind], name)
    if settings.report:
        check_free(Path(settings.report), settings.overwrite)
    builds = {}
    for method, penalty, size in product(settings.methods, settings.lambdas or [None], settings.sizes or [None]):
        build = replace(BuildSettings.from_values(settings.record()), method=method, name=f"{settings.name}-{method}")
        if penalty is not None:
            build = replace(build, penalty=penalty, nonzeros=None, name=f"{build.name}-l{penalty:g}")
        if size is not None:
            build = replace(build, bases=size, name=f"{build.name}-k{size}")
        builds[build.name] = build
    runs = tuple(builds)
    steps = _still_to_do(workspace, [Step("build", build) for build in builds.values()])
    if settings.coherence:
        steps += [Step("coherence", CoherenceSettings(run=run, seed=settings.seed)) for run in runs]
    if settings.report:
        steps.append(Step("report", ReportSettings(runs=runs, file=settings.report, overwrite=settings.overwrite)))
    return [*steps, Step("evaluate", EvaluateSettings(runs=runs, table="paper", published=settings.preset == "paper"))]
