"""Queues of jobs. Each leaves out what the workspace already has, so running one again resumes it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from engine.core.errors import SettingError
from engine.core.settings import Settings
from engine.core.threads import thread_count
from engine.files.output import check_free
from engine.jobs.queue import start_module
from engine.jobs.records import Step
from engine.models.extra import require_models
from engine.operations.evaluate.settings import EvaluateSettings
from engine.operations.knowledge.settings import KnowledgeImportSettings
from engine.operations.labels.settings import RelabelSettings
from engine.operations.paths.settings import CoherenceSettings
from engine.operations.report.settings import ReportSettings
from engine.operations.runs.settings import (
    OF_TEXT,
    BuildSettings,
    QuickstartSettings,
    RunSettings,
    StudySettings,
)
from engine.operations.texts.settings import STARTER_TEXT, ExtractSettings
from engine.operations.texts.sources import check_sources, is_extracted
from engine.operations.vectors.settings import VectorImportSettings
from engine.store.items import ITEM_TYPES, Item, KnowledgeItem, RunItem, VectorItem
from engine.store.workspace import Workspace

QUICKSTART_RUN, CONTEXT_RUN = "quickstart", "context"
STUDIED_METHODS = ("dlsc", "kmeans", "gmpo")
QUICKSTART_MODEL = "hf:sentence-transformers/all-MiniLM-L6-v2"
# A small language model, and as much text as two cores get through in about a minute.
CONTEXT_MODEL, CONTEXT_SENTENCES, CONTEXT_BASES = "hf:distilbert/distilgpt2", 16_000, 1_200

_KINDS: dict[str, type[Item]] = {
    "kb import": KnowledgeItem,
    "vectors import": VectorItem,
    "vectors extract": VectorItem,
    "build": RunItem,
}


def _is_done(workspace: Workspace, step: Step) -> bool:
    """Whether the step's item exists, made from the same items and files with the same settings."""
    record, ids = step.settings.record(), {(each.kind, each.name): each.id for each in workspace.everything()}
    inputs: dict[str, str | None] = {kind: ids.get((kind, name)) for kind, name in step.settings.named_items()}
    item = next((each for each in workspace.items(_KINDS[step.command]) if each.name == record["name"]), None)
    if item is None or item.operation != step.command:
        return False
    if isinstance(item, VectorItem) and isinstance(step.settings, ExtractSettings):
        return is_extracted(item, step.settings)
    # The user's later labels stand.
    is_relabelled = isinstance(item, RunItem) and item.facts.relabelled
    changeable = {option.name for option in RelabelSettings.options()} if is_relabelled else set()
    # Read back, so that a setting which is newer than the item has its default.
    stored = type(step.settings).from_values(item.settings).record()
    # Stored settings hold the names of their day, which may since have passed to other items.
    stored, record = {**stored, **item.inputs}, {**record, **inputs}
    return all(stored[key] == record[key] for key in record.keys() - changeable - {"name"})


def _still_to_do(workspace: Workspace, steps: list[Step]) -> list[Step]:
    workspace.clear_leftovers()
    remaining = [step for step in steps if not _is_done(workspace, step)]
    for step in remaining:
        workspace.check_name_is_free(_KINDS[step.command], step.settings.record()["name"])
    return remaining


def quickstart(workspace: Workspace, settings: QuickstartSettings) -> list[Step]:
    name = CONTEXT_RUN if settings.context else QUICKSTART_RUN
    show = Step("bases", RunSettings(run=name))
    if any(run.name == name for run in workspace.items(RunItem)):
        return [show]
    vectors = Step("vectors import", VectorImportSettings(source=QUICKSTART_MODEL, name="minilm"))
    bases = CONTEXT_BASES if settings.context else None
    if settings.context:
        require_models()
        extract = ExtractSettings(
            text=STARTER_TEXT, model=CONTEXT_MODEL, unit="piece", limit=CONTEXT_SENTENCES, name="distilgpt2"
        )
        vectors = Step("vectors extract", extract)
    steps = [
        vectors,
        Step("kb import", KnowledgeImportSettings(source="starter", name="starter")),
        Step("build", BuildSettings(vectors=vectors.settings.record()["name"], kb="starter", name=name, bases=bases)),
    ]
    remaining = _still_to_do(workspace, steps)
    if len(remaining) > 1 and not settings.context and thread_count() > 1:
        start_module("engine.coding.compiling")  # The download and the imports leave a core idle.
    return [*remaining, show]


