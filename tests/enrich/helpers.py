"""Small vector sets and graphs to enrich."""

import numpy as np

from engine.core.progress import Progress
from engine.core.settings import Settings
from engine.operations.enrich.enriching import enrich
from engine.operations.enrich.settings import EnrichSettings
from engine.store.items import VectorItem
from engine.store.vector_writing import save_vectors
from engine.vectors.vector_set import VectorSet
from tests.knowledge.helpers import import_edges


def add_vectors(workspace, words, matrix, name="plain", **facts):
    with workspace.create(VectorItem, name, "vectors import", Settings()) as draft:
        for key, value in facts.items():
            setattr(draft.facts, key, value)
        save_vectors(draft, words, np.asarray(matrix, dtype=np.float32))


def enriched(workspace, name="rich", vectors="plain", **settings):
    """The table of steps and the new matrix."""
    (table,) = enrich(workspace, EnrichSettings(vectors=vectors, kb="graph", name=name, **settings), Progress())
    return table, VectorSet(workspace.item(VectorItem, name).folder).matrix


def cosine(a, b):
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b)))


def random_world(workspace, count=60, edges=500, dimensions=12, seed=0):
    """Words w0, w1…, the last five with no edges; some edges end in phrases, unknown words or French."""
    random = np.random.default_rng(seed)
    words = [f"w{number}" for number in range(count)]
    matrix = random.normal(0.3, 1, (count, dimensions)).astype(np.float32)
    ends = [*words[:-5], "w1_w2", "w3_unheard", "unheard", "/c/fr/w4"]
    relations = [
        "Synonym",
        "SimilarTo",
        "IsA",
        "FormOf",
        "RelatedTo",
        "UsedFor",
        "Antonym",
        "DistinctFrom",
        "NotDesires",
    ]
    weights = {}
    for _ in range(edges):
        start, end = random.choice(ends, 2, replace=False).tolist()
        weights[str(random.choice(relations)), start, end] = float(random.choice([0.5, 1, 2, 3]))
    # One word has more neighbours than the paper takes.
    weights |= {("RelatedTo", "w0", end): 1.0 for end in ends[1:40]}
    rows = [(*edge, weight) for edge, weight in weights.items()]
    add_vectors(workspace, words, matrix)
    import_edges(workspace, rows, "graph")
    return words, matrix, rows
