"""A run's rules on a text that it has never seen, beside a table of token means from all of the run's own rows.

python -m benchmarks.rules WORKSPACE RUN TEXT
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import sparse

import sparsekb_tui
from engine.core.progress import Progress
from engine.labels.records import Labelling
from engine.operations.rules.fitting import add_rules
from engine.rows.source_model import source_model
from engine.store.items import RunItem
from engine.store.labels import StoredLabels
from engine.store.run import Run
from engine.store.workspace import Workspace
from engine.vectors.passages import spans_of


def tokens_of(sentence, spans, numbers):
    """A token is its spelling, and whether a space stands before it."""
    return [numbers[sentence[start:end], sentence[start - 1 : start] == " "] for start, end in spans]


def correlations(said, activations):
    """Of the columns of two sparse matrices. A predictor that never varies scores 0."""
    count = said.shape[0]

    def covariance(first, second):
        return first.multiply(second).sum(axis=0) - first.sum(axis=0) * second.sum(axis=0) / count

    spread = covariance(said, said) * covariance(activations, activations)
    return covariance(said, activations) / np.sqrt(spread.clip(min=1e-30))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("workspace", "run", "text"):
        parser.add_argument(name)
    parser.add_argument("--time", action="store_true", help="Only time the fitting of the run's rules.")
    arguments = parser.parse_args()
    workspace = Workspace(Path(arguments.workspace))
    run = Run(workspace, workspace.item(RunItem, arguments.run))
    labels = StoredLabels(workspace, run.item)
    if arguments.time:
        cpu, wall = time.process_time(), time.perf_counter()
        add_rules(run, Labelling(labels.bases(), [], labels.scores), True, Progress())
        print(f"{time.process_time() - cpu:.1f} CPU seconds, {time.perf_counter() - wall:.1f} s")
        return

    model, lines = source_model(run.rows, Progress()), Path(arguments.text).read_text().removesuffix("\n").split("\n")
    contexts = [spans_of(run.rows.unit, model.splitter, line) for line in lines]
    model.speed_up(lines[:16])
    activations = run.coder.encode(run.rows.made_by(model, contexts)[0]).astype(float)
    spans = [(line, *span) for line, context in enumerate(contexts) for span in context.spans]
    places = defaultdict(list)
    for place, span in enumerate(spans):
        places[span].append(place)  # Pieces of one character share its span.
    found = {}
    for row in sparsekb_tui.Workspace(arguments.workspace, progress=False).match(arguments.run, text=arguments.text):
        found |= {(place, row["base"]): row["strength"] for place in places[row["line"], row["start"], row["end"]]}
    by_rules = sparse.csr_array((list(found.values()), tuple(zip(*found, strict=True))), activations.shape)

    numbers, own, usable = defaultdict(lambda: len(numbers)), run.rows.contexts, run.rows.usable
    seen = [tokens_of((each := own[row]).sentence, [(each.start, each.end)], numbers)[0] for row in usable]
    unseen = [token for context in contexts for token in tokens_of(context.sentence, context.spans, numbers)]
    shares = 1 / np.bincount(seen)[seen]
    means = sparse.csr_array((shares, (seen, usable)), (len(numbers), len(own))) @ run.row_codes

    fires = activations.sum(axis=0) > 0
    scores = [correlations(said, activations)[fires] for said in (by_rules, means[unseen])]
    length = np.mean([len(each["rule"]) for each in labels.bases()])
    print(f"{len(spans):,} rows, {fires.sum():,} bases that fire; rules of {length:.0f} characters")
    for name, each in zip(("rules", "token means", "difference"), (*scores, scores[0] - scores[1]), strict=True):
        print(f"{name}\t{each.mean():.3f} ± {each.std() / len(each) ** 0.5:.3f}")


if __name__ == "__main__":
    main()
