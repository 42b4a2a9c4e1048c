"""A small invented world: words in topics, their vectors, and a graph that names the topics."""

import json
import subprocess
import sys
import time

import numpy as np

from engine.core.progress import Progress
from engine.operations.registry import OPERATIONS

TOPICS = ("animal", "boat", "colour", "dance", "engine", "fruit", "game", "house")
WORDS_PER_TOPIC = 30
DIMENSIONS = 24
# Each must stay text wherever it is shown or written. They are the strongest words of the first topic.
AWKWARD_WORDS = ("[/b]", "=1+1", "<script>", "a_b%", "\x1b[31mred", "漢字", "שלום")


def topic_words(topic):
    words = [f"{topic}{number}" for number in range(WORDS_PER_TOPIC)]
    return [*AWKWARD_WORDS, *words] if topic == TOPICS[0] else words


def write_files(folder):
    rng = np.random.default_rng(0)
    directions = np.linalg.qr(rng.normal(size=(DIMENSIONS, DIMENSIONS)))[0]
    vectors, edges = [], []
    for index, topic in enumerate(TOPICS):
        words = topic_words(topic)
        for rank, word in enumerate([*words, topic]):
            vector = (6 - rank / 10) * directions[index] + rng.normal(0, 0.3, DIMENSIONS)
            vectors.append(" ".join([word, *(f"{value:.5f}" for value in vector)]))
        edges += [f"IsA\t{word}\t{topic}\t2" for word in words if word != "[/b]"]
        edges += [f"Synonym\t{words[-1]}\t{words[-2]}\t1", f"RelatedTo\t{topic}\t{TOPICS[index - 1]}\t1"]
    edges.append("Antonym\tboat1\tboat2\t1")
    (folder / "vectors.txt").write_text("\n".join(vectors) + "\n", encoding="utf-8")
    (folder / "graph.tsv").write_text("\n".join(edges) + "\n", encoding="utf-8")


def perform(workspace, command, **values):
    """Run an operation in this process."""
    operation = OPERATIONS[command]
    return operation.run(workspace, operation.settings.from_values(values), Progress())


def fill(workspace, folder):
    perform(workspace, "vectors import", source=str(folder / "vectors.txt"), name="words")
    perform(workspace, "kb import", source=str(folder / "graph.tsv"), name="graph")
    for name, method in (("clusters", "kmeans"), ("greedy", "gmpo")):
        perform(workspace, "build", vectors="words", kb="graph", name=name, method=method, bases=8, penalty=0.5)


def command_line(workspace, *arguments):
    return [sys.executable, "-m", "sparsekb_tui", *map(str, arguments), "--workspace", str(workspace.folder)]


def run_command(workspace, *arguments, **options):
    return subprocess.run(command_line(workspace, *arguments), capture_output=True, text=True, **options)


def json_of(workspace, *arguments):
    result = run_command(workspace, *arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def wait_until(condition, patience=90):
    """Wait for another process. The patience only ends a test that would hang."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value
