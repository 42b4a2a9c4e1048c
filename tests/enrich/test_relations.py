from collections import defaultdict

import numpy as np
import pytest
from scipy.linalg import expm, logm
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from engine.enrich.pull_push import TUNED
from tests.enrich.helpers import add_vectors, cosine, enriched, random_world
from tests.knowledge.helpers import import_edges

KIND = {"Synonym": "synonym", "SimilarTo": "similar", "IsA": "hypernym", "FormOf": "form", "NotDesires": "negated"}
KIND |= {"Antonym": "opposite", "DistinctFrom": "opposite", "RelatedTo": "associated", "UsedFor": "associated"}


def log_spread(rows):
    count, size = rows.shape
    spread = rows.T @ rows
    return logm((count * spread * size / np.trace(spread) + size * np.eye(size)) / (count + size))


def plain_whiten(rows, power):
    rows = rows - rows.sum(axis=0) / sum(rows.shape)
    return normalize(rows @ expm(-power / 2 * log_spread(rows)))


def plain_relations(words, matrix, edges, lean):
    """The formulas of the docs, a pair at a time."""
    t, everyone = TUNED, range(len(words))
    weights = defaultdict(lambda: defaultdict(float))
    for relation, start, end, weight in edges:
        if start in words and end in words:
            i, j = words.index(start), words.index(end)
            weights[i, j][KIND[relation]] += weight
            weights[j, i][KIND[relation]] += weight
    opposed = {pair for pair, w in weights.items() if w["opposite"] > (w["synonym"] + w["similar"]) / 2}
    alike = {pair for pair, w in weights.items() if w["synonym"] + w["similar"]} - opposed
    associated = {pair for pair, w in weights.items() if w["associated"]} - alike - opposed

    z = plain_whiten(normalize(matrix.astype(float)), t.whitening)
    groups = ((alike, -lean * t.shrink_alike), (associated, -t.shrink_associated), (opposed, lean * t.widen_opposed))
    logs = [power / 2 * log_spread(np.array([z[i] - z[j] for i, j in pairs if i < j])) for pairs, power in groups]
    z = normalize(z @ expm(sum(logs)))

    pull, stated, opposition = (np.zeros((len(words), len(words))) for _ in range(3))
    for (i, j), w in weights.items():
        if (i, j) in opposed:
            stated[i, j] = min(w["opposite"] / 2, 1)
        else:
            likeness = sum(getattr(t, kind) * min(w[kind], 1) for kind in ("synonym", "similar", "form", "hypernym"))
            strength = lean * likeness + (2 - lean) * t.associated * min(w["associated"], 1)
            pull[i, j] = strength * (1 - t.trust + 2 * t.trust * max(z[i] @ z[j], 0))
    for i, k in alike:
        for j in everyone:
            if i != j and (i, j) not in alike:
                opposition[[i, j], [j, i]] += t.inferred * max(z[i] @ z[k], 0) * stated[k, j]
    opposition = np.maximum(stated, np.minimum(opposition, 1))

    x, totals = z.copy(), 1 + pull.sum(axis=1)
    for _ in range(4):
        drawn = [sum(pull[i, j] * x[j] / totals[j] ** t.hub_damping for j in everyone) for i in everyone]
        y = normalize([t.anchor * z[i] + (1 - t.anchor) * x[i] + drawn[i] / totals[i] ** 0.5 for i in everyone])
        for i in everyone:
            pushes = [opposition[i, j] * max(y[i] @ y[j], 0) for j in everyone]
            x[i] = y[i] - lean * t.push * (pushes @ y) / (1 + sum(pushes)) ** 0.5
        x = normalize(x)
    linked = np.isin(everyone, [i for i, _ in weights])
    shift = Ridge(10, fit_intercept=False).fit(z[linked], (x - z)[linked]).predict(z[~linked])
    x[~linked] = normalize(z[~linked] + t.carry * shift)
    return plain_whiten(x, t.rewhitening)


@pytest.mark.parametrize("similarity", [0, 0.5, 0.9])
def test_the_result_equals_the_plain_version(workspace, similarity):
    words, matrix, edges = random_world(workspace)
    _, result = enriched(workspace, similarity=similarity)
    np.testing.assert_allclose(result, plain_relations(words, matrix, edges, 2 * similarity), atol=1e-4)


def test_a_tiny_graph_moves_its_own_words_and_hardly_any_others(workspace):
    matrix = np.random.default_rng(0).normal(size=(3000, 50))
    matrix[1::2][:3] += matrix[::2][:3]
    matrix[7] = 0
    add_vectors(workspace, ["Sofa", "couch", "hot", "COLD", "New_York", "city", *map(str, range(2994))], matrix)
    import_edges(
        workspace, [("Synonym", "sofa", "couch"), ("Antonym", "hot", "cold"), ("IsA", "new york", "city")], "graph"
    )
    _, result = enriched(workspace)
    synonyms, antonyms, hypernyms = (cosine(*result[i : i + 2]) - cosine(*matrix[i : i + 2]) for i in (0, 2, 4))
    assert min(synonyms, hypernyms) > 0.1
    assert antonyms < -0.1
    assert not result[7].any()
    assert min(cosine(old, new) for old, new in zip(matrix[8:], result[8:], strict=True)) > 0.95
