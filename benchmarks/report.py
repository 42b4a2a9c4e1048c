"""Time a first report of five runs, beside an earlier release if one is given.

    python -m benchmarks.report KB VECTORS FOLDER [--before PATH/TO/sparsekb-tui]

Each side builds its own runs once and keeps them in FOLDER. Every timing starts from a fresh copy, with no stored
result. A small report is written first, so that compiling kernels is not counted.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

RUNS = {
    "dlsc": ["--method", "dlsc"],
    "kmeans": ["--method", "kmeans"],
    "gmpo": ["--method", "gmpo"],
    "seed1": ["--method", "dlsc", "--seed", "1"],
    "sparser": ["--method", "dlsc", "--lambda", "0.8"],
}


def run(program: list[str], workspace: Path, *words: object) -> float:
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH" or len(program) > 1}
    start = time.perf_counter()
    command = [*program, *map(str, words), "--workspace", str(workspace)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment)
    return time.perf_counter() - start


def prepare(program: list[str], workspace: Path, kb: Path, vectors: Path) -> None:
    if (workspace / "ready").exists():
        return
    shutil.rmtree(workspace, ignore_errors=True)
    run(program, workspace, "kb", "import", kb, "--name", "kb")
    run(program, workspace, "vectors", "import", vectors, "--name", "vectors")
    run(program, workspace, "vectors", "import", vectors, "--name", "few", "--limit", 3000)
    run(program, workspace, "build", "--vectors", "few", "--kb", "kb", "--name", "small", "--bases", 50)
    for name, flags in RUNS.items():
        run(program, workspace, "build", "--vectors", "vectors", "--kb", "kb", "--name", name, "--bases", 1000, *flags)
    (workspace / "ready").touch()


def first_report(program: list[str], workspace: Path) -> float:
    with TemporaryDirectory(dir=workspace.parent) as scratch:
        copy, page = shutil.copytree(workspace, Path(scratch, "workspace")), Path(scratch, "report.html")
        run(program, copy, "report", "small", page)
        first = run(program, copy, "report", *RUNS, page, "--overwrite")
        again = run(program, copy, "report", *RUNS, page, "--overwrite")
        print(f"{workspace.name:7} first {first:6.1f} s, again {again:4.1f} s, {page.stat().st_size / 1e6:.1f} MB")
    return first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("kb", "vectors", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--before", help="the command of an earlier release")
    arguments = parser.parse_args()
    sides = {"now": [sys.executable, "-m", "sparsekb_tui"]} | (
        {"before": [arguments.before]} if arguments.before else {}
    )
    seconds = {}
    for name, program in sides.items():
        prepare(program, arguments.folder / name, arguments.kb, arguments.vectors)
        seconds[name] = first_report(program, arguments.folder / name)
    if arguments.before:
        print(f"{seconds['before'] / seconds['now']:.1f}× as fast")


if __name__ == "__main__":
    main()
