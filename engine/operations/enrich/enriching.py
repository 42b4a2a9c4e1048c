"""The `enrich` operation."""

from engine.core.errors import InputError, SettingError
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.enrich.method import Method, Step
from engine.enrich.published import follow_paper
from engine.enrich.pull_push import follow_relations
from engine.enrich.word_graph import WordGraph
from engine.knowledge.base import KnowledgeBase
from engine.operations.enrich.settings import STEPS_RESULT, EnrichSettings
from engine.operations.enrich.step_scores import StepScores
from engine.store.items import KnowledgeItem, VectorItem
from engine.store.vector_writing import save_vectors
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet
from engine.vectors.word_pairs import read_pairs


def enrich(workspace: Workspace, settings: EnrichSettings, progress: Progress) -> list[Table]:
    """Make a new vector set, and score each step on the way. The table is also stored as `STEPS_RESULT`."""
    source, knowledge = workspace.item(VectorItem, settings.vectors), workspace.item(KnowledgeItem, settings.kb)
    vectors = VectorSet(source.folder)
    if (settings.size or 0) > (dimensions := vectors.matrix.shape[1]):
        message = f"“size” is {settings.size:,}, but “{source.name}” has only {dimensions:,} dimensions to keep."
        raise SettingError("Bad setting", message)
    method: Method = follow_paper if settings.method == "published" else follow_relations

    with workspace.create(VectorItem, settings.name, "enrich", settings, {"vectors": source, "kb": knowledge}) as draft:
        files = [read_pairs(workspace.fetch(path, progress), progress) for path in settings.pairs]
        scores = StepScores(files, vectors.words, settings)
        progress.stage("Reading edges")
        graph = WordGraph.meet(vectors.words, KnowledgeBase(knowledge.folder), settings.language)
        if not (graph.rows >= 0).any():
            message = f"No word of “{source.name}” has an edge in “{knowledge.name}” in language “{settings.language}”."
            raise InputError("No words shared", f"{message} Check “language”, or choose other data.")

        step, notes = Step("Original", vectors.matrix), list(source.facts.notes)
        scores.add(step)
        for step in method(vectors.matrix, graph, settings, progress):
            scores.add(step)
            notes += step.notes
        progress.stage("Saving")
        draft.facts.source = f"{source.name} enriched with {knowledge.name}"
        draft.facts.format = f"enriched ({settings.method})"
        draft.facts.linked_words = int((graph.rows >= 0).sum())
        draft.facts.token_table = source.facts.token_table
        draft.facts.from_conceptnet = source.facts.from_conceptnet
        draft.facts.notes = list(dict.fromkeys([*notes, *knowledge.facts.notes]))
        save_vectors(draft, vectors.words, step.matrix)
        del step
        if not files:
            progress.stage("Scoring on held-out edges")
            scores.add_held_out(method, vectors.matrix, graph)
        table = scores.table(draft)
        workspace.save_results(draft, {STEPS_RESULT: table.record()}, version=1)
    return [table]
