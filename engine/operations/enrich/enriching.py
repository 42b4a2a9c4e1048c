"""The `enrich` operation."""

from collections.abc import Iterator

import numpy as np

from engine.core.arrays import Floats, Sparse
from engine.core.errors import InputError, SettingError
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.enrich import heaviest_edges
from engine.enrich.following_edges import follow_relations
from engine.enrich.graph_reading import read_graph
from engine.enrich.published import follow_paper
from engine.enrich.step import Step
from engine.enrich.trial import Trial
from engine.enrich.word_graph import Hidden, WordGraph
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.overlap import check_overlap
from engine.operations.enrich.settings import STEPS_RESULT, EnrichSettings
from engine.operations.enrich.step_scores import StepScores
from engine.operations.knowledge.importing import STARTER_NOTE
from engine.operations.vectors.saving import save_vectors
from engine.store.items import KnowledgeItem, VectorItem
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet
from engine.vectors.word_pairs import read_pairs

_DISJOINT, _TRIAL = "Running the disjoint test", "Running a trial on held-out edges"
_WORD_MEANS = "Made from each word's mean vector, so these are word vectors, with no occurrences."


def enrich(workspace: Workspace, settings: EnrichSettings, progress: Progress) -> list[Table]:
    """Make a new vector set, and score each step on the way. The table is also stored as `STEPS_RESULT`."""
    source, kb = workspace.item(VectorItem, settings.vectors), workspace.item(KnowledgeItem, settings.kb)
    vectors = VectorSet(source.folder)
    _check(source, settings)
    with workspace.create(VectorItem, settings.name, "enrich", settings, {"vectors": source, "kb": kb}) as draft:
        files = [read_pairs(workspace.fetch(path, progress), progress) for path in settings.pairs]
        scores, facts = StepScores(files, vectors.words, settings), draft.facts
        progress.stage("Reading edges")
        graph, notes = _read_edges(vectors.words, kb, settings)
        facts.source, facts.format = f"{source.name} enriched with {kb.name}", f"enriched ({settings.method})"
        facts.token_table, facts.from_conceptnet = source.facts.token_table, source.facts.from_conceptnet
        facts.linked_words = int(np.count_nonzero(graph.degrees))

        if settings.method == "published":
            related = heaviest_edges.related_words(vectors.words, KnowledgeBase(kb.folder), settings.language)
            steps = _published(vectors.matrix, graph, related, settings, scores, progress)
        else:
            steps = _relations(vectors.matrix, graph, settings, scores, progress)
        for step in steps:
            scores.add(step)
            notes += step.notes
        progress.stage("Saving")
        notes += [_WORD_MEANS] * bool(source.facts.rows) + [STARTER_NOTE] * kb.facts.starter
        facts.notes = list(dict.fromkeys([*source.facts.notes, *notes]))
        save_vectors(draft, vectors.words, step.matrix)
        table = scores.table(draft)
        workspace.save_results(draft, {STEPS_RESULT: table.record()}, version=4)
    return [table]


def _check(source: VectorItem, settings: EnrichSettings) -> None:
    if (settings.size or 0) > (dimensions := source.facts.dimensions):
        message = f"is {settings.size:,}, but “{source.name}” has only {dimensions:,} dimensions to keep."
        raise SettingError.about("size", message)
    if source.facts.unit == "sentence":
        message = f"The rows of “{source.name}” are sentences, which no edge joins. Extract a row for each word."
        raise InputError("Not word vectors", message)


def _read_edges(words: list[str], kb: KnowledgeItem, settings: EnrichSettings) -> tuple[WordGraph, list[str]]:
    knowledge, languages = KnowledgeBase(kb.folder), settings.word_languages
    # The paper's method follows no translation.
    reach = languages if settings.method == "published" else list(kb.facts.languages)
    notes = [note for language in languages for note in check_overlap(words, knowledge, language, reach)]
    graph = read_graph(words, knowledge, languages)
    if settings.method == "relations" and not len(graph.first):
        message = f"No edge of “{kb.name}” joins two words of “{settings.vectors}”, even through a translation."
        raise InputError("No edges to follow", f"{message} Check “language”, or choose other data.")
    return graph, notes


def _relations(
    matrix: Floats, graph: WordGraph, settings: EnrichSettings, scores: StepScores, progress: Progress
) -> Iterator[Step]:
    if settings.disjoint:
        progress.stage(_DISJOINT)
        rest = graph.without(Hidden.edges_of(scores.rated_rows))
        strengths, _ = Trial.of(matrix, rest, settings.seed).try_relations(settings, Progress())
        scores.add_disjoint(matrix, follow_relations(matrix, rest, settings, strengths, Progress()))
    progress.stage(_TRIAL)
    trial = Trial.of(matrix, graph, settings.seed)
    strengths, held_out = trial.try_relations(settings, Progress())
    scores.add_trial(trial, held_out, strengths)
    yield Step("Original", matrix)
    yield from follow_relations(matrix, graph, settings, strengths, progress)


def _published(
    matrix: Floats, graph: WordGraph, related: Sparse, settings: EnrichSettings, scores: StepScores, progress: Progress
) -> Iterator[Step]:
    if settings.disjoint:
        progress.stage(_DISJOINT)
        rest = heaviest_edges.without(related, Hidden.edges_of(scores.rated_rows))
        scores.add_disjoint(matrix, follow_paper(matrix, rest, settings, Progress()))
    if not settings.pairs:
        progress.stage(_TRIAL)
        trial = Trial.of(matrix, graph, settings.seed)
        rest = heaviest_edges.without(related[trial.rows][:, trial.rows], trial.held.hidden)
        steps = follow_paper(trial.matrix, rest, settings, Progress())
        scores.add_trial(trial, trial.scores(steps) if trial.reported else [], None)
    yield Step("Original", matrix)
    yield from follow_paper(matrix, related, settings, progress)
