import numpy as np
import pytest
from scipy.stats import spearmanr

from engine.core.errors import InputError, SettingError
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.core.threads import THREADS_VARIABLE
from engine.enrich import block_algebra as geometry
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
    random_world(workspace, count=150, edges=2500)
    monkeypatch.setattr(geometry, "BLOCK", 37)
    results = []
    for threads in "14":
        monkeypatch.setenv(THREADS_VARIABLE, threads)
        results.append(enriched(workspace, threads, method=method)[1])
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("edge", [("Synonym", "a", "b"), ("UsedFor", "a", "b"), ("NotDesires", "a", "b", 0.1)])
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
    path.write_text("word1 word2 score\n" + "".join(f"{words[a]} {words[b]} {rating}\n" for a, b, rating in pairs))
    table, result = enriched(workspace, method="published", pairs=(str(path),))
    assert len(table.rows) == 7
    for row, vectors in ((table.rows[0], matrix), (table.rows[-2], result)):
        expected = spearmanr([cosine(vectors[a], vectors[b]) for a, b, _ in pairs], [pair[2] for pair in pairs])
        assert row["pairs_1"] == pytest.approx(expected.statistic, abs=1e-4)
    assert table.rows[-1] == {"step": "As published (not reproduced)", "pairs_1": 0.886, "is_reference": True}


@pytest.mark.parametrize("method", METHODS)
def test_the_disjoint_test_equals_a_run_on_a_graph_without_the_rated_words(workspace, tmp_path, method):
    words, _, edges = random_world(workspace, edges=300)
    rated = words[5:15]
    pairs = [(a, b) for a in rated for b in rated if a < b]
    (tmp_path / "pairs").write_text("".join(f"{a} {b} {number % 7}\n" for number, (a, b) in enumerate(pairs)))
    # The paper's method would let a lighter edge into a word's twenty.
    kept = [edge for edge in edges if "w0" not in edge]
    import_edges(workspace, kept, "whole")
    import_edges(workspace, [edge for edge in kept if not set(edge) & set(rated)], "disjoint")
    settings = {"method": method, "pairs": (str(tmp_path / "pairs"),)}
    table, saved = enriched(workspace, "both", kb="whole", disjoint=True, **settings)
    expected = enriched(workspace, "apart", kb="disjoint", **settings)[0].rows
    assert [row["disjoint_1"] for row in table.rows] == pytest.approx([row["pairs_1"] for row in expected], abs=1e-3)
    assert table.rows[-1]["disjoint_1"] != table.rows[-1]["pairs_1"]
    np.testing.assert_array_equal(saved, enriched(workspace, "all", kb="whole", **settings)[1])


def test_occurrences_are_enriched_through_their_word_means(in_context):
    table, result = enriched(in_context, vectors="uses")
    source, made = (in_context.item(VectorItem, name).facts for name in ("uses", "rich"))
    assert (len(result), made.rows) == (source.words, None)
    assert any("mean vector" in note for note in table.notes)


def test_bad_requests_leave_nothing_behind(workspace):
    random_world(workspace)
    with pytest.raises(SettingError, match="only 12 dimensions"):
        enriched(workspace, size=13)
    with pytest.raises(InputError, match="No words shared"):
        enriched(workspace, language="de")
    with pytest.raises(SettingError, match="needs files of rated"):
        enriched(workspace, disjoint=True)
    add_vectors(workspace, ["w1", "w2"], np.eye(2), "sentences", unit="sentence")
    with pytest.raises(InputError, match="are sentences"):
        enriched(workspace, vectors="sentences")
    add_vectors(workspace, ["w1", "w59"], np.eye(2), "apart")
    with pytest.raises(InputError, match="No edges to follow"):
        enriched(workspace, vectors="apart")
    assert len(workspace.everything(drafts=True)) == 4


def test_glove_gains_on_real_held_out_edges(workspace, real_data):
    keyed = pytest.importorskip("gensim.models").KeyedVectors
    glove = keyed.load_word2vec_format(real_data / "vectors" / "glove-300d.bin.gz", binary=True, limit=6000)
    add_vectors(workspace, glove.index_to_key, glove.vectors)
    source = str(real_data / "knowledge" / "real-kb.csv.gz")
    import_knowledge(workspace, KnowledgeImportSettings(source=source, name="graph"), Progress())
    original, *_, last = enriched(workspace, seed=7)[0].rows
    assert last["similarity"] > original["similarity"] + 0.15
    assert last["similarity_no_edges"] > original["similarity_no_edges"] + 0.05
    assert last["relatedness"] > original["relatedness"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dimensions", [1, 5])
def test_the_disjoint_test_may_leave_no_edge(workspace, tmp_path, method, dimensions):
    add_vectors(workspace, list("abcd"), np.random.default_rng(0).normal(size=(4, dimensions)))
    import_edges(workspace, [("Synonym", "a", "b"), ("Antonym", "c", "d")], "graph")
    (tmp_path / "pairs").write_text("a b 3\nc d 0\na c 1\nb d 2\n")
    table, result = enriched(workspace, method=method, pairs=(str(tmp_path / "pairs"),), disjoint=True)
    assert np.isfinite(result).all()
    assert dimensions == 1 or table.rows[-1]["disjoint_1"] is not None
