import numpy as np
import pytest

from engine.core.errors import InputError
from tests.enrich.helpers import add_vectors, cosine, enriched, graph_of
from tests.knowledge.helpers import import_edges

ITALIAN = ["divano", "sofà", "caldo", "freddo", "banca", "riva", "sponda", "argine"]
TRANSLATIONS = [
    ("Synonym", f"/c/it/{word}", english)
    for word, english in zip(ITALIAN, ["couch", "couch", "hot", "cold", *["bank"] * 4], strict=True)
]


def weights_of(graph, words):
    return {
        (kind, words[a], words[b]): weight
        for kind, weights in graph.weights.items()
        for a, b, weight in zip(graph.first, graph.second, weights.tolist(), strict=True)
        if weight
    }


def test_each_pair_sums_its_edges_by_kind(workspace):
    edges = [("Synonym", "a", "b", 2), ("SimilarTo", "b", "a", 1), ("IsA", "c", "a", 0.5), ("UsedFor", "a", "c", 1)]
    import_edges(workspace, [*edges, ("NotDesires", "b", "c", 1), ("IsA", "a", "unembedded", 1)], "graph")
    words = ["A", "b", "c", "d"]
    assert weights_of(graph_of(workspace, words), words) == {
        ("synonym", "A", "b"): 3,
        ("hypernym", "A", "c"): 0.5,
        ("associated", "A", "c"): 1,
        ("negated", "b", "c"): 1,
    }


def test_translations_make_synonyms_and_lend_edges_and_ambiguous_ones_count_for_less(workspace):
    import_edges(workspace, [*TRANSLATIONS, ("Antonym", "hot", "cold")], "graph")
    weights = weights_of(graph_of(workspace, ITALIAN, ["it"]), ITALIAN)
    assert weights["synonym", "divano", "sofà"] == pytest.approx(1)
    assert weights["synonym", "banca", "riva"] == pytest.approx(0.5)
    assert weights["antonym", "caldo", "freddo"] == pytest.approx(1)
    assert len(weights) == 8


def test_a_translation_joins_two_words_of_a_multilingual_set(workspace):
    import_edges(workspace, TRANSLATIONS, "graph")
    words = ["hot", "/c/it/caldo", "freddo", "cold"]
    found = weights_of(graph_of(workspace, words, ["en", "it"]), words)
    assert found == {("synonym", "hot", "/c/it/caldo"): 1, ("synonym", "freddo", "cold"): 1}


def test_words_with_only_translations_are_enriched(workspace):
    matrix = np.random.default_rng(0).normal(size=(8, 40))
    matrix[3] += matrix[2]
    add_vectors(workspace, ITALIAN, matrix)
    import_edges(workspace, [*TRANSLATIONS, ("Antonym", "hot", "cold")], "graph")
    _, result = enriched(workspace, language="it")
    assert cosine(*result[:2]) > cosine(*matrix[:2]) + 0.1
    assert cosine(*result[2:4]) < cosine(*matrix[2:4]) - 0.05
    with pytest.raises(InputError, match="only 0 have an edge"):
        enriched(workspace, "paper", language="it", method="published")
