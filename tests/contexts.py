"""Invented activations: the sample words in sentences, where “bank” takes the meaning of its neighbours."""

import json
from itertools import cycle

import numpy as np

from tests.samples import DIMENSIONS, TOPICS, perform, topic_words

SENTENCES_PER_TOPIC = 40
BANK_TOPICS = ("boat", "house")


def invent():
    """Lists of tokens, a row for each token, and each row's topic, or -1 for “the”."""
    rng = np.random.default_rng(0)
    directions = np.linalg.qr(rng.normal(size=(DIMENSIONS, DIMENSIONS)))[0]
    sentences, topics = [], []
    for _ in range(SENTENCES_PER_TOPIC):
        for number, topic in enumerate(TOPICS):
            words = [*rng.choice(topic_words(topic), 3).tolist(), *["bank"] * (topic in BANK_TOPICS)]
            sentences.append(["The" if number else "the", *words])
            topics += [-1, *[number] * len(words)]
    rows = 5 * directions[topics] + rng.normal(0, 0.3, (len(topics), DIMENSIONS)) + 2
    return sentences, rows.astype(np.float32), np.array(topics)


def write_files(folder):
    sentences, rows, _ = invent()
    np.save(folder / "activations.npy", rows)
    records = ({"tokens": each, "topic": topic} for each, topic in zip(sentences, cycle(TOPICS)))
    (folder / "contexts.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))


def fill(workspace, folder):
    """Adds the occurrences `uses` and the run `senses` to a workspace that has the knowledge base `graph`."""
    write_files(folder)
    files = {"source": str(folder / "activations.npy"), "contexts": str(folder / "contexts.jsonl")}
    perform(workspace, "vectors import", name="uses", **files)
    perform(workspace, "build", vectors="uses", kb="graph", name="senses", method="kmeans", bases=9, penalty=0.3)
