"""Small vector sets and graphs to enrich."""

import numpy as np

from engine.core.progress import Progress
from engine.core.settings import Settings
from engine.enrich.graph_reading import read_graph
from engine.knowledge.base import KnowledgeBase
from engine.operations.enrich.enriching import enrich
from engine.operations.enrich.settings import EnrichSettings
from engine.operations.vectors.saving import save_vectors
from engine.store.items import KnowledgeItem, VectorItem
from engine.vectors.vector_set import VectorSet
from tests.knowledge.helpers import import_edges


def add_vectors(workspace, words, matrix, name="plain", **facts):
    with workspace.create(VectorItem, name, "vectors import", Settings()) as draft:
        for key, value in facts.items():
            setattr(draft.facts, key, value)
        save_vectors(draft, words, np.asarray(matrix, dtype=np.float32))


def enriched(workspace, name="rich", vectors="plain", kb="graph", **settings):
    """The table of steps and the new matrix."""
    (table,) = enrich(workspace, EnrichSettings(vectors=vectors, kb=kb, name=name, **settings), Progress())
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


def planted_world(workspace, seed=0):
    """Word n has topic n // 40, meaning n // 8 and polarity n % 2, which its vector shows only faintly.

    Synonyms share a meaning and a polarity, and antonyms only the meaning. Words of a topic are associated.
    """
    random, numbers = np.random.default_rng(seed), np.arange(1200)
    topics, meanings = random.normal(size=(30, 24)), random.normal(size=(150, 24))
    matrix = topics[numbers // 40] + 0.7 * meanings[numbers // 8] + random.normal(0, 0.5, (1200, 24))
    matrix[:, 0] = 0.5 * (numbers % 2) + random.normal(0, 0.1, 1200)
    words = [f"w{number}" for number in numbers]
    edges = [
        ("Synonym" if (a - b) % 2 == 0 else "Antonym", words[a], words[b], 2)
        if a // 8 == b // 8
        else ("RelatedTo", words[a], words[b], 1)
        for a in range(1200)
        for b in range(a + 1, a - a % 40 + 40)
        if random.random() < (0.6 if a // 8 == b // 8 else 0.3)
    ]
    add_vectors(workspace, words, matrix)
    import_edges(workspace, edges, "graph")
    return words, matrix, edges


def graph_of(workspace, words, languages=("en",)):
    return read_graph(words, KnowledgeBase(workspace.item(KnowledgeItem, "graph").folder), languages)
