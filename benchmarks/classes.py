"""From a table of texts to its classes' bases: the time, the scores, and how often a shuffled column finds anything.

python -m benchmarks.classes TABLE COLUMN [--rows 600] [--shuffles 200] [--unseen] [--workspace DIR] [-- BUILD FLAGS]

TABLE is a CSV or TSV file with a column “text”, or WordNet's `dict` folder, whose definitions have the column “file”.
"""

import argparse
import csv
import gzip
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from engine.core.progress import Progress
from engine.evaluation.column_bases import PARTS, text_keys
from engine.operations.analyse.by_column import contrast_by_column
from engine.operations.analyse.settings import ContrastSettings
from engine.operations.explore.cached_run import open_run
from engine.store.items import RunItem
from engine.store.workspace import Workspace

MODEL = "hf:sentence-transformers/all-MiniLM-L6-v2"


def read_rows(path, column):
    if path.is_dir():
        lines = (line for file in sorted(path.glob("data.*")) for line in file.open() if not line.startswith(" "))
        return [(line.partition("| ")[2].partition('; "')[0].strip(), f"file {line.split()[1]}") for line in lines]
    dialect = {"delimiter": "\t", "quoting": csv.QUOTE_NONE} if ".tsv" in path.name else {}
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return [(row["text"], row[column]) for row in csv.DictReader(file, **dialect)]


def write_rows(path, column, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", column), *rows])
    return path


def command(folder, *words):
    """Its output, after printing its time."""
    start = time.perf_counter()
    line = [sys.executable, "-m", "sparsekb_tui", *map(str, words), "--workspace", str(folder)]
    done = subprocess.run(line, capture_output=True, text=True, cwd=folder.parent)
    print(f"{time.perf_counter() - start:6.1f} s  {words[0]}", flush=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done


def shuffled(run, column, count):
    """In how many shuffles any base of any class is called significant."""
    cells, rng, hits = np.array(run.columns.named(column).cells), np.random.default_rng(0), []
    for _ in range(count):
        # A fresh column, since it keeps what it has worked out.
        place = run.columns.all.index(old := run.columns.named(column))
        run.columns.all[place] = type(old)(old.name, old.values, rng.permutation(cells))
        table = contrast_by_column(run, ContrastSettings(run=run.item.name, by=column), Progress())[0]
        hits.append(any(row["significant"] for row in table.rows))
    return sum(hits)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("column")
    parser.add_argument("flags", nargs="*", help="For the build.")
    parser.add_argument("--rows", type=int, help="Draw so many at random.")
    parser.add_argument("--shuffles", type=int, default=0)
    parser.add_argument("--unseen", action="store_true", help="Keep the reported texts from the dictionary too.")
    parser.add_argument("--workspace", type=Path, help="Keep the work here.")
    arguments = parser.parse_intermixed_args()
    rows, column = read_rows(arguments.table, arguments.column), arguments.column
    rows = random.Random(0).sample(rows, arguments.rows) if arguments.rows else rows
    with tempfile.TemporaryDirectory() as scratch:
        folder, extract = arguments.workspace or Path(scratch) / "workspace", ["--model", MODEL, "--unit", "sentence"]
        command(folder, "kb", "import", "starter", "--name", "starter")
        flags = ["--kb", "starter", *arguments.flags]
        if arguments.unseen:
            keys = text_keys((text for text, _ in rows), 0)
            part = write_rows(Path(scratch) / "part.csv", column, [rows[at] for at in np.flatnonzero(keys % PARTS)])
            command(folder, "vectors", "extract", part, *extract, "--name", "part")
            command(folder, "build", "--vectors", "part", "--name", "part", *flags)
            atoms = Workspace(folder).item(RunItem, "part").folder / "dictionary.npy"
            flags = ["--kb", "starter", "--dictionary", atoms, "--nonzeros", 5]
        table, start = write_rows(Path(scratch) / "texts.csv", column, rows), time.perf_counter()
        command(folder, "vectors", "extract", table, *extract, "--name", "texts")
        built = command(folder, "build", "--vectors", "texts", "--name", "texts", *flags)
        found = command(folder, "contrast", "texts", "--by", column, "--table", "explained")
        print(f"{time.perf_counter() - start:6.1f} s  from {len(rows):,} texts to their classes")
        print(built.stderr, found.stderr, found.stdout, sep="")
        if arguments.shuffles:
            run = open_run(workspace := Workspace(folder), workspace.item(RunItem, "texts"))
            print(f"{shuffled(run, column, arguments.shuffles)} of {arguments.shuffles} shuffles found anything")


if __name__ == "__main__":
    main()
