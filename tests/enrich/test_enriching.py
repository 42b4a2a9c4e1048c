import numpy as np
import pytest
from gensim.models import KeyedVectors
from scipy.stats import spearmanr

from engine.core.errors import InputError, SettingError
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.core.threads import THREADS_VARIABLE
from engine.enrich import block_algebra as geometry
from engine.enrich.held_out import hold_out
from engine.enrich.word_graph import WordGraph
from engine.knowledge.base import KnowledgeBase
from engine.operations.enrich.settings import STEPS_RESULT
from engine.operations.knowledge.importing import import_knowledge
from engine.operations.knowledge.settings import KnowledgeImportSettings
from engine.store.items import KnowledgeItem, VectorItem
from tests.enrich.helpers import add_vectors, cosine, enriched, random_world
from tests.knowledge.helpers import import_edges

METHODS = ("relations", "published")


@pytest.mark.parametrize("method", METHODS)
def test_the_result_is_a_vector_set_that_keeps_its_sources_caveats(workspace, method):
    words, matrix, _ = random_world(workspace)
    add_vectors(workspace, words, matrix, "batch", notes=["Take care."], from_conceptnet=True)
    table, result = enriched(workspace, vectors="batch", method=method, size=4)
    item = workspace.item(VectorItem, "rich")
    assert result.shape == (60, 4)
    assert [workspace.input_of(item, role).name for role in (VectorItem, KnowledgeItem)] == ["batch", "graph"]
    assert (item.facts.notes, item.facts.from_conceptnet, item.facts.linked_words) == (
        ["Take care."],
        True,
        55,
    )
    assert Table.from_record(workspace.result(item, STEPS_RESULT, version=None)) == table


@pytest.mark.parametrize("method", METHODS)
def test_threads_do_not_change_the_result(workspace, monkeypatch, method):
    random_world(workspace)
    monkeypatch.setattr(geometry, "BLOCK", 7)
    results = []
    for threads in "14":
        monkeypatch.setenv(THREADS_VARIABLE, threads)
        results.append(enriched(workspace, threads, method=method)[1])
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("edge", [("Synonym", "a", "b"), ("Likes", "a", "b"), ("IsA", "a", "b c", 0)])
def test_the_smallest_inputs_work(workspace, method, edge):
    add_vectors(workspace, ["a", "b", "c"], [[1, 2, 3, 4], [0, 1, 0, 1], [0, 0, 0, 0]])
    import_edges(workspace, [edge], "graph")
    table, result = enriched(workspace, method=method)
    assert result[:2].any(axis=1).all()
    assert any("Too few edges" in note for note in table.notes)


def test_steps_are_scored_on_pairs_and_the_papers_figure_is_marked(workspace, tmp_path):
    words, matrix, _ = random_world(workspace)
    pairs = [(n % 60, (n % 60 + 1 + n // 60) % 60, n % 11) for n in range(999)]
    path = tmp_path / "SimLex-999.txt"
    path.write_text("".join(f"{words[a]} {words[b]} {rating}\n" for a, b, rating in pairs))
    table, result = enriched(workspace, method="published", pairs=(str(path),))
    assert len(table.rows) == 7
    for row, vectors in ((table.rows[0], matrix), (table.rows[-2], result)):
        expected = spearmanr([cosine(vectors[a], vectors[b]) for a, b, _ in pairs], [pair[2] for pair in pairs])
        assert row["pairs_1"] == pytest.approx(expected.statistic, abs=1e-4)
    assert table.rows[-1] == {"step": "As published (not reproduced)", "pairs_1": 0.886}


@pytest.mark.parametrize("method", METHODS)
def test_without_pairs_every_step_is_scored_on_held_out_edges(workspace, method):
    words, matrix, _ = random_world(workspace, count=200, edges=4000)
    graph = WordGraph.meet(words, KnowledgeBase(workspace.item(KnowledgeItem, "graph").folder), "en")
    original, *steps = enriched(workspace, method=method, seed=3)[0].rows
    for name, (first, second, grades) in hold_out(graph, 3).tasks.items():
        expected = spearmanr([cosine(matrix[a], matrix[b]) for a, b in zip(first, second, strict=True)], grades)
        assert original[name] == pytest.approx(expected.statistic, abs=1e-4)
        assert len({step[name] for step in steps}) == len(steps) >= 4


def test_bad_requests_leave_nothing_behind(workspace):
    random_world(workspace)
    with pytest.raises(SettingError, match="only 12 dimensions"):
        enriched(workspace, size=13)
    with pytest.raises(InputError, match="No words shared"):
        enriched(workspace, language="de")
    assert len(workspace.everything(drafts=True)) == 2


def test_held_out_edges_are_gone(workspace):
    words, _, _ = random_world(workspace, count=200, edges=4000)
    graph = WordGraph.meet(words, KnowledgeBase(workspace.item(KnowledgeItem, "graph").folder), "en")
    held = hold_out(graph, 0)

    def edges(graph):
        return set(zip(graph.rows[graph.start], graph.rows[graph.end], graph.relation, strict=True))

    kept, hidden = (
        {frozenset(edge[:2]) for edge in each} for each in (edges(held.graph), edges(graph) - edges(held.graph))
    )
    for first, second, grade in zip(*held.tasks["relatedness"], strict=True):
        assert {first, second} not in kept
        assert ({first, second} in hidden) == (grade >= 2)
    for first, second, grade in zip(*held.tasks["similarity"], strict=True):
        assert grade < 3 or {first, second} in hidden


def test_glove_gains_on_real_held_out_edges(workspace, real_data):
    glove = KeyedVectors.load_word2vec_format(real_data / "vectors" / "glove-300d.bin.gz", binary=True, limit=15_000)
    add_vectors(workspace, glove.index_to_key, glove.vectors)
    source = str(real_data / "knowledge" / "real-kb.csv.gz")
    import_knowledge(workspace, KnowledgeImportSettings(source=source, name="graph"), Progress())
    original, *_, last = enriched(workspace, seed=7)[0].rows
    assert last["similarity"] > original["similarity"] + 0.15
    assert last["relatedness"] > original["relatedness"]
