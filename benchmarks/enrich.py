"""Time `enrich`, and score it on rated pairs beside the original vectors and plain retrofitting (Faruqui et al., 2015).

It takes about half a minute for 54,000 words, and --disjoint adds as much again. The workspace is left as it was.
"""

import argparse
import time
import uuid
from pathlib import Path

import numpy as np
from scipy import sparse

from engine.core.arrays import unit_rows
from engine.core.progress import Progress
from engine.enrich.graph_reading import read_graph
from engine.evaluation.similarity_scores import RatedRows, bootstrap_interval
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.word_finder import WordFinder
from engine.operations.enrich.enriching import enrich
from engine.operations.enrich.settings import EnrichSettings
from engine.store.items import KnowledgeItem, VectorItem
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet
from engine.vectors.word_pairs import read_pairs

VARIANTS = {"relations": {}, "product": {"method": "published"}, "sum": {"method": "published", "combine": "sum"}}


def retrofit(matrix, graph):
    """Ten rounds, each setting a word halfway between its first vector and the mean of its synonyms."""
    links = graph.matrix(graph.weights["synonym"] > 0)
    means = sparse.diags_array(1 / np.maximum(links.sum(axis=1), 1)) @ links
    current = start = unit_rows(matrix)
    for _ in range(10):
        current = (start + means @ current) / 2
    return current


def timed(workspace, **values):
    """Print the time and the table of steps, and give the new matrix."""
    settings = EnrichSettings(name=f"benchmark-{uuid.uuid4().hex[:8]}", **values)
    began, cpu = time.perf_counter(), time.process_time()
    (table,) = enrich(workspace, settings, Progress())
    print(f"{time.perf_counter() - began:.1f} s, {time.process_time() - cpu:.1f} s of CPU")
    item = workspace.item(VectorItem, settings.name)
    matrix = np.array(VectorSet(item.folder).matrix)
    workspace.discard([item])
    print(*(column.title for column in table.columns), sep=" | ")
    for row in table.rows:
        print(*(column.show(row[column.key]) for column in table.columns), sep=" | ")
    print(*table.notes, sep="\n", flush=True)
    return matrix


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("vectors")
    parser.add_argument("kb")
    parser.add_argument("pairs", nargs="*", type=Path, help="files of rated pairs to score the result on")
    parser.add_argument("--disjoint", nargs="+", default=(), help="files whose words lose their edges in a second run")
    parser.add_argument("--method", choices=VARIANTS, default="relations")
    parser.add_argument("--language", default="en")
    arguments = parser.parse_args()
    workspace, language = Workspace(arguments.workspace), arguments.language
    inputs = {"vectors": arguments.vectors, "kb": arguments.kb, "language": language, **VARIANTS[arguments.method]}
    result = timed(workspace, **inputs, pairs=tuple(arguments.disjoint), disjoint=bool(arguments.disjoint))
    if not arguments.pairs:
        return
    vectors = VectorSet(workspace.item(VectorItem, arguments.vectors).folder)
    graph = read_graph(vectors.words, KnowledgeBase(workspace.item(KnowledgeItem, arguments.kb).folder), [language])
    fitted, finder = retrofit(vectors.matrix, graph), WordFinder(vectors.words, language)
    print("\nPairs | covered | joined | original | retrofitted | enriched | 95% interval | change")
    for path in arguments.pairs:
        rated = RatedRows.meet(read_pairs(path, Progress()), finder)
        before, peer, after = (rated.score(matrix) for matrix in (vectors.matrix, fitted, result))
        low, high = bootstrap_interval(rated.cosines(result), rated.ratings, 0)
        counts = f"{len(rated.ratings)} | {graph.joins(rated.first, rated.second).sum()}"
        scores = f"{before:.3f} | {peer:.3f} | {after:.3f} | {low:.3f} to {high:.3f} | {after - before:+.3f}"
        print(path.name, counts, scores, sep=" | ")


if __name__ == "__main__":
    main()
