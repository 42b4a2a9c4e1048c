from collections import defaultdict
from itertools import permutations

import numpy as np
from scipy.linalg import expm, logm
from sklearn.preprocessing import normalize

from engine.core.progress import Progress
from engine.enrich import pull_push as constants
from engine.enrich.following_edges import Strengths, follow_relations
from engine.enrich.graph_reading import read_graph
from engine.enrich.linear_maps import Whitening, stretching
from engine.enrich.pull_push import Forces
from engine.enrich.settings import MethodSettings
from engine.enrich.word_graph import Hidden
from engine.knowledge.base import KnowledgeBase
from tests.enrich.helpers import add_vectors, cosine, enriched, graph_of, planted_world, random_world
from tests.knowledge.helpers import import_edges

KIND = {"Synonym": "synonym", "SimilarTo": "synonym", "IsA": "hypernym", "FormOf": "form", "NotDesires": "negated"}
KIND |= {"Antonym": "opposite", "DistinctFrom": "opposite", "RelatedTo": "associated", "UsedFor": "associated"}


def log_spread(rows):
    count, size = rows.shape
    spread = rows.T @ rows
    return logm((count * spread * size / np.trace(spread) + size * np.eye(size)) / (count + size))


def test_the_linear_maps_equal_their_formulas():
    matrix = np.random.default_rng(0).normal(1, np.arange(1, 9), (50, 8)).astype(np.float32)
    centred = normalize(matrix) - normalize(matrix).sum(axis=0) / sum(matrix.shape)
    for power, whiten in zip((0, 0.6), Whitening.fit(matrix, (0, 0.6)), strict=True):
        expected = normalize(centred @ expm(-power / 2 * log_spread(centred)))
        np.testing.assert_allclose(whiten(matrix), expected, atol=1e-4)
    a, b, c = np.arange(48).reshape(3, -1)
    expected = expm(0.2 * log_spread(matrix[a] - matrix[b]) - 0.3 * log_spread(matrix[a] - matrix[c]))
    np.testing.assert_allclose(stretching(matrix, [(a, b, 0.4), (a, c, -0.6)]), expected, atol=1e-4)


def plain_move(words, z, edges, strength):
    """A pair at a time."""
    c, everyone = constants, range(len(words))
    weights = defaultdict(lambda: defaultdict(float))
    for relation, start, end, weight in edges:
        if start in words and end in words:
            i, j = words.index(start), words.index(end)
            weights[i, j][KIND[relation]] += weight
            weights[j, i][KIND[relation]] += weight
    degrees = np.bincount([i for i, _ in weights], minlength=len(words))
    pull, stated, kin, opposition = (np.zeros((len(words), len(words))) for _ in range(4))
    for (i, j), w in weights.items():
        closeness = max(z[i] @ z[j], 0)
        if w["opposite"] > w["synonym"] / 2:
            stated[i, j] = min(w["opposite"] / 2, 1) ** 1.6
            continue
        likeness = c.SYNONYM * min(w["synonym"], 1) + c.HYPERNYM * min(w["hypernym"] / 2, 1) ** 1.6
        likeness = likeness * (1 + c.CONFIRMED * min(w["associated"], 1)) + c.FORM * min(w["form"], 1)
        pull[i, j] = strength * likeness * (1 - c.TRUST + 2 * c.TRUST * closeness) * degrees[j] / (degrees[j] + c.RARE)
        kin[i, j] = (closeness + 0.05) * (w["synonym"] > 0 or w["hypernym"] >= 2)
    for i, j in permutations(everyone, 2):
        opposition[i, j] = min(c.INFERRED * (kin[i] @ stated[j] + kin[j] @ stated[i]), 1)
    opposition = np.maximum(stated, opposition)

    x, totals = z.copy(), 1 + pull.sum(axis=1)
    for _ in range(c.ROUNDS):
        drawn = [sum(pull[i, j] * x[j] / totals[j] ** c.HUB_DAMPING for j in everyone) for i in everyone]
        y = normalize([c.ANCHOR * z[i] + (1 - c.ANCHOR) * x[i] + drawn[i] / totals[i] ** 0.5 for i in everyone])
        for i in everyone:
            pushes = [opposition[i, j] * max(y[i] @ y[j] - c.APART, 0) for j in everyone]
            x[i] = y[i] - strength * c.PUSH * (pushes @ y) / (1 + sum(pushes)) ** 0.5
        x = normalize(x)
    return x


