"""Importing a gzipped dump against `gzip -dc | wc -l` and, if given its Python, conceptnet-lite.

Run from the project's root: python -m benchmarks.kb_import DUMP [--lite VENV/bin/python]
Each import is a process of its own. The first after installing also compiles kernels.
"""

import argparse
import gzip
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

QUIET = {**os.environ, "TQDM_DISABLE": "1"}
OURS = """
import sys
from pathlib import Path
from engine.store.items import KnowledgeItem
from engine.core.progress import Progress
from engine.knowledge.base import KnowledgeBase
from engine.operations.knowledge.importing import import_knowledge
from engine.operations.knowledge.settings import KnowledgeImportSettings
from engine.store.workspace import Workspace
workspace = Workspace(Path(sys.argv[1]))
import_knowledge(workspace, KnowledgeImportSettings(source=sys.argv[2], name="k"), Progress())
KnowledgeBase(workspace.item(KnowledgeItem, "k").folder).edges_of("dog", "en", 1)
"""
LITE = """
import sys
from pathlib import Path
from conceptnet_lite.db import load_dump_to_db
folder = Path(sys.argv[1])
load_dump_to_db(folder / "assertions.csv", folder / "lite.db", edge_count=int(sys.argv[2]))
"""


def peak_megabytes(who: int) -> float:
    return resource.getrusage(who).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def timed(python: str, code: str, *arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run([python, "-c", code, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL, env=QUIET)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dump", type=Path)
    parser.add_argument("--lite", help="the Python of an environment that has conceptnet-lite")
    arguments = parser.parse_args()

    started = time.perf_counter()
    lines = int(subprocess.check_output(["sh", "-c", 'gzip -dc "$0" | wc -l', arguments.dump]))
    floor = time.perf_counter() - started
    print(f"gzip -dc | wc -l: {floor:.1f} s for {lines:,} rows")

    with tempfile.TemporaryDirectory() as scratch:
        ours = timed(sys.executable, OURS, scratch, arguments.dump)
        size = sum(path.stat().st_size for path in Path(scratch).rglob("*") if path.is_file())
        print(f"kb import and a first query: {ours:.1f} s, {ours / floor:.2f}× gzip")
        print(f"peak memory {peak_megabytes(resource.RUSAGE_CHILDREN):,.0f} MB, on disk {size / 1e6:,.0f} MB")

        if arguments.lite:
            # Unpacking is not counted against the peer.
            with gzip.open(arguments.dump) as packed, Path(scratch, "assertions.csv").open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
            peer = timed(arguments.lite, LITE, scratch, lines)
            print(f"conceptnet-lite: {peer:.1f} s, so ours is {peer / ours:.1f}× as fast")


if __name__ == "__main__":
    main()
