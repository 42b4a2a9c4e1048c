"""`kb import` of a gzipped dump against `gzip -dc` and, if given its Python, conceptnet-lite.

    python -m benchmarks.kb_import DUMP [--lite VENV/bin/python]

The first import after installing also compiles kernels.
"""

import argparse
import gzip
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.commands import measured, run_command

QUIET = {**os.environ, "TQDM_DISABLE": "1"}
LITE = """
import sys
from pathlib import Path
from conceptnet_lite.db import load_dump_to_db
folder = Path(sys.argv[1])
load_dump_to_db(folder / "assertions.csv", folder / "lite.db", edge_count=int(sys.argv[2]))
"""


def peak_megabytes(who: int) -> float:
    return resource.getrusage(who).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dump", type=Path)
    parser.add_argument("--lite", help="the Python of an environment that has conceptnet-lite")
    arguments = parser.parse_args()

    with measured() as floor:
        subprocess.run(["gzip", "-dc", arguments.dump], check=True, stdout=subprocess.DEVNULL)
    print(f"{floor}  gzip -dc")

    with tempfile.TemporaryDirectory() as scratch:
        ours = run_command(scratch, "kb", "import", arguments.dump, "--name", "timed")
        size = sum(path.stat().st_size for path in Path(scratch).rglob("*") if path.is_file())
        print(f"{ours}  kb import: {ours.seconds / floor.seconds:.2f}× gzip's time, and {size / 1e6:,.0f} MB on disk")

        if arguments.lite:
            # Unpacking is not counted against the peer.
            with gzip.open(arguments.dump) as packed, Path(scratch, "assertions.csv").open("wb") as unpacked:
                lines = sum(bool(unpacked.write(line)) for line in packed)
            command = [arguments.lite, "-c", LITE, scratch, str(lines)]
            with measured() as peer:
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=QUIET)
            print(f"{peer}  conceptnet-lite: ours is {peer.seconds / ours.seconds:.1f}× as fast")


if __name__ == "__main__":
    main()
