"""A run as files for other programs."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from engine.coding.autoencoders.transcoder import OUTPUT_FILES
from engine.core.arrays import Floats, Ints, Sparse, map_array
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.core.threads import blocks
from engine.files.output import new_files, written_files
from engine.files.table_formats import FORMATS, spreadsheet_text
from engine.operations.runs.label_files import export_labels
from engine.operations.runs.listing import BaseRows, bases_table
from engine.operations.runs.provenance import provenance
from engine.operations.runs.settings import ExportSettings, FolderSettings, ProjectorSettings
from engine.store.items import RunItem
from engine.store.run import EXAMPLE_BASES_FILE, Run
from engine.store.workspace import Workspace
from engine.vectors.contexts_file import write_contexts
from engine.vectors.word_list import word_lines
from engine.vectors.writing import format_rows

Writer = Callable[[Path], object]

_OCCURRENCE_FILES = ("occurrence-codes.npz", "occurrences.jsonl")


def _text(content: str) -> Writer:
    return lambda path: path.write_text(content, encoding="utf-8", newline="")


def _codes(codes: Sparse) -> Writer:
    # Coefficients hardly compress, and trying takes twenty times as long.
    return lambda path: sparse.save_npz(path, sparse.csr_matrix(codes), compressed=False)


def _write_all(
    settings: FolderSettings, writers: Mapping[str, Writer], progress: Progress, stale: Sequence[str] = ()
) -> list[Table]:
    folder = Path(settings.folder)
    targets = [folder / name for name in writers]
    progress.stage("Writing files", len(writers))
    with new_files(targets, settings.overwrite, [folder / name for name in stale]) as paths:
        for write, path in zip(writers.values(), paths, strict=True):
            write(path)
            progress.advance()
    return [written_files(targets)]


def export_run(workspace: Workspace, settings: ExportSettings, progress: Progress) -> list[Table]:
    run = Run(workspace, workspace.item(RunItem, settings.run))
    if settings.tool:
        return [export_labels(workspace, run.item, settings, progress)]
    labels = bases_table(workspace, run.item)
    writers = {
        "codes.npz": _codes(run.codes),
        "words.txt": _text(word_lines(run.words)),
        "labels.csv": _text(FORMATS["csv"](labels)),
        "labels.json": _text(FORMATS["json"](labels)),
    }
    dictionary, transform = run.dictionary if run.item.has_vectors else None, run.transform
    arrays: dict[str, Floats | Ints | None] = {
        "dictionary.npy": dictionary,
        "mean.npy": transform.mean,
        "whitening.npy": transform.whitening,
    }
    arrays |= {
        name: map_array(run.item.folder / name) if (run.item.folder / name).exists() else None for name in OUTPUT_FILES
    }
    arrays[EXAMPLE_BASES_FILE] = run.example_bases
    writers |= {name: partial(np.save, arr=array) for name, array in arrays.items() if array is not None}
    if occurrences := run.rows.contexts:
        writers |= {
            _OCCURRENCE_FILES[0]: _codes(run.row_codes),
            _OCCURRENCE_FILES[1]: partial(write_contexts, occurrences),
        }
    # Last, so that its presence says that the folder is whole.
    writers["provenance.json"] = _text(json.dumps(provenance(workspace, [run.item]), indent=2) + "\n")
    # Another run's would be taken for this one's.
    return _write_all(
        settings, writers, progress, [name for name in (*arrays, *_OCCURRENCE_FILES) if name not in writers]
    )


def export_projector(workspace: Workspace, settings: ProjectorSettings, progress: Progress) -> list[Table]:
    run = Run(workspace, workspace.item(RunItem, settings.run))
    rows = run.shown_rows[: settings.limit]
    codes = run.codes[rows]

    def write_vectors(path: Path) -> None:
        with path.open("wb") as file:
            for block in blocks(len(rows), 512):
                part = run.dense_or_codes(rows[block]) if settings.space == "dense" else codes[block]
                file.write(format_rows(part if isinstance(part, np.ndarray) else part.toarray(), "\t"))

    labels = {row["base"]: (row["own_label"] or row["label"], row["grade"]) for row in BaseRows(workspace, run.item)}
    lines = ["word\tbase\tlabel\tgrade\n"]
    for row, base, count in zip(rows, codes.argmax(axis=1), np.diff(codes.indptr), strict=True):
        strongest = (str(base), *labels[base]) if count else ("none",) * 3
        lines.append("\t".join(map(spreadsheet_text, (run.words[row], *strongest))) + "\n")
    return _write_all(settings, {"vectors.tsv": write_vectors, "metadata.tsv": _text("".join(lines))}, progress)
