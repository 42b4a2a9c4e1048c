"""Import and build on millions of occurrences, watching memory, and time the look-ups that the app makes.

    python -m benchmarks.occurrences WORKSPACE VECTORS KB [--rows 5000000] [--dimensions 768] [--bases 1000]

The rows are a stand-in, good for time and memory only: words of VECTORS drawn by Zipf's law, each blended with its
neighbour in a sentence of 20. Memory leaves out mapped files. What is made is deleted again.
"""

import argparse
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from engine.core.progress import Progress
from engine.core.threads import blocks
from engine.files.array_files import growing_array
from engine.operations.explore.sentences import base_sentences
from engine.operations.registry import OPERATIONS
from engine.store.items import RunItem, VectorItem
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet

SENTENCE_WORDS = 20


def write_stand_in(real: VectorSet, rows: int, dimensions: int, folder: Path) -> None:
    rng = np.random.default_rng(0)
    known = np.flatnonzero([word.isalpha() for word in real.words])
    widening = rng.standard_normal((real.matrix.shape[1], dimensions), np.float32) / dimensions**0.5
    table, chances = real.matrix[known] @ widening, 1 / np.arange(10, 10 + len(known))
    with growing_array(folder / "rows.npy", np.float16, dimensions) as append, (folder / "text.txt").open("w") as text:
        for block in blocks(rows, 500 * SENTENCE_WORDS):
            drawn = rng.choice(len(known), block.stop - block.start, p=chances / chances.sum())
            append(table[drawn] + np.float32(0.5) * table[np.roll(drawn, 1)])
            words = [real.words[word] for word in known[drawn].tolist()]
            text.writelines(" ".join(words[line]) + "\n" for line in blocks(len(words), SENTENCE_WORDS))


@contextmanager
def measured(name: str) -> Iterator[None]:
    peak, is_over, process = 0, threading.Event(), psutil.Process()

    def watch() -> None:
        nonlocal peak
        while not is_over.wait(0.02):
            memory = process.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))

    threading.Thread(target=watch, daemon=True).start()
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    is_over.set()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{name}: {wall:.1f} s, {cpu:.1f} CPU s, {peak / 1e6:,.0f} MB beyond mapped files", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("workspace", "vectors", "kb"):
        parser.add_argument(name)
    for name, default in (("--rows", 5_000_000), ("--dimensions", 768), ("--bases", None)):
        parser.add_argument(name, type=int, default=default)
    arguments = parser.parse_args()
    workspace, name = Workspace(Path(arguments.workspace)), "stand-in"
    real = VectorSet(workspace.item(VectorItem, arguments.vectors).folder)

    def perform(command: str, **values: Any) -> None:
        OPERATIONS[command].run(workspace, OPERATIONS[command].settings.from_values(values), Progress())

    with tempfile.TemporaryDirectory(dir=workspace.folder) as scratch:
        write_stand_in(real, arguments.rows, arguments.dimensions, Path(scratch))
        with measured(f"import of {arguments.rows:,} × {arguments.dimensions:,}"):
            perform("vectors import", source=f"{scratch}/rows.npy", contexts=f"{scratch}/text.txt", name=name)
    try:
        with measured("build"):
            perform("build", vectors=name, kb=arguments.kb, name=name, bases=arguments.bases)
        run = workspace.item(RunItem, name)
        words = VectorSet(workspace.item(VectorItem, name).folder).words
        look_ups = {
            "a base's sentences": lambda number: base_sentences(workspace, run, number),
            "base": lambda number: perform("base", run=name, base=number, against=name),
            "word": lambda number: perform("word", run=name, word=words[number**2]),
        }
        for title, look_up in look_ups.items():
            times = []
            for number in range(20):
                started = time.process_time()
                look_up(number)
                times.append(1_000 * (time.process_time() - started))
            print(f"{title}: {times[0]:.0f} CPU ms at first, then a median of {statistics.median(times[1:]):.0f}")
    finally:
        perform("delete", kind="vectors", name=name, cascade=True)


if __name__ == "__main__":
    main()
