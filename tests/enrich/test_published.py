import numpy as np
import pytest
from scipy.spatial import KDTree
from sklearn.decomposition import PCA

from engine.core.arrays import unit_rows
from engine.core.progress import Progress
from engine.enrich import neighbour_search, published
from engine.enrich.heaviest_edges import related_to, related_words
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.word_finder import WordFinder
from engine.operations.enrich.settings import EnrichSettings
from engine.store.items import KnowledgeItem, VectorItem
from tests.enrich.helpers import enriched, random_world


def plain_related(words, matrix, edges):
    vector_of = dict(zip(words, matrix.astype(float), strict=True))
    related = []
    for word in words:
        weights = {}
        for _, start, end, weight in edges:
            other = end if start == word else start if end == word else ""
            if any(part in vector_of for part in other.split("_")):
                weights[other] = max(weight, weights.get(other, 0))
        heaviest = sorted(weights, key=lambda term, weights=weights: (-weights[term], term))[:20]
        related.append([np.mean([vector_of[w] for w in term.split("_") if w in vector_of], 0) for term in heaviest])
    return related


def plain_steps(words, matrix, edges, combine):
    def scaled(vector):
        return vector / np.linalg.norm(vector)

    related = plain_related(words, matrix, edges)
    sums = [sum(others) if others else own for own, others in zip(matrix, related, strict=True)]
    combined = np.array(
        [
            scaled(
                own if not others else own * sum(others) if combine == "product" else 2 * scaled(own) + scaled(total)
            )
            for own, others, total in zip(matrix, related, sums, strict=True)
        ]
    )
    mapped, final = [], []
    for vector, others in zip(combined, related, strict=True):
        neighbours = combined[np.argsort(np.linalg.norm(combined - vector, axis=1))[1:5]]
        for update in range(500):
            vector = vector + 0.005 * (neighbours[update % 4] - vector)
        mapped.append(vector)
        final.append(sum(vector + 0.005 * (other - vector) for other in others) if others else vector)
    return [np.array(step) for step in (sums, combined, mapped, final)]


@pytest.mark.parametrize("combine", ["product", "sum"])
def test_every_step_equals_the_plain_version(workspace, combine):
    words, matrix, edges = random_world(workspace)
    related = related_words(words, KnowledgeBase(workspace.item(KnowledgeItem, "graph").folder), "en")
    settings = EnrichSettings(vectors="plain", kb="graph", name="rich", combine=combine, size=5)
    *steps, reduced = (step.matrix.copy() for step in published.follow_paper(matrix, related, settings, Progress()))
    expected = plain_steps(words, matrix, edges, combine)
    for step, plain in zip(steps, expected, strict=True):
        np.testing.assert_allclose(step, plain, atol=1e-4)
    np.testing.assert_allclose(np.abs(reduced), np.abs(PCA(5).fit_transform(expected[-1])), atol=1e-2)


def test_some_words_related_sums_equal_the_plain_version(workspace):
    words, matrix, edges = random_world(workspace)
    knowledge = KnowledgeBase(workspace.item(KnowledgeItem, "graph").folder)
    rows, related = [59, 7, 0, 30], plain_related(words, matrix, edges)
    ids = knowledge.find_words([words[row] for row in rows], "en")
    sums = related_to(ids, knowledge, "en", WordFinder(words, "en").row, len(words)) @ matrix
    for row, found in zip(rows, sums, strict=True):
        np.testing.assert_allclose(found, sum(related[row]), atol=1e-4)


def clustered_rows(count):
    random = np.random.default_rng(0)
    rows = random.normal(size=(40, 10))[random.integers(40, size=count)] + random.normal(0, 0.4, (count, 10))
    return unit_rows(rows.astype(np.float32))


def test_exact_search_agrees_with_a_kd_tree():
    rows = clustered_rows(2500)
    found = neighbour_search.nearest_rows(rows, 4, 0, Progress())
    distances = np.linalg.norm(rows[found] - rows[:, None], axis=2)
    np.testing.assert_allclose(distances, KDTree(rows).query(rows, 5)[0][:, 1:], atol=1e-5)


def test_search_in_cells_finds_nearly_all(monkeypatch):
    monkeypatch.setattr(neighbour_search, "EXACT_ROWS", 100)
    monkeypatch.setattr(neighbour_search, "CELL_ROWS", 25)
    rows = clustered_rows(4000)
    found = neighbour_search.nearest_rows(rows, 4, 0, Progress())
    assert (found == KDTree(rows).query(rows, 5)[1][:, 1:]).mean() > 0.98


def test_an_approximate_search_is_declared(workspace, monkeypatch):
    for module in (neighbour_search, published):
        monkeypatch.setattr(module, "EXACT_ROWS", 10)
    random_world(workspace)
    enriched(workspace, method="published")
    assert "approximate: it found 100%" in workspace.item(VectorItem, "rich").facts.notes[0]


def test_zero_rows_are_nobodys_neighbours():
    rows = np.array([[1, 0], [0, 0], [-1, 0]], dtype=np.float32)
    assert neighbour_search.nearest_rows(rows, 2, 0, Progress())[[0, 2]].tolist() == [[2, -1], [0, -1]]
