"""The paper's coherence study: are a base's top words closer to each other than random words are?"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from engine.core.errors import SettingError
from engine.core.progress import Progress
from engine.core.tables import Row, Table
from engine.core.text import counted
from engine.core.threads import parallel_map
from engine.operations.paths.query import open_graph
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
from engine.paths.graph import Graph
from engine.paths.groups import GroupFigures, measure_pairs
from engine.paths.sampling import BaseWords, draw_groups, read_groups
from engine.paths.settings import SamplingSettings, SpreadSettings
from engine.store.data_warnings import example_caveats
from engine.store.items import KnowledgeItem, RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace

BASES_PER_SAVE = 50


def coherence(workspace: Workspace, settings: CoherenceSettings, progress: Progress) -> list[Table]:
    """A row for each base of a run or of a file of groups, and the paper's Table 3."""
    if settings.run:
        rows = _study_run(Run(workspace, item := workspace.item(RunItem, settings.run)), settings, progress)
        return [Table("coherence", "Coherence", COHERENCE_COLUMNS, rows, example_caveats(item)), summarise(rows)]
    assert settings.kb and settings.groups
    graph, bases = open_graph(workspace, settings.kb), read_groups(settings.groups, progress)
    progress.stage("Measuring coherence", len(bases))
    rows = list(measure_bases(graph, bases, settings, progress))
    # These bases belong to no run, so they lead nowhere.
    columns = [replace(column, link=None) for column in COHERENCE_COLUMNS]
    return [Table("coherence", "Coherence", columns, rows, _unknown_note(graph, bases, settings)), summarise(rows)]


def measure_bases(
    graph: Graph,
    bases: Sequence[BaseWords],
    settings: SpreadSettings,
    progress: Progress,
    find: Callable[[str], int] | None = None,
) -> Iterator[Row]:
    """Yield a row for each base, in order. `progress` counts bases, and `find` gives terms that are known already."""
    subgraph = graph.limited_by(settings)

    def measure_base(words: BaseWords) -> Row:
        row: Row = words._asdict()
        for group in GROUPS:
            terms = (
                [*map(find, row[group])] if find else graph.knowledge.find_words(row[group], settings.language).tolist()
            )
            figures = GroupFigures.of(measure_pairs(graph, subgraph, terms, settings, Progress()).values())
            row |= {f"apl_{group}": figures.average_length, f"no_path_{group}": figures.no_path}
            row |= {f"raised_{group}_{name}": value for name, value in zip(STATISTICS, figures.raised, strict=True)}
        return {column.key: row[column.key] for column in COHERENCE_COLUMNS}

    for row in parallel_map(measure_base, bases):
        progress.advance()
        yield row


def _study_run(run: Run, asked: CoherenceSettings, progress: Progress) -> list[Row]:
    """Measure the bases that are not stored yet under these settings, and only then replace any earlier result."""
    workspace, item = run.workspace, run.item
    _check_knowledge(run, asked.kb)
    # The words are the run's, so the language is too.
    settings = SamplingSettings.from_values(asked.record() | {"language": item.settings.get("language", "en")})
    record = settings.record()
    is_same = workspace.result(item, SETTINGS_KEY, COHERENCE_VERSION) == record
    rows = stored_coherence(workspace, item)
    if rows and (is_same or asked.keep):
        return rows

    # Unfinished rows lie apart, under what they were measured with.
    unfinished = f"coherence-unfinished/{json.dumps([item.facts.words_folder, record], sort_keys=True)}/"
    done = {row["base"]: row for row in workspace.results(item, unfinished, COHERENCE_VERSION).values()}
    vocabulary = run.vocabulary
    spellings = [run.words[row] for row in vocabulary.rows.tolist()]
    terms = dict(zip(spellings, vocabulary.ids.tolist(), strict=True))
    wanted = set(run.given_bases.tolist()).difference(done)
    bases = [words for words in draw_groups(run.codes[vocabulary.rows], spellings, settings) if words.base in wanted]
    progress.stage("Measuring coherence", len(run.given_bases))
    progress.advance(len(done))
    measured = measure_bases(Graph(run.knowledge), bases, settings, progress, terms.__getitem__)
    while batch := {row["base"]: row for row in islice(measured, BASES_PER_SAVE)}:
        workspace.save_results(item, {f"{unfinished}{base}": row for base, row in batch.items()}, COHERENCE_VERSION)
        done |= batch
    results = {SETTINGS_KEY: record} | {f"{ROW_PREFIX}{base}": row for base, row in done.items()}
    workspace.save_results(item, results, COHERENCE_VERSION, replacing=unfinished)
    return [done[base] for base in sorted(done)]


def _check_knowledge(run: Run, name: str | None) -> None:
    if name and run.workspace.item(KnowledgeItem, name).id != run.item.inputs["kb"]:
        message = f"“{run.item.name}” is checked against the knowledge base that labels it. Leave “kb” empty."
        raise SettingError("Bad setting", message)


def _unknown_note(graph: Graph, bases: Sequence[BaseWords], settings: SpreadSettings) -> list[str]:
    words = sorted({word for base in bases for word in base.top + base.bottom})
    terms = graph.knowledge.find_words(words, settings.language)
    unknown = [word for word, term in zip(words, terms, strict=True) if term < 0]
    examples = ", ".join(unknown[:5])
    return [f"The knowledge base lacks {counted(len(unknown), 'word')}, such as {examples}."] if unknown else []
