"""Time each enriching method, and score it on rated pairs beside plain retrofitting (Faruqui et al., 2015).

The vector sets that it makes in the workspace are removed again.
"""

import argparse
import time
import tracemalloc
import uuid
from pathlib import Path

import numpy as np
from scipy import sparse

from engine.core.arrays import unit_rows
from engine.core.progress import Progress
from engine.enrich.word_graph import WordGraph, both_ways
from engine.evaluation.similarity_scores import spearman
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.word_finder import WordFinder
from engine.operations.enrich.enriching import enrich
from engine.operations.enrich.settings import EnrichSettings
from engine.operations.evaluate.similarity import RatedRows
from engine.store.items import KnowledgeItem, VectorItem
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet
from engine.vectors.word_pairs import read_pairs

VARIANTS = {"relations": {}, "product": {"method": "published"}, "sum": {"method": "published", "combine": "sum"}}


def retrofit(matrix, graph):
    """Ten rounds, each setting a word halfway between its first vector and the mean of its synonyms."""
    pairs = graph.pairs
    links = both_ways(
        pairs.first, pairs.second, np.sign(pairs.weights["synonym"] + pairs.weights["similar"]), len(matrix)
    )
    means = sparse.diags_array(1 / np.maximum(links.sum(axis=1), 1)) @ links
    current = start = unit_rows(matrix)
    for _ in range(10):
        current = (start + means @ current) / 2
    return current


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("vectors")
    parser.add_argument("kb")
    parser.add_argument("pairs", nargs="*", help="files of rated pairs; with none, steps are scored on held-out edges")
    parser.add_argument("--only", choices=VARIANTS)
    parser.add_argument("--memory", action="store_true", help="also trace the peak of allocations, which is slower")
    arguments = parser.parse_args()
    workspace = Workspace(arguments.workspace)
    inputs = {"vectors": arguments.vectors, "kb": arguments.kb, "pairs": tuple(arguments.pairs)}

    for variant in [arguments.only] if arguments.only else VARIANTS:
        settings = EnrichSettings(name=f"benchmark-{uuid.uuid4().hex[:8]}", **inputs, **VARIANTS[variant])
        if arguments.memory:
            tracemalloc.start()
        began, cpu = time.perf_counter(), time.process_time()
        (table,) = enrich(workspace, settings, Progress())
        peak = f", peak {tracemalloc.get_traced_memory()[1] / 1e6:,.0f} MB" if arguments.memory else ""
        print(f"\n{variant}: {time.perf_counter() - began:.1f} s, {time.process_time() - cpu:.1f} s of CPU{peak}")
        tracemalloc.stop()
        workspace.discard([workspace.item(VectorItem, settings.name)])
        print(*(column.title for column in table.columns), sep=" | ")
        for row in table.rows:
            print(*(column.show(row[column.key]) for column in table.columns), sep=" | ")
        print(*table.notes, sep="\n")

    if arguments.pairs:
        vectors = VectorSet(workspace.item(VectorItem, arguments.vectors).folder)
        graph = WordGraph.meet(vectors.words, KnowledgeBase(workspace.item(KnowledgeItem, arguments.kb).folder), "en")
        fitted, finder = retrofit(vectors.matrix, graph), WordFinder(vectors.words, "en")
        files = [RatedRows.meet(read_pairs(Path(path), Progress()), finder) for path in arguments.pairs]
        print(
            "\nRetrofitting", *(f"{spearman(rated.cosines(fitted), rated.ratings):.3f}" for rated in files), sep=" | "
        )


if __name__ == "__main__":
    main()
