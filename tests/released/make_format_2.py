"""Makes `format-2.tar.xz`. Run it with the Python of an installation of commit 546a2c0, from that commit's folder.

The archive holds a workspace with every kind of run, the files and models that it was made from, and what the release
answered to some queries.
"""

import json
import shlex
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy import sparse

sys.path.insert(0, "")
from tests import contexts
from tests.coding.data import save_autoencoder
from tests.released.make_format_1 import NOTE, write_inputs
from tests.samples import DIMENSIONS, TOPICS

ON_WORDS = {
    "dlsc": "--bases 8 --lambda 0.5",
    "kmeans": "--bases 8 --method kmeans --centre",
    "gmpo": "--bases 8 --method gmpo --labeller nppmi --whiten",
    "ksvd": "--bases 8 --method ksvd",
    "pursuit": "--bases 12 --method pursuit --nonzeros 2",
    "loaded": "--dictionary atoms.npy --lambda 0.5",
    "moved": "--bases 8 --method kmeans",
    "features": "--autoencoder word-autoencoder",
}
ON_OTHERS = {
    "on-rich": "--vectors rich --bases 8 --method kmeans",
    "uses": "--vectors uses --bases 12",
    "decoder": "--vectors uses --dictionary decoder.safetensors --nonzeros 2",
    "in-context": "--vectors in-context --bases 12",
    "pieces": "--autoencoder piece-autoencoder --text text.txt",
    "sentences": "--vectors sentences --bases 6",
}
RUNS = [*ON_WORDS, *ON_OTHERS, "imported", "imported-uses", "trial-kmeans-s0", "trial-kmeans-s1", "depth-layer1"]
STEPS = [
    "kb import graph.tsv --name graph",
    "kb import graph.tsv more.tsv --name joined",
    "vectors import vectors.txt --name words",
    "vectors import bert --name table",
    "vectors import activations.npy --contexts contexts.jsonl --name uses",
    "vectors train corpus.txt --name trained --size 8 --min-count 1",
    "vectors extract text.txt --model bert --name in-context",
    "vectors extract text.txt --model sentence --unit sentence --name sentences",
    "enrich --vectors words --kb graph --name rich",
    *(f"build --vectors words --kb graph --name {name} {flags}" for name, flags in ON_WORDS.items()),
    *(f"build --kb graph --name {name} {flags}" for name, flags in ON_OTHERS.items()),
    "codes import codes.npz --words words.txt --kb graph --name imported",
    "codes import use-codes.npz --contexts contexts.jsonl --kb graph --name imported-uses",
    "study --vectors words --kb graph --name trial --methods kmeans --bases 8 --seeds 2",
    "study --text text.txt --model gpt2 --layers 1 --kb graph --name depth --bases 12",
    "relabel moved --kb joined --vocabulary 200",
    "edit dlsc --remove 0 --name edited",
    "coherence dlsc",
    "coherence uses --group-size 5 --seed 3",
    "evaluate dlsc kmeans uses pieces imported --table all",
    "diff dlsc uses",
    "note dlsc 1 --star",
    "note moved 2 --label wrestling",
    "note pieces 0 --star --label [b]mine",
]
QUERIES = [
    "list",
    *(f"bases {run}" for run in RUNS),
    *(f"word {run} boat3" for run in ("dlsc", "features", "uses", "imported-uses")),
    "base uses 2",
    "base pieces 2 --table sentences",
    "concept moved boat",
    "coherence dlsc",
    "coherence uses --group-size 5 --seed 3",
    f"evaluate {' '.join(RUNS)}",
    "diff dlsc uses",
    "why pursuit boat1 boat2",
    "read dlsc 'boat1 game2'",
    "similarity edited ratings.csv",
    "jobs",
]
# These run the models again, which the workspace knows by the folder that they were in.
MODEL_QUERIES = [f"read {run} 'boat1 game2 and the house3'" for run in ("in-context", "pieces", "sentences")]


def write_occurrences(folder):
    """Each sentence opens with a start token whose row is huge, as a language model's is."""
    sentences, rows, topics = contexts.invent()
    sentences = sentences[:160]
    starts = np.cumsum([0, *map(len, sentences)])
    rows, topics = (
        np.insert(rows[: starts[-1]], starts[:-1], 500, axis=0),
        np.insert(topics[: starts[-1]], starts[:-1], -1),
    )
    np.save(folder / "activations.npy", rows.astype(np.float16))
    (folder / "contexts.jsonl").write_text("".join(json.dumps({"tokens": ["<s>", *each]}) + "\n" for each in sentences))
    sparse.save_npz(folder / "use-codes.npz", sparse.csr_matrix(np.eye(len(TOPICS) + 1)[topics]))
    atoms = np.array([rows[topics == topic].mean(axis=0) - 2 for topic in range(len(TOPICS))])
    save_file({"W_dec": atoms, "b_dec": np.full(DIMENSIONS, 2, np.float32)}, folder / "decoder.safetensors")


def write_models(folder):
    from tests.models.tiny import WIDTH, save_model

    random = np.random.default_rng(0)
    lines = [" ".join(["the", *(f"{topic}{n}" for n in random.integers(0, 8, 3))]) for topic in TOPICS * 6]
    (folder / "text.txt").write_text("\n".join(lines))
    for kind in ("bert", "gpt2", "sentence"):
        save_model(folder / kind, kind, [*lines, "and 89"])
    for name, width in {"word": DIMENSIONS, "piece": WIDTH}.items():
        atoms = np.vstack([np.eye(width), -np.eye(width), np.zeros((4, width))])
        save_autoencoder(folder / f"{name}-autoencoder", atoms, np.zeros(width), model_name=str(folder / "gpt2"))


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def run(*words):
            command = [sys.executable, "-m", "sparsekb_tui", *words, "--workspace", "workspace", "--json"]
            return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout

        write_inputs(folder)
        write_occurrences(folder)
        write_models(folder)
        (folder / "more.tsv").write_text("".join(f"IsA\tboat{number}\tvessel\t1\n" for number in range(20)))
        for step in STEPS:
            run(*shlex.split(step))
        run("note", "moved", "2", "--note", NOTE)
        answers = {query: json.loads(run(*shlex.split(query))) for query in QUERIES + MODEL_QUERIES}
        (folder / "answers.json").write_text(json.dumps({"folder": scratch, **answers}), encoding="utf-8")
        (folder / "workspace" / "spare-space").unlink()  # Random bytes, which would not compress.
        with tarfile.open(Path(__file__).with_name("format-2.tar.xz"), "w:xz") as archive:
            archive.add(folder, ".")


if __name__ == "__main__":
    main()