def test_pulling_and_pushing_equal_the_plain_version(workspace):
    words, matrix, edges = random_world(workspace)
    edges = [edge for edge in edges if "/c/fr/w4" not in edge]
    start, knowledge = normalize(matrix), KnowledgeBase(import_edges(workspace, edges, "english").folder)
    moved = Forces.of(read_graph(words, knowledge, ["en"]), start).move(start, 1.4)
    np.testing.assert_allclose(moved, plain_move(words, start.astype(float), edges, 1.4), atol=1e-4)


def test_a_tiny_graph_moves_its_own_words_and_hardly_any_others(workspace):
    matrix = np.random.default_rng(0).normal(size=(3000, 50))
    matrix[1::2][:3] += matrix[::2][:3]
    matrix[7] = 0
    add_vectors(workspace, ["Sofa", "couch", "hot", "COLD", "New_York", "city", *map(str, range(2994))], matrix)
    import_edges(
        workspace, [("Synonym", "sofa", "couch"), ("Antonym", "hot", "cold"), ("IsA", "new york", "city")], "graph"
    )
    table, result = enriched(workspace)
    synonyms, antonyms, hypernyms = (cosine(*result[i : i + 2]) - cosine(*matrix[i : i + 2]) for i in (0, 2, 4))
    assert min(synonyms, hypernyms) > 0.1
    assert antonyms < -0.1
    assert not result[7].any()
    assert min(cosine(old, new) for old, new in zip(matrix[8:], result[8:], strict=True)) > 0.99
    assert any("cautious" in note for note in table.notes)


def test_a_small_graph_does_not_whiten_the_words_that_it_joins(workspace):
    matrix = np.random.default_rng(0).normal(0, np.geomspace(10, 1, 20), (3000, 20))
    add_vectors(workspace, [f"w{number}" for number in range(3000)], matrix)
    import_edges(workspace, [("NotDesires", "w0", "w1"), ("NotDesires", "w2", "w3")], "graph")
    result = enriched(workspace)[1]
    assert min(cosine(old, new) for old, new in zip(matrix[:4], result[:4], strict=True)) > 0.98


def test_associations_alone_draw_words_together(workspace):
    edges = planted_world(workspace)[2]
    import_edges(workspace, [edge for edge in edges if edge[0] == "RelatedTo"], "associations")
    before, after = (enriched(workspace, f"p{pull}", kb="associations", pull=pull)[1] for pull in (0, 1))
    assert np.vecdot(after[:-8], after[8:]).mean() > np.vecdot(before[:-8], before[8:]).mean()


def test_words_with_no_edges_learn_to_part_from_their_opposites(workspace):
    words, matrix, _ = planted_world(workspace)
    # Every word of a fifth of the meanings, so that none has a synonym to borrow from.
    stripped = np.arange(1200).reshape(-1, 8)[::5]
    graph = graph_of(workspace, words).without(Hidden.edges_of(stripped.ravel()))

    def share_right(carry):
        *_, last = follow_relations(matrix, graph, MethodSettings(), Strengths(0, 1, carry), Progress())
        word, antonym, synonym = (last.matrix[stripped[:, offset : offset + 6].ravel()] for offset in range(3))
        return np.mean(np.vecdot(word, synonym) > np.vecdot(word, antonym))

    assert share_right(0) < 0.65
    assert share_right(1) > 0.85


def test_similarity_trades_relatedness_for_likeness(workspace):
    random_world(workspace)
    graph = graph_of(workspace, [f"w{number}" for number in range(60)])
    gaps = []
    for similarity in (0, 0.5, 1):
        result = enriched(workspace, f"s{similarity}", similarity=similarity)[1]
        cosines = np.vecdot(result[graph.first], result[graph.second])
        gaps.append(cosines[graph.alike].mean() - cosines[graph.opposed].mean())
    assert gaps[0] + 0.05 < gaps[1] < gaps[2] - 0.05


def test_strengths_of_zero_only_centre(workspace):
    _, matrix, _ = random_world(workspace)
    _, result = enriched(workspace, whitening=0, pull=0, carry=0)
    expected = normalize(normalize(matrix) - normalize(matrix).sum(axis=0) / sum(matrix.shape))
    np.testing.assert_allclose(result, expected, atol=1e-5)
