"""Try other values for the constants of `enrich --method relations`, on development pairs.

Give it only sets that are meant for tuning, such as SimVerb-500 and MEN's development pairs. Each trial is a list such
as `pull_push.PUSH=0.3,carry.WIDEN=0`. It is scored with every edge, and with no edge of a rated word.
"""

import argparse
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np

from engine.core.progress import Progress
from engine.enrich import following_edges
from engine.enrich.graph_reading import read_graph
from engine.enrich.settings import MethodSettings
from engine.enrich.word_graph import Hidden
from engine.evaluation.similarity_scores import RatedRows
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.word_finder import WordFinder
from engine.store.items import KnowledgeItem, VectorItem
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet
from engine.vectors.word_pairs import read_pairs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("vectors")
    parser.add_argument("kb")
    parser.add_argument("pairs", nargs="+", type=Path)
    parser.add_argument("--trials", nargs="+", default=[])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    workspace, settings = Workspace(arguments.workspace), MethodSettings(seed=arguments.seed)
    vectors = VectorSet(workspace.item(VectorItem, arguments.vectors).folder)
    graph = read_graph(vectors.words, KnowledgeBase(workspace.item(KnowledgeItem, arguments.kb).folder), ["en"])
    files = [RatedRows.meet(read_pairs(path, Progress()), WordFinder(vectors.words, "en")) for path in arguments.pairs]
    rated = np.unique(np.concatenate([side for file in files for side in (file.first, file.second)]))
    print("Trial | edges", *(path.name for path in arguments.pairs), sep=" | ")
    for trial in ["", *arguments.trials]:
        with ExitStack() as changes:
            for name, value in (each.split("=") for each in trial.split(",") if each):
                changes.enter_context(patch(f"engine.enrich.{name}", int(value) if value.isdigit() else float(value)))
            for edges, kept in (("all", graph), ("disjoint", graph.without(Hidden.edges_of(rated)))):
                *_, last = following_edges.move_fully(
                    vectors.matrix, kept, settings, following_edges.TRAINING, Progress()
                )
                print(trial or "as it is", edges, *(f"{file.score(last.matrix):.3f}" for file in files), sep=" | ")


if __name__ == "__main__":
    main()
