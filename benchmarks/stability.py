"""Time the stability table of many runs, against matching each pair by itself with SciPy, as 0.1.0 did.

    python -m benchmarks.stability WORKSPACE RUN RUN… [--runs 40]

The given runs are cloned in turn, in a copy of the workspace, until there are enough. Pairs of clones match
trivially, so give several runs. SciPy's side is timed on a few pairs and scaled up. Times are CPU seconds.
"""

import argparse
import shutil
import tempfile
import time
from itertools import combinations, cycle, islice
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from engine.core.arrays import Sparse
from engine.core.progress import Progress
from engine.operations.evaluate.comparison import evaluate
from engine.operations.evaluate.settings import EvaluateSettings
from engine.operations.runs.settings import BuildSettings
from engine.store.items import RunItem
from engine.store.labels import StoredLabels
from engine.store.run import Run
from engine.store.workspace import Workspace

PLAIN_PAIRS = 10


def unit_bases(codes: Sparse) -> Sparse:
    """Bases × words, with rows of length 1, so that their products are cosines."""
    lengths = np.sqrt(np.bincount(codes.indices, codes.data.astype(np.float64) ** 2, codes.shape[1]))
    scaled = (codes.data / lengths[codes.indices]).astype(np.float32)
    return sparse.csr_array((scaled, codes.indices, codes.indptr), shape=codes.shape).T.tocsr()


def clone(workspace: Workspace, item: RunItem, number: int) -> RunItem:
    settings = BuildSettings.from_values({**item.settings, "seed": number})
    inputs = {
        role: each for role, wanted in item.inputs.items() for each in workspace.everything() if each.id == wanted
    }
    with workspace.create(RunItem, f"clone-{number}", "build", settings, inputs) as draft:
        for path in item.folder.iterdir():
            (draft.folder / path.name).symlink_to(path)
        for name, value in item.facts.record().items():
            setattr(draft.facts, name, value)
    columns = [
        row[1] for row in workspace.connection.execute("pragma table_info(bases)") if row[1] not in ("id", "run")
    ]
    listed = ", ".join(columns)
    query = f"insert into bases (run, {listed}) select ?, {listed} from bases where run = ?"
    workspace.connection.execute(query, (draft.id, item.id))
    return draft


def plain_mean(workspace: Workspace, *items: RunItem) -> float:
    first, second = (Run(workspace, item) for item in items)
    places = dict(zip(second.vocabulary.terms, second.vocabulary.rows.tolist(), strict=True))
    terms = zip(first.vocabulary.terms, first.vocabulary.rows, strict=True)
    ours, theirs = map(list, zip(*((row, places[term]) for term, row in terms if term in places), strict=True))
    cosines = (unit_bases(first.codes[ours]) @ unit_bases(second.codes[theirs]).T.tocsr()).toarray()
    for item in items:
        StoredLabels(workspace, item).bases()
    return float(cosines[linear_sum_assignment(cosines, maximize=True)].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("originals", nargs="+")
    parser.add_argument("--runs", type=int, default=40)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(shutil.copytree(arguments.workspace, Path(folder) / "copy"))
        originals = islice(cycle(workspace.item(RunItem, name) for name in arguments.originals), arguments.runs)
        items = [clone(workspace, item, number) for number, item in enumerate(originals)]

        started = time.process_time()
        settings = EvaluateSettings(runs=tuple(item.name for item in items), table="stability")
        rows = evaluate(workspace, settings, Progress())[0].rows
        ours, started = time.process_time() - started, time.process_time()
        plain = [plain_mean(workspace, *pair) for pair in islice(combinations(items, 2), PLAIN_PAIRS)]
        theirs = (time.process_time() - started) / len(plain) * len(rows)
    gap = fmean(abs(row["mean"] - mean) for row, mean in zip(rows, plain, strict=False))
    print(f"{len(rows)} pairs: {ours:.1f} s against {theirs:.1f} s, {theirs / ours:.1f}×; means differ by {gap:.0e}")


if __name__ == "__main__":
    main()
