"""Label a run afresh, and time it. Then score the labels against random directions and against NPPMI.

python -m benchmarks.labels WORKSPACE RUN [--compare] [--read 100] [--pairs 150]
"""

import argparse
import lzma
import random
import re
from dataclasses import replace
from pathlib import Path

from benchmarks.occurrences import measured
from engine.core.progress import Progress
from engine.knowledge.word_classes import classes_of, lemma_of
from engine.labels.random_bases import COVARIANCE, GAUSSIAN, WORDS
from engine.labels.records import BaseRecord, Scores
from engine.labels.settings import LabelSettings
from engine.labels.top_words import TopWords
from engine.operations.labels.controls import controls, random_bases
from engine.operations.labels.labelling import label_run, scorer_for
from engine.operations.texts.settings import STARTER_PATH
from engine.store.items import RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace

SUPPORTS = (5, 10, 15, 20, 40)
DRAWS = 3
SENTENCES = 1_500
CONTENT = {"noun", "proper noun", "verb", "adjective", "adverb"}


def show(name: str, scores: Scores) -> None:
    counts = f"{scores['strong']} strong, {scores['weak']} weak, {scores['spelling']} by spelling of {scores['bases']}"
    print(f"{name}: {counts}; MAP {scores['map']:.3f}, held out {scores['heldout_map']:.3f}, TAB {scores['tab']:.3f}")


def compare(run: Run, settings: LabelSettings) -> None:
    scorer, top = scorer_for(run, settings), TopWords(run.codes[run.shown_rows])
    calibration = scorer.calibrate(controls(run, settings.seed), top)
    for draw in range(1, 1 + DRAWS):
        for kind, codes in random_bases(run, settings.seed, draw, (WORDS, COVARIANCE, GAUSSIAN)).items():
            show(kind, scorer.assess(TopWords(codes), calibration).scores)
    # The peer's support is picked on the test words, which can only flatter it.
    peer = scorer_for(run, replace(settings, labeller="nppmi"))
    for support in SUPPORTS:
        peer.settings = replace(peer.settings, support=support)
        print(f"nppmi, support {support}: held out {peer.refit(top).retrieval.heldout_map.mean():.3f}")


def show_pairs(run: Run, bases: list[BaseRecord], count: int) -> None:
    """Random pairs of a content word of the starter text and a label that holds for it."""
    sentences = random.Random(1).sample(lzma.decompress(STARTER_PATH.read_bytes()).decode().splitlines(), SENTENCES)
    rows = {run.words[row]: row for row in run.shown_rows.tolist()}
    words = [
        word
        for word in re.findall("[a-z]{3,}", " ".join(sentences).lower())
        if word in rows and CONTENT & {*classes_of(word)} and lemma_of(word) not in ("be", "have", "do", "not")
    ]
    codes = run.codes[[rows[word] for word in words]].tocoo()
    firings = zip(codes.row.tolist(), codes.col.tolist(), codes.data.tolist(), strict=True)
    pairs = [(use, base) for use, base, value in firings if value >= (bases[base]["holds_from"] or float("inf"))]
    print(f"{len({use for use, _ in pairs}) / len(words):.0%} of content words have a label that holds")
    for number, (use, base) in enumerate(random.Random(1).sample(pairs, count), 1):
        print(f"{number}. {words[use]}: {bases[base]['label']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("run")
    parser.add_argument("--compare", action="store_true", help="also score fresh random directions, and NPPMI")
    parser.add_argument("--read", type=int, default=0, help="print this many seeded random strong labels")
    parser.add_argument("--pairs", type=int, default=0, help="print this many words with a label that holds")
    arguments = parser.parse_args()
    workspace = Workspace(arguments.workspace)
    run = Run(workspace, workspace.item(RunItem, arguments.run))
    settings = LabelSettings.from_values(run.item.settings)
    if run.item.has_vectors:
        run.coder.encode(run.rows.matrix[:1])  # Kernels compile once for an installation.
    with measured("labelling, grading and scoring"):
        labelling = label_run(run, settings, Progress())
    show(run.item.name, labelling.scores)
    strong = [record for record in labelling.bases if record["confident"]]
    for number, record in enumerate(random.Random(1).sample(strong, arguments.read), 1):
        print(f"{number}. {record['label']}: {' '.join(record['words'])}")
    if arguments.pairs:
        show_pairs(run, labelling.bases, arguments.pairs)
    if arguments.compare:
        compare(run, settings)


if __name__ == "__main__":
    main()
