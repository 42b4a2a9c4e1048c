"""Build a wide dictionary with this version and with another installed one, and compare time and objective.

    python -m benchmarks.wide WORKSPACE VECTORS [OTHER/bin/sparsekb-tui] [--words 400000] [--bases 16000]

The words are a stand-in: the workspace's vectors, then noisy blends of them. Time is the CPU seconds of `build`, on one
thread. The objective is taken on random words of the whole set, at the λ that the last build chose.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.peers import best_objective
from benchmarks.scale import write_stand_in
from engine.coding.coder import SAMPLE_ROWS
from engine.core.arrays import Floats, drawn
from engine.store.items import VectorItem
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet


def build(program: list[str], data: Path, bases: int, vocabulary: int) -> tuple[float, float, Floats]:
    """The CPU seconds, λ and dictionary."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH" or "-m" in program}
    with tempfile.TemporaryDirectory() as scratch:

        def run(*words: object) -> tuple[float, str]:
            command = [*program, *map(str, words), "--workspace", f"{scratch}/workspace", "--threads", "1", "--json"]
            process, seconds = psutil.Popen(command, env=environment, stdout=subprocess.PIPE, text=True), {}
            # The job is a process of its own, which nobody waits for.
            while process.poll() is None:
                with suppress(psutil.Error):
                    seconds |= {each.pid: sum(each.cpu_times()[:2]) for each in (process, *process.children())}
                time.sleep(0.5)
            if process.returncode:
                raise SystemExit(f"{command} failed.")
            return sum(seconds.values()), process.stdout.read()

        run("kb", "import", "starter", "--name", "graph")
        run("vectors", "import", data / "matrix.npy", "--words", data / "words.txt", "--name", "words")
        inputs = ("--vectors", "words", "--kb", "graph", "--vocabulary", vocabulary)
        seconds, output = run("build", *inputs, "--name", "wide", "--bases", bases)
        run("export", "wide", f"{scratch}/out")
        return seconds, json.loads(output)[0]["lambda"], np.load(f"{scratch}/out/dictionary.npy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace")
    parser.add_argument("vectors")
    parser.add_argument("other", nargs="?")
    for name, default in (("--words", 400_000), ("--bases", 16_000), ("--vocabulary", 50_000)):
        parser.add_argument(name, type=int, default=default)
    arguments = parser.parse_args()
    real = VectorSet(Workspace(Path(arguments.workspace)).item(VectorItem, arguments.vectors).folder)
    programs = {"This version": [sys.executable, "-m", "sparsekb_tui"], "The other": [arguments.other]}
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch)
        write_stand_in(real, arguments.words, real.matrix.shape[1], data)
        sample = np.load(data / "matrix.npy", mmap_mode="r")[drawn(np.arange(arguments.words), SAMPLE_ROWS, seed=1)]
        results = {
            name: build(program, data, arguments.bases, arguments.vocabulary)
            for name, program in programs.items()
            if program[0]
        }
    penalty = [*results.values()][-1][1]
    for name, (seconds, own, dictionary) in results.items():
        print(f"{name}: {seconds:.0f} s, λ = {own:g}, objective {best_objective(sample, dictionary, penalty):.4f}")


if __name__ == "__main__":
    main()
