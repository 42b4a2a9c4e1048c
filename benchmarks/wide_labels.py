"""Label and store the features of a wide autoencoder on many occurrences.

    python -m benchmarks.wide_labels WORKSPACE VECTORS KB [--features 32768] [--rows 1000000] [--dimensions 768]

The run is a stand-in, good for time and memory only. Its rows are those of `benchmarks.occurrences`, each feature
reads one word's direction, and an occurrence gets its word's code, since encoding is not what is timed. Random
directions are encoded on the occurrences themselves. What is made is deleted again.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.occurrences import measured, write_stand_in
from engine.coding.autoencoders.autoencoder import Autoencoder
from engine.coding.transform import Transform
from engine.core.arrays import unit_rows
from engine.core.progress import Progress
from engine.core.threads import blocks
from engine.labels.settings import LabelSettings
from engine.operations.labels.labelling import label_run
from engine.operations.labels.shown_words import choose_words
from engine.operations.registry import OPERATIONS
from engine.operations.runs.building import store_codes
from engine.store.items import KnowledgeItem, RunItem, VectorItem
from engine.store.labels import StoredLabels
from engine.store.run import Run, rows_of
from engine.store.run_writing import save_coder
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet

NAME, ACTIVE = "stand-in", 64


def label(workspace: Workspace, knowledge: KnowledgeItem, features: int) -> None:
    source, settings, progress = workspace.item(VectorItem, NAME), LabelSettings(), Progress()
    with workspace.create(RunItem, NAME, "build", settings, {"vectors": source, "kb": knowledge}) as draft:
        draft.facts.rows, draft.facts.unit = source.facts.rows, source.facts.unit
        rows = rows_of(source)
        words = rows.word_vectors
        mean, zeros = words.mean(axis=0), np.zeros(features, np.float32)
        atoms = unit_rows(words[np.random.default_rng(0).integers(len(words), size=features)] - mean)
        save_coder(draft, coder := Autoencoder(atoms, Transform(mean), atoms, zeros, zeros, ACTIVE))
        codes, word_of = coder.encode(words), np.zeros(len(rows.matrix), np.int64)
        places, bounds = rows.of_words(np.arange(len(words)))
        word_of[places] = np.repeat(np.arange(len(words)), np.diff(bounds))
        with measured("storing, choosing examples and pooling"):
            store_codes(draft, rows, (codes[word_of[block]] for block in blocks(len(word_of), 16_384)), progress)
        with measured(f"labelling {features:,} features"):
            choose_words(draft, rows, knowledge, settings, 0, progress)
            labelling = label_run(Run(workspace, draft), settings, progress)
        with measured("storing the labels"):
            StoredLabels(workspace, draft).replace(labelling)
        print(StoredLabels(workspace, draft).counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("workspace", "vectors", "kb"):
        parser.add_argument(name)
    for name, default in (("--features", 32_768), ("--rows", 1_000_000), ("--dimensions", 768)):
        parser.add_argument(name, type=int, default=default)
    arguments = parser.parse_args()
    workspace = Workspace(Path(arguments.workspace))
    real = VectorSet(workspace.item(VectorItem, arguments.vectors).folder)

    def perform(command: str, **values: Any) -> None:
        OPERATIONS[command].run(workspace, OPERATIONS[command].settings.from_values(values), Progress())

    with tempfile.TemporaryDirectory(dir=workspace.folder) as scratch:
        write_stand_in(real, arguments.rows, arguments.dimensions, Path(scratch))
        perform("vectors import", source=f"{scratch}/rows.npy", contexts=f"{scratch}/text.txt", name=NAME)
    try:
        label(workspace, workspace.item(KnowledgeItem, arguments.kb), arguments.features)
    finally:
        perform("delete", kind="vectors", name=NAME, cascade=True)


if __name__ == "__main__":
    main()
