"""Choose the settings of `enrich --method relations` on held-out edges. No rated pairs are read.

The rule: of all the settings tried, take those with the best held-out similarity, among those whose held-out
relatedness is at least that of the best whitening, which uses no edges. Splits that played no part then check them.
"""

import argparse
import math
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from engine.core.arrays import unit_rows
from engine.core.progress import Progress
from engine.enrich.held_out import HeldOut, hold_out
from engine.enrich.linear_maps import whiten
from engine.enrich.pull_push import TUNED, Tuning, follow_relations
from engine.enrich.word_graph import WordGraph
from engine.evaluation.similarity_scores import cosines, spearman
from engine.knowledge.base import KnowledgeBase
from engine.operations.enrich.settings import EnrichSettings
from engine.store.items import KnowledgeItem, VectorItem
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet

# Each setting's first value, its step, and its highest value.
SEARCH = {
    "synonym": (1.2, 0.3, 3),
    "hypernym": (0.35, 0.1, 3),
    "associated": (0.05, 0.015, 1),
    "push": (0.3, 0.1, 1),
    "trust": (0.7, 0.15, 1),
    "hub_damping": (0.15, 0.1, 1),
    "anchor": (0.75, 0.25, 1),
    "rewhitening": (0.4, 0.1, 1),
    "inferred": (0.5, 0.25, 1),
    "similar": (0.8, 0.3, 3),
    "form": (0.25, 0.15, 3),
    "whitening": (0.8, 0.2, 1),
    "shrink_alike": (0.2, 0.2, 2),
    "shrink_associated": (0.6, 0.2, 2),
    "widen_opposed": (0.2, 0.2, 2),
}
LEAST_GAIN = 0.0005
CHOOSING_SEEDS, CHECKING_SEEDS = (0, 1), (100, 101)


def scores(matrix, held):
    return np.array([spearman(cosines(matrix, a, b), grades) for a, b, grades in held.tasks.values()])


def enriched(matrix, graph, tuning, similarity=0.5):
    settings = EnrichSettings(vectors="v", kb="k", name="e", similarity=similarity)
    *_, last = follow_relations(matrix, graph, settings, Progress(), tuning)
    return last.matrix


def mean_scores(matrix, splits, tuning, similarity=0.5):
    return np.mean([scores(enriched(matrix, held.graph, tuning, similarity), held) for held in splits], axis=0)


def whitened_scores(matrix, splits, power):
    rows = unit_rows(matrix)
    whiten(rows, np.arange(len(rows)), power)
    return np.mean([scores(rows, held) for held in splits], axis=0)


def search(matrix, splits, sweeps):
    """Step one setting at a time, with the floor as a smooth penalty, and then apply the rule."""
    floor = max(whitened_scores(matrix, splits, power)[1] for power in (0, 0.25, 0.5, 0.75, 1))
    print(f"Floor of relatedness: {floor:.4f}")
    tried = {}

    def merit(tuning):
        if tuning not in tried:
            tried[tuning] = mean_scores(matrix, splits, tuning)
        similarity, relatedness = tried[tuning]
        return similarity - 0.014 * math.exp((floor - relatedness) / 0.02)

    best = Tuning(**{name: first for name, (first, _, _) in SEARCH.items()})
    for _ in range(sweeps):
        for name, (_, step, highest) in SEARCH.items():
            for value in (round(getattr(best, name) + change, 3) for change in (step, -step)):
                if 0 <= value <= highest and merit(other := replace(best, **{name: value})) > merit(best) + LEAST_GAIN:
                    best = other
                    show(f"{name} = {value}", tried[best])
                    break
    chosen = max((tuning for tuning in tried if tried[tuning][1] >= floor), key=lambda t: tried[t][0], default=best)
    show(f"Chosen of {len(tried)}", tried[chosen])
    print(asdict(chosen))
    return chosen


def without_words(held):
    """Also hide every edge of a tenth of the words, and keep only the pairs that hold one."""
    graph = held.graph
    outside = np.random.default_rng(0).random(graph.word_count + 1) < 0.1
    tasks = {
        name: tuple(part[outside[task[0]] | outside[task[1]]] for part in task) for name, task in held.tasks.items()
    }
    return HeldOut(graph.without(outside[graph.rows[graph.start]] | outside[graph.rows[graph.end]]), tasks)


def check(matrix, splits, tuning):
    print("\nOn fresh splits                  similarity relatedness")
    show("Original", np.mean([scores(matrix, held) for held in splits], axis=0))
    show("Whitened only", whitened_scores(matrix, splits, 0.5))
    for similarity in (0, 0.25, 0.5, 0.75, 1):
        show(f"--similarity {similarity}", mean_scores(matrix, splits, tuning, similarity))
    splits = [without_words(held) for held in splits]
    show("Words with no edges: original", np.mean([scores(matrix, held) for held in splits], axis=0))
    for carry in (0, 1):
        show(f"Words with no edges: carry {carry}", mean_scores(matrix, splits, replace(tuning, carry=carry)))


def show(name, pair):
    print(f"{name:32} {pair[0]:10.4f} {pair[1]:11.4f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("vectors")
    parser.add_argument("kb")
    parser.add_argument("--language", default="en")
    parser.add_argument("--sweeps", type=int, default=2, help="0 only checks the settings in use")
    arguments = parser.parse_args()
    workspace = Workspace(arguments.workspace)
    vectors = VectorSet(workspace.item(VectorItem, arguments.vectors).folder)
    graph = WordGraph.meet(
        vectors.words, KnowledgeBase(workspace.item(KnowledgeItem, arguments.kb).folder), arguments.language
    )
    tuning = TUNED
    if arguments.sweeps:
        tuning = search(vectors.matrix, [hold_out(graph, seed) for seed in CHOOSING_SEEDS], arguments.sweeps)
    check(vectors.matrix, [hold_out(graph, seed) for seed in CHECKING_SEEDS], tuning)


if __name__ == "__main__":
    main()