def paper_data(workspace: Workspace, settings: Settings) -> list[Step]:
    steps = [
        Step("kb import", KnowledgeImportSettings(source="conceptnet-5.6", name="conceptnet")),
        Step("vectors import", VectorImportSettings(source="glove-6b-300d", name="glove")),
    ]
    return _still_to_do(workspace, steps)


def _exactly(number: float) -> str:
    """The shortest text that tells a number from every other."""
    return short if float(short := f"{number:g}") == number else repr(number)


def _layers(workspace: Workspace, settings: StudySettings) -> tuple[list[Step], list[ExtractSettings]]:
    """One job that reads the text once for the layers that are still missing, and each layer's vector set."""
    if not settings.layers:
        return [], []
    source = {name: value for name in OF_TEXT if (value := getattr(settings, name))}
    if settings.vectors and not settings.text:
        if (item := workspace.item(VectorItem, settings.vectors)).operation != "vectors extract":
            message = f"needs a “text” and a “model”, or vectors that were extracted, as “{item.name}” was not."
            raise SettingError.about("layers", message)
        check_sources(item, ExtractSettings.from_values(item.settings))
        source = {**item.settings, "hook": None}
    whole = ExtractSettings.from_values({**source, "name": settings.name, "layers": settings.layers, "each": True})
    missing = _still_to_do(workspace, [Step("vectors extract", each) for each in whole.for_each_set()])
    if not missing:
        return [], whole.for_each_set()
    require_models()
    layers = ",".join(step.settings.record()["layers"] for step in missing)
    return [Step("vectors extract", replace(whole, layers=layers))], whole.for_each_set()


def _builds(settings: StudySettings, layers: list[ExtractSettings]) -> Iterator[BuildSettings]:
    """One for each combination of what is swept, named after it."""
    seeds = range(settings.seed, settings.seed + settings.seeds) if settings.seeds > 1 else ()
    sweeps: list[dict[str, dict[str, Any]]] = [
        {f"-layer{each.layers}": {"vectors": each.name} for each in layers},
        {f"-{method}": {"method": method} for method in settings.methods or (() if layers else STUDIED_METHODS)},
        {f"-l{_exactly(penalty)}": {"penalty": penalty, "nonzeros": None} for penalty in settings.lambdas},
        {f"-n{nonzeros}": {"penalty": None, "nonzeros": nonzeros} for nonzeros in settings.sparsities},
        {f"-k{size}": {"bases": size} for size in settings.sizes},
        {f"-s{seed}": {"seed": seed} for seed in seeds},
    ]
    for combination in product(*(sweep.items() for sweep in sweeps if sweep)):
        changes = {key: value for _, values in combination for key, value in values.items()}
        name = settings.name + "".join(ending for ending, _ in combination)
        yield BuildSettings.from_values({**settings.record(), **changes, "name": name, **dict.fromkeys(OF_TEXT)})


def study(workspace: Workspace, settings: StudySettings) -> list[Step]:
    for kind, name in settings.named_items():
        workspace.item(ITEM_TYPES[kind], name)
    if settings.report:
        check_free(Path(settings.report), settings.overwrite)
    steps, layers = _layers(workspace, settings)
    builds = {build.name: build for build in _builds(settings, layers)}
    runs = tuple(builds)
    steps += _still_to_do(workspace, [Step("build", build) for build in builds.values()])
    if settings.coherence or (settings.coherence is None and settings.seeds == 1 and not layers):
        steps += [Step("coherence", CoherenceSettings(run=run, seed=builds[run].seed, keep=True)) for run in runs]
    if settings.report:
        steps.append(Step("report", ReportSettings(runs=runs, file=settings.report, overwrite=settings.overwrite)))
    table = "layers" if layers else "seeds" if settings.seeds > 1 else "paper"
    return [*steps, Step("evaluate", EvaluateSettings(runs=runs, table=table, published=settings.preset == "paper"))]
