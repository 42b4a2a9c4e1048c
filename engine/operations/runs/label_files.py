"""A run's labels as the explanations of delphi or Neuronpedia."""

import gzip
import hashlib
import json
from dataclasses import replace
from pathlib import Path

from engine.core.errors import SettingError
from engine.core.progress import Progress
from engine.core.tables import Row, Table
from engine.core.text import counted
from engine.files.output import new_file, new_files, written_files
from engine.operations.runs.listing import bases_table
from engine.operations.runs.settings import ExportSettings
from engine.store.items import RunItem, VectorItem
from engine.store.workspace import Workspace

# The dumps have these too. Neuronpedia works some out itself, and the others must name rows of its own tables.
_UNSET = "embedding typeName explanationModelName umap_x umap_y umap_cluster umap_log_feature_sparsity"


def export_labels(workspace: Workspace, run: RunItem, settings: ExportSettings, progress: Progress) -> Table:
    vectors, folder = workspace.input_of(run, VectorItem), Path(settings.folder) / "explanations"
    tap = (vectors.facts.tap if vectors else None) or {}
    known = settings.layer or run.facts.layer or tap.get("hook")
    model, _, layer = (known or run.name).rpartition("/")
    if not layer or not layer.isprintable() or set(layer) & set('\\:*?"<>|'):
        raise SettingError.about("layer", f"must be a name that a file can have, such as layers.5, not “{layer}”.")
    notes = [] if known else [f"The run knows no hook point, so “{layer}” stands for it. Set “layer” to give it."]
    rows = bases_table(workspace, run).rows
    if settings.tool == "delphi":
        # It stops at a latent that has no file, so dead bases get one too.
        targets = [folder / f"{layer}_latent{row['base']}.txt" for row in rows]
        progress.stage("Writing files", len(rows))
        with new_files(targets, settings.overwrite) as paths:
            size = sum(path.write_bytes(json.dumps(_text(row)).encode()) for path, row in zip(paths, rows, strict=True))
        notes.insert(0, f"{counted(len(rows), 'file')}, such as {targets[0].name}.")
        return replace(written_files([]), rows=[{"file": str(folder), "bytes": size}], notes=notes)
    model = model or Path((run.facts.model or tap.get("model") or "unknown").partition("@")[0]).name
    with new_file(target := folder / "batch-0.jsonl.gz", settings.overwrite) as path:
        lines = (
            _record(row, model, layer, settings.author)
            for row in rows
            if row["words"] or row["own_label"] or row["rule"]
        )
        path.write_bytes(gzip.compress("".join(f"{json.dumps(line)}\n" for line in lines).encode(), mtime=0))
    return replace(written_files([target]), notes=notes)


def _text(row: Row) -> str:
    return str(row["own_label"] or row["label"])


def _record(row: Row, model: str, layer: str, author: str) -> Row:
    record = {
        "modelId": model,
        "layer": layer,
        "index": str(row["base"]),
        "authorId": author,
        "description": _text(row),
    }
    # Its import skips an id that it has, so an explanation that is loaded twice is there once.
    return {
        "id": f"c{hashlib.sha256(repr(record).encode()).hexdigest()[:24]}",
        **record,
        **dict.fromkeys(_UNSET.split()),
    }
