"""Time `scene` on more and more sentences, beside an earlier release if one is given.

    python -m benchmarks.scene [--before PATH/TO/sparsekb-tui]

Each side enriches 2,000 made-up words. The sentences use 100 of them, and some words that have no vector.
"""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.report import run

WORDS, USED = 2000, 100


def write_inputs(folder, random):
    rows = random.normal(size=(WORDS, 300)).round(3)
    (folder / "vectors.txt").write_text("".join(f"w{n} {' '.join(map(str, row))}\n" for n, row in enumerate(rows)))
    ends = random.integers(WORDS, size=(20_000, 2))
    (folder / "edges.tsv").write_text("".join(f"RelatedTo\tw{a}\tw{b}\n" for a, b in ends))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--before", help="the command of an earlier release")
    parser.add_argument("--sentences", type=int, nargs="+", default=[1, 1000, 3000])
    arguments, random = parser.parse_args(), np.random.default_rng(0)
    sides = {"now": [sys.executable, "-m", "sparsekb_tui"], "before": [arguments.before]}
    drawn = random.integers(USED, size=(max(arguments.sentences), 5))
    sentences = [" ".join(f"w{n}" for n in words) + f" x{number}." for number, words in enumerate(drawn)]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder, random)
        for name, program in list(sides.items())[: 1 + bool(arguments.before)]:
            workspace = folder / name
            run(program, workspace, "kb", "import", folder / "edges.tsv", "--name", "kb")
            run(program, workspace, "vectors", "import", folder / "vectors.txt", "--name", "plain")
            run(program, workspace, "enrich", "--vectors", "plain", "--kb", "kb", "--name", "rich")
            for count in arguments.sentences:
                cpu = os.times().children_user
                seconds = run(program, workspace, "scene", "rich", "--sentences", " ".join(sentences[:count]))
                cpu = os.times().children_user - cpu
                print(f"{name:7} {count:5} sentences: {seconds:6.2f} s, {cpu:6.2f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
