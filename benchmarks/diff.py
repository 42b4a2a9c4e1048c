"""Does `diff` find topics that were removed or planted, and nothing else?

    python -m benchmarks.diff WORKSPACE RUN

RUN is on English word vectors. They are changed in five ways in a copy of the workspace, and a run with another seed is
built on them.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np

import sparsekb_tui
from engine.core.arrays import unit_rows
from engine.store.items import RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace


def changed_vectors(run: Run) -> tuple[list[str], np.ndarray, dict[int, str], np.ndarray]:
    """The words, their vectors, what was done to which base, and the words of the planted topic."""
    random, matrix, changes = np.random.default_rng(0), np.array(run.rows.matrix), {}

    def topic(word: str, change: str) -> tuple[np.ndarray, np.ndarray]:
        base = int(run.codes[[run.words.index(word)]].toarray().argmax())
        changes[base] = f"{word}: {change}"
        return run.codes[:, [base]].toarray()[:, 0], run.dictionary[base]

    coefficients, _ = topic("sparrow", "100 top words given random words' vectors")
    matrix[np.argsort(-coefficients)[:100]] = run.rows.matrix[random.choice(len(matrix), 100)]
    _, atom = topic("cricket", "atom projected out")
    matrix -= np.outer(matrix @ atom, atom)
    matrix -= np.outer(*topic("violin", "base removed"))
    coefficients, _ = topic("sushi", "150 top words deleted")
    kept = np.sort(np.argsort(-coefficients)[150:])
    planted = random.choice(kept[:20_000], 100, replace=False)
    matrix[planted] += (
        0.7 * np.median(np.linalg.norm(run.rows.matrix, axis=1)) * unit_rows(random.normal(size=matrix.shape[1]))
    )
    words = np.array(run.words)
    return words[kept].tolist(), matrix[kept], changes, words[planted]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store = Workspace(shutil.copytree(arguments.workspace, Path(folder) / "copy"))
        run, workspace = Run(store, store.item(RunItem, arguments.run)), sparsekb_tui.Workspace(store.folder)
        words, matrix, changes, planted = changed_vectors(run)
        workspace.vectors_import(matrix, words=words, name="altered")
        workspace.build(
            vectors="altered", kb=run.item.settings["kb"], name="altered", seed=run.item.settings["seed"] + 1
        )
        started = time.perf_counter()
        rows = workspace.diff(arguments.run, "altered").rows
    print(f"{len(rows)} bases in {time.perf_counter() - started:.1f} s")
    for row in rows:
        if row["run"] == arguments.run:
            change = changes.get(row["base"])
        else:
            change = "planted" if np.isin(row["words"], planted).all() else None
        if change or row["verdict"] == "only":
            print(row["run"], row["verdict"], row["kept"], change or "not changed directly", *row["words"])


if __name__ == "__main__":
    main()
