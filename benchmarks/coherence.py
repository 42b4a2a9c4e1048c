"""Spreading activation against the paper's design: plain algorithms 3 and 4 that ask indexed SQLite for neighbours.

Run from the project's root: python -m benchmarks.coherence WORKSPACE KB GROUPS
"""

import argparse
import random
import resource
import sqlite3
import time
from itertools import combinations
from pathlib import Path
from statistics import fmean, median, quantiles

from benchmarks.kb_import import peak_megabytes
from db.knowledge import DATABASE_FILE
from engine.core.progress import Progress
from engine.core.threads import thread_count
from engine.operations.paths.coherence import measure_bases
from engine.operations.paths.query import open_graph, query_path
from engine.operations.paths.settings import PathSettings
from engine.operations.paths.summary import summarise
from engine.paths.sampling import read_groups
from engine.paths.search import warm_up
from engine.paths.settings import SpreadSettings
from engine.store.workspace import Workspace
from tests.paths.plain import plain_path

NEIGHBOURS = "SELECT end FROM edges WHERE start = ?1 UNION SELECT start FROM edges WHERE end = ?1"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("kb")
    parser.add_argument("groups")
    parser.add_argument("--sample", type=int, default=300, help="pairs for the plain version and single queries")
    arguments = parser.parse_args()
    warm_up()

    workspace, started = Workspace(arguments.workspace), time.perf_counter()
    graph = open_graph(workspace, arguments.kb)
    graph.limited_by(SpreadSettings())
    print(f"opening and mapping the graph: {1000 * (time.perf_counter() - started):.1f} ms")

    bases = read_groups(arguments.groups, Progress())
    pairs = [pair for base in bases for words in (base.top, base.bottom) for pair in combinations(words, 2)]
    started, cpu_started = time.perf_counter(), time.process_time()
    rows = list(measure_bases(graph, bases, SpreadSettings(), Progress()))
    seconds, per_pair = time.perf_counter() - started, (time.process_time() - cpu_started) / len(pairs)
    print(f"{len(rows):,} bases, {len(pairs):,} pairs: {seconds:.1f} s on {thread_count()} threads")
    print(f"peak memory, with mapped pages: {peak_megabytes(resource.RUSAGE_SELF):,.0f} MB")
    print(", ".join(f"{row['outcome']} {row['apl']}" for row in summarise(rows).rows))

    # The peer gets integer ids, covering indexes and a mapped file.
    database = sqlite3.connect(f"{(graph.knowledge.folder / DATABASE_FILE).as_uri()}?mode=ro", uri=True)
    database.execute("PRAGMA mmap_size = 2000000000")

    def neighbours(term: int) -> list[int]:
        return [other for (other,) in database.execute(NEIGHBOURS, (term,))]

    ours, plain, same = [], [], 0
    for first, second in random.Random(0).sample(pairs, min(arguments.sample, len(pairs))):
        terms = graph.knowledge.find_words([first, second], "en").tolist()
        if -1 in terms or terms[0] == terms[1]:
            continue
        settings, started = PathSettings(first=first, second=second, kb=arguments.kb), time.perf_counter()
        (row,) = query_path(graph, settings)[0].rows
        ours.append(time.perf_counter() - started)
        cpu_started = time.process_time()
        path, _, raised, _ = plain_path(neighbours, *terms, settings)
        plain.append(time.process_time() - cpu_started)
        same += (len(path), raised) == (len(row["path"]), row["raised"])
    slow = quantiles(ours, n=20)[-1]
    print(f"single query: median {1000 * median(ours):.1f} ms, 95th percentile {1000 * slow:.1f} ms")
    print(f"same length and nodes raised as the plain version: {same} of {len(plain)}")
    print(f"CPU time a pair: ours {1000 * per_pair:.3f} ms, plain {1000 * fmean(plain):.1f} ms")
    print(f"speed-up, core for core: {fmean(plain) / per_pair:.0f}×")


if __name__ == "__main__":
    main()
