"""Makes `format-1.tar.xz`. Run it with the Python of an installation of commit 70e4084, from that commit's folder.

The archive holds a workspace, the files that it was made from, and what the release answered to some queries.
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse

sys.path.insert(0, "")
from tests.samples import DIMENSIONS, TOPICS, topic_words, write_files

# Spellings that later releases map to terms in another way.
SPELLINGS = ["Straße", "λόγος", "İstanbul", "l'eau", "u.s.", "e-mail", "Apple", "apple", "the_end"]
NOTE = "First line\r\nsecond line, with zebras"

STEPS = [
    "vectors import vectors.txt --name words",
    "vectors train corpus.txt --name trained --size 8 --min-count 1",
    "kb import graph.tsv --name graph",
    "build --vectors words --kb graph --name dlsc --bases 8 --lambda 0.5",
    "build --vectors words --kb graph --name kmeans --bases 8 --method kmeans --centre",
    "build --vectors words --kb graph --name gmpo --bases 8 --method gmpo --labeller nppmi --whiten",
    "build --vectors words --kb graph --name loaded --dictionary atoms.npy --lambda 0.5",
    "study --vectors words --kb graph --name trial --methods dlsc --bases 8",
    "codes import codes.npz --words words.txt --kb graph --name imported",
    "enrich --vectors words --kb graph --name rich",
    "enrich --vectors words --kb graph --name published --method published --pairs ratings.csv",
    "coherence dlsc",
    "coherence kmeans --group-size 5 --seed 3",
    "evaluate dlsc kmeans gmpo imported --table all --qvec oracle.txt --semcat categories",
    "note dlsc 1 --star",
    "note dlsc 2 --label wrestling",
    "note kmeans 0 --star --label [b]mine",
]
QUERIES = [
    "list",
    *(f"bases {run}" for run in ("dlsc", "kmeans", "gmpo", "loaded", "trial-dlsc", "imported")),
    "base dlsc 2",
    "word dlsc boat3",
    "concept dlsc boat",
    "coherence dlsc",
    "coherence kmeans --group-size 5 --seed 3",
    "evaluate dlsc kmeans gmpo imported",
    "evaluate dlsc kmeans --table coherence",
    "similarity rich ratings.csv",
    "neighbours rich boat3",
    *(f"path {word} dance --kb graph" for word in SPELLINGS),
    "jobs",
]


def write_inputs(folder):
    write_files(folder)
    rng = np.random.default_rng(1)
    with (folder / "vectors.txt").open("a", encoding="utf-8") as file:
        file.writelines(f"{word} {' '.join(f'{x:.4f}' for x in rng.normal(size=DIMENSIONS))}\n" for word in SPELLINGS)
    with (folder / "graph.tsv").open("a", encoding="utf-8") as file:
        file.writelines(f"RelatedTo\t{word}\tdance\t1\n" for word in SPELLINGS)
    words = {topic: topic_words(topic)[-30:] for topic in TOPICS}
    flat = [word for topic in TOPICS for word in words[topic]]
    texts = {
        "words.txt": "\n".join(flat),
        "corpus.txt": "".join(" ".join(rng.choice(words[topic], 8)) + "\n" for topic in TOPICS * 5),
        "ratings.csv": "word1,word2,score\n" + "".join(f"boat1,{word},{len(word)}\n" for word in flat[::9]),
        "oracle.txt": "".join(f'{word}\t{{"{topic}": 1.0}}\n' for topic in TOPICS for word in words[topic]),
        **{f"categories/{topic}-30.txt": "\n".join(words[topic]) for topic in TOPICS},
    }
    (folder / "categories").mkdir()
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    codes = np.repeat(np.eye(len(TOPICS)), 30, axis=0) * rng.uniform(1, 2, (len(flat), 1))
    sparse.save_npz(folder / "codes.npz", sparse.csr_matrix(codes))
    np.save(folder / "atoms.npy", rng.normal(size=(8, DIMENSIONS)).astype(np.float32))


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def run(*words, check=True):
            command = [sys.executable, "-m", "sparsekb_tui", *words, "--workspace", "workspace", "--json"]
            return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=check).stdout

        write_inputs(folder)
        for step in STEPS:
            run(*step.split())
        run("note", "dlsc", "2", "--note", NOTE)
        run("kb", "import", "missing.tsv", "--name", "failed", check=False)
        answers = {query: json.loads(run(*query.split())) for query in QUERIES}
        (folder / "answers.json").write_text(json.dumps(answers), encoding="utf-8")
        (folder / "workspace" / "spare-space").unlink()  # Random bytes, which would not compress.
        with tarfile.open(Path(__file__).with_name("format-1.tar.xz"), "w:xz") as archive:
            archive.add(folder, ".")


if __name__ == "__main__":
    main()
