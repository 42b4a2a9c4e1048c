"""Import and build at a size beyond the paper's, on noisy blends of real vectors.

    python -m benchmarks.scale WORKSPACE VECTORS KB [--words 2000000] [--dimensions 4096] [--bases 16000]

The blends are stand-ins, good for time and memory only. What is made is deleted again.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.commands import run_command
from engine.core.threads import blocks
from engine.store.items import VectorItem
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet


def write_stand_in(real: VectorSet, words: int, dimensions: int, folder: Path) -> None:
    rng, (known, width) = np.random.default_rng(0), real.matrix.shape
    widening = np.linalg.qr(rng.normal(size=(dimensions, width)))[0].T.astype(np.float32)
    matrix = np.lib.format.open_memmap(folder / "matrix.npy", "w+", np.float32, (words, dimensions))
    for block in blocks(words, 10_000):
        rows = np.arange(block.start, block.stop)
        blend = (
            real.matrix[rows % known]
            + (rows >= known)[:, None] * np.float32(0.4) * real.matrix[rng.integers(known, size=len(rows))]
        )
        matrix[block] = blend @ widening + rng.standard_normal((len(rows), dimensions), np.float32) / dimensions**0.5
    matrix.flush()
    names = [*real.words[:words], *(f"blend{number}" for number in range(known, words))]
    (folder / "words.txt").write_text("\n".join(names), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("workspace", "vectors", "kb"):
        parser.add_argument(name)
    for name, default in (("--words", 50_000), ("--dimensions", 300), ("--bases", 1_000)):
        parser.add_argument(name, type=int, default=default)
    arguments = parser.parse_args()
    real = VectorSet(Workspace(Path(arguments.workspace)).item(VectorItem, arguments.vectors).folder)
    print(f"{arguments.words:,} × {arguments.dimensions:,}, {arguments.bases:,} bases")
    with tempfile.TemporaryDirectory() as scratch:
        write_stand_in(real, arguments.words, arguments.dimensions, Path(scratch))
        for words in (
            ["vectors", "import", f"{scratch}/matrix.npy", "--words", f"{scratch}/words.txt", "--name", "scale"],
            ["build", "--vectors", "scale", "--kb", arguments.kb, "--name", "scale", "--bases", str(arguments.bases)],
            ["bases", "scale"],
            ["word", "scale", "court"],
            ["delete", "vectors", "scale", "--cascade"],
        ):
            print(f"{run_command(arguments.workspace, *words)}  {words[0]}", flush=True)


if __name__ == "__main__":
    main()
