"""The default labeller against NPPMI on the same codes and test words, and against a run with the paper's settings.

Run from the project's root: python -m benchmarks.labels WORKSPACE RUN [--paper RUN] [--ideas] [--read 50]
"""

import argparse
import random
import resource
import time
from copy import copy
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.kb_import import peak_megabytes
from engine.core.progress import Progress
from engine.core.threads import thread_count
from engine.labels.fitting import Scorer
from engine.labels.ranking import Ranking, shuffled
from engine.labels.records import BaseRecord, Scores
from engine.labels.retrieval import score_labels
from engine.labels.settings import PAPER, LabelSettings
from engine.operations.labels.labelling import label_run
from engine.store.items import RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace

SUPPORTS = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 40)
SHUFFLES = 5
VALIDATION_SHARE = 0.4
# Each takes one idea out of the default labeller, by changing one of its constants.
WITHOUT = {
    "further concepts": ("ranked.MOST_CONCEPTS", 1),
    "synonyms and word forms": ("evidence.ALIKE", frozenset()),
    "word forms": ("evidence.ALIKE", frozenset({"Synonym", "SimilarTo"})),
    "inheritance": ("evidence.KINDS", frozenset()),
    "ignoring antonyms and etymology": ("evidence.MISLEADING", frozenset()),
    "nearness": ("ranked.NEARNESS_WEIGHT", 0),
    "skipping near-synonyms": ("ranked.SAME_MEANING", 2),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("run")
    parser.add_argument("--paper", help="a run made with --preset paper from the same data")
    parser.add_argument("--ideas", action="store_true", help="take each idea out in turn, on validation words")
    parser.add_argument("--read", type=int, default=0, help="print this many seeded random bases")
    arguments = parser.parse_args()
    workspace = Workspace(arguments.workspace)
    run = Run(workspace, workspace.item(RunItem, arguments.run))

    started = time.perf_counter()
    results = label_run(run, LabelSettings(), Progress())
    seconds, megabytes = time.perf_counter() - started, peak_megabytes(resource.RUSAGE_SELF)
    print(f"labelling and scoring: {seconds:.1f} s on {thread_count()} threads, {megabytes:,.0f} MB at the peak")
    if arguments.read:
        print_sample(results.bases, arguments.read)
    elif arguments.ideas:
        compare_ideas(run)
    else:
        paper = arguments.paper and Run(workspace, workspace.item(RunItem, arguments.paper))
        compare_labellers(run, results.scores, paper)


def compare_labellers(run: Run, ours: Scores, paper: Run | None) -> None:
    codes = run.codes[run.vocabulary.rows]
    # The peer's support is picked on the test words, which can only flatter it.
    by_support = (Scorer(run, LabelSettings(labeller="nppmi", support=each)).score(codes) for each in SUPPORTS)
    best = max(by_support, key=lambda scores: scores["heldout_map"])
    rows = {"ranked": ours, f"nppmi, support {best['support']}": best}
    if paper:
        rows["paper"] = Scorer(paper, LabelSettings.from_values(PAPER)).score(paper.codes[paper.vocabulary.rows])
    scorer = Scorer(run, LabelSettings())
    shuffles = [scorer.score(shuffled(codes, seed)) for seed in range(SHUFFLES)]
    for name, scores in {**rows, "ranked, shuffled": shuffles[0]}.items():
        keys = ("map", "chance_map", "heldout_map", "chance_heldout_map", "tab", "tac", "concepts_per_base")
        figures = ", ".join(f"{key} {scores[key]:.4f}" for key in keys)
        print(f"{name}: {scores['labelled']} labelled, {scores['confident']} confident, {figures}")
    for name, scores in list(rows.items())[1:]:
        if scores["heldout_map"]:
            print(f"held-out MAP against {name}: {ours['heldout_map'] / scores['heldout_map']:.2f}×")
    print("confident on shuffled codes:", ", ".join(f"{scores['confident_share']:.1%}" for scores in shuffles))


def compare_ideas(run: Run) -> None:
    ranking = Ranking(run.codes[run.vocabulary.rows])
    print(f"ranked: {validate(run, ranking)}")
    for idea, (constant, value) in WITHOUT.items():
        with patch(f"engine.labels.{constant}", value):
            print(f"without {idea}: {validate(run, ranking)}")


def validate(run: Run, ranking: Ranking) -> str:
    """Held-out MAP on 40% of the training pairs, in a C from which the test pairs are gone."""
    scorer = Scorer(run, LabelSettings())
    is_training = scorer.links.training_pairs(0)
    visible = is_training & (np.random.default_rng(1).random(len(is_training)) >= VALIDATION_SHARE)
    inner = copy(scorer.links)
    inner.pair_words = inner.pair_words[is_training]
    inner.starts = np.concatenate([[0], np.cumsum(is_training)])[inner.starts]
    labels = [verdict.concepts for verdict in scorer.fit(ranking, visible)]
    found = score_labels(ranking, labels, inner, visible[is_training])
    return f"{found.heldout_map.mean():.4f}, chance {found.chance_heldout_map.mean():.4f}"


def print_sample(records: list[BaseRecord], count: int) -> None:
    for record in random.Random(0).sample(records, count):
        guess = f" ({record['guess']})" if record["guess"] else ""
        print(f"{record['base']:4} p {record['p']:.0e} {record['label']}{guess}: {' '.join(record['words'])}")


if __name__ == "__main__":
    main()
