"""The paper's coherence study: are a base's top words closer to each other than random words are?"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from statistics import fmean, median

from engine.core.errors import ConflictError, SettingError
from engine.core.progress import Progress
from engine.core.tables import Row, Table
from engine.core.text import counted
from engine.core.threads import parallel_map
from engine.operations.paths.groups import Measure, average_length, measure_pairs
from engine.operations.paths.settings import CoherenceSettings
from engine.operations.paths.summary import (
    COHERENCE_COLUMNS,
    COHERENCE_VERSION,
    GROUPS,
    ROW_PREFIX,
    SETTINGS_KEY,
    STATISTICS,
    stored_coherence,
    summarise,
)
from engine.paths.graph import Graph, open_graph
from engine.paths.sampling import BaseWords, draw_groups, read_groups
from engine.paths.settings import SamplingSettings, SpreadSettings
from engine.store.items import KnowledgeItem, RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace

BASES_PER_SAVE = 50


def coherence(workspace: Workspace, settings: CoherenceSettings, progress: Progress) -> list[Table]:
    """A row for each base of a run or of a file of groups, and the paper's Table 3."""
    if settings.run:
        rows = _study_run(Run(workspace, workspace.item(RunItem, settings.run)), settings, progress)
        return [Table("coherence", "Coherence", COHERENCE_COLUMNS, rows), summarise(rows)]
    assert settings.kb and settings.groups
    graph, bases = open_graph(workspace, settings.kb), read_groups(settings.groups, progress)
    progress.stage("Measuring coherence", len(bases))
    rows = list(measure_bases(graph, bases, settings, progress))
    # These bases belong to no run, so they lead nowhere.
    columns = [replace(column, link=None) for column in COHERENCE_COLUMNS]
    return [Table("coherence", "Coherence", columns, rows, _unknown_note(graph, bases, settings)), summarise(rows)]


def measure_bases(
    graph: Graph, bases: Sequence[BaseWords], settings: SpreadSettings, progress: Progress
) -> Iterator[Row]:
    """Yield a row for each base, in order. `progress` counts bases."""
    subgraph = graph.limited_by(settings)

    def measure_base(words: BaseWords) -> Row:
        row: Row = words._asdict()
        for group in GROUPS:
            terms = graph.knowledge.find_words(row[group], settings.language).tolist()
            row |= _figures(group, measure_pairs(graph, subgraph, terms, settings, Progress()).values())
        return {column.key: row[column.key] for column in COHERENCE_COLUMNS}

    for row in parallel_map(measure_base, bases):
        progress.advance()
        yield row


def _figures(group: str, measures: Collection[Measure]) -> Row:
    raised = [measure.raised for measure in measures if measure.length is not None]
    figures: Row = {f"apl_{group}": average_length(measures), f"no_path_{group}": len(measures) - len(raised)}
    values = (min(raised), float(median(raised)), fmean(raised), max(raised)) if raised else (None,) * 4
    return figures | {f"raised_{group}_{name}": value for name, value in zip(STATISTICS, values, strict=True)}


def _study_run(run: Run, asked: CoherenceSettings, progress: Progress) -> list[Row]:
    """Measure the bases that are not stored yet under these settings, storing them as they come."""
    workspace, item = run.workspace, run.item
    _check_knowledge(run, asked.kb)
    # The words are the run's, so the language is too.
    settings = SamplingSettings.from_values(asked.record() | {"language": item.settings.get("language", "en")})
    record = settings.record()
    is_resumed = workspace.result(item, SETTINGS_KEY, COHERENCE_VERSION) == record
    rows = stored_coherence(workspace, item) if is_resumed else []
    done = {row["base"] for row in rows}
    if len(done) == item.facts.bases:
        return rows

    bases = [words for words in draw_groups(run.codes, run.vocabulary, settings) if words.base not in done]
    progress.stage("Measuring coherence", item.facts.bases)
    progress.advance(len(done))
    measured = measure_bases(Graph(run.knowledge), bases, settings, progress)
    while batch := list(islice(measured, BASES_PER_SAVE)):
        if rows and workspace.is_writable and workspace.result(item, SETTINGS_KEY, COHERENCE_VERSION) != record:
            message = f"Another job has begun the coherence of “{item.name}” with other settings. Let it finish."
            raise ConflictError("Coherence restarted", message)
        # An earlier study goes only once this one has something to put in its place.
        results = {SETTINGS_KEY: record} | {f"{ROW_PREFIX}{row['base']}": row for row in batch}
        workspace.save_results(item, results, COHERENCE_VERSION, replacing=None if rows else ROW_PREFIX)
        rows += batch
    return sorted(rows, key=lambda row: row["base"])


def _check_knowledge(run: Run, name: str | None) -> None:
    if name and run.workspace.item(KnowledgeItem, name).id != run.item.inputs["kb"]:
        message = f"“{run.item.name}” is checked against the knowledge base that it was built with. Leave “kb” empty."
        raise SettingError("Bad setting", message)


def _unknown_note(graph: Graph, bases: Sequence[BaseWords], settings: SpreadSettings) -> list[str]:
    words = sorted({word for base in bases for word in base.top + base.bottom})
    terms = graph.knowledge.find_words(words, settings.language)
    unknown = [word for word, term in zip(words, terms, strict=True) if term < 0]
    examples = ", ".join(unknown[:5])
    return [f"The knowledge base lacks {counted(len(unknown), 'word')}, such as {examples}."] if unknown else []
