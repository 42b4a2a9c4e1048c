"""Builds a run of random features with each kind of coder, and counts their strong labels. About 3% should be.

python -m benchmarks.chance WORKSPACE VECTORS KB [--bases 1000] [--nonzeros 24] [--coders relu,topk]
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from engine.core.arrays import Floats, unit_rows
from engine.core.progress import Progress
from engine.operations.registry import OPERATIONS
from engine.store.items import RunItem, VectorItem
from engine.store.labels import StoredLabels
from engine.store.workspace import Workspace
from engine.vectors.occurrences import Occurrences
from engine.vectors.vector_set import VectorSet

DICTIONARIES = ("lasso", "pursuit", "selective")
CODERS = (*DICTIONARIES, "relu", "topk")
SAMPLE_ROWS = 10_000


def random_features(folder: Path, vectors: VectorItem, coder: str, bases: int, nonzeros: int, dead: int) -> Any:
    """Settings for `build`, whose files are written to the folder. The dead features come last.

    Lasso atoms differ in length and ReLU features in their bias, so that some fire far more often than others.
    """
    random, rows = np.random.default_rng(7), _sample(vectors)
    centred = rows - rows.mean(axis=0)
    is_scaled = bool(vectors.facts.rows) and coder in DICTIONARIES
    atoms = unit_rows(
        random.standard_normal((bases, len(rows)), np.float32) @ (unit_rows(centred) if is_scaled else centred)
    )
    padded = np.vstack([atoms, np.zeros((dead, atoms.shape[1]), np.float32)])
    if coder in DICTIONARIES:
        padded[:bases] *= random.lognormal(0, 0.1, (bases, 1))
        np.save(file := folder / "atoms.npy", padded)
        return {"dictionary": str(file), "nonzeros": nonzeros, "method": None if coder == "lasso" else coder}
    products, bias = centred @ atoms.T, np.zeros(len(padded))
    if coder == "relu":
        rates = np.exp(random.uniform(np.log(2 / len(rows)), np.log(0.2), bases))
        bias[:bases] = [-np.quantile(column, 1 - rate) for column, rate in zip(products.T, rates, strict=True)]
    tensors = {"W_enc": padded.T, "W_dec": padded, "b_enc": bias, "b_dec": rows.mean(axis=0)}
    arrays = {name: np.ascontiguousarray(each, np.float32) for name, each in tensors.items()}
    save_file(arrays, folder / "sae_weights.safetensors")
    kind = {"architecture": "topk", "k": nonzeros} if coder == "topk" else {}
    (folder / "cfg.json").write_text(json.dumps({"d_in": atoms.shape[1], "d_sae": len(padded), **kind}))
    return {"autoencoder": str(folder), "check_fit": False}


def _sample(vectors: VectorItem) -> Floats:
    if vectors.facts.rows:
        occurrences = Occurrences(vectors.folder)
        matrix, places = occurrences.matrix, np.flatnonzero(occurrences.belongs_to_a_word())
    else:
        matrix, places = VectorSet(vectors.folder).matrix, np.arange(vectors.facts.words)
    return matrix[np.random.default_rng(7).permutation(places)[:SAMPLE_ROWS]].astype(np.float32)


def grade_random_features(workspace: Workspace, vectors: str, kb: str, *features: Any, **settings: Any) -> list[Any]:
    """The records of the bases that fire. `features` are the last arguments of `random_features`."""

    def perform(command: str, **values: Any) -> None:
        OPERATIONS[command].run(workspace, OPERATIONS[command].settings.from_values(values), Progress())

    with TemporaryDirectory() as folder:
        source = random_features(Path(folder), workspace.item(VectorItem, vectors), *features)
        perform("build", vectors=vectors, kb=kb, name="random-features", **source, **settings)
    records = StoredLabels(workspace, workspace.item(RunItem, "random-features")).bases()
    perform("delete", kind="run", name="random-features")
    return [record for record in records if record["words"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("workspace", "vectors", "kb"):
        parser.add_argument(name)
    for name, default in (("--bases", 1_000), ("--nonzeros", 24), ("--dead", 0)):
        parser.add_argument(name, type=int, default=default)
    parser.add_argument("--coders", default=",".join(CODERS))
    parser.add_argument("--labeller", default="ranked")
    given = parser.parse_args()
    for coder in given.coders.split(","):
        features = coder, given.bases, given.nonzeros, given.dead
        workspace = Workspace(Path(given.workspace))
        records = grade_random_features(workspace, given.vectors, given.kb, *features, labeller=given.labeller)
        is_strong = np.array([record["confident"] for record in sorted(records, key=lambda record: record["active"])])
        thirds = ", ".join(f"{third.mean():.1%}" for third in np.array_split(is_strong, 3))
        print(f"{coder}: {is_strong.mean():.1%} of {len(records):,}; from the rarest third up, {thirds}", flush=True)


if __name__ == "__main__":
    main()
