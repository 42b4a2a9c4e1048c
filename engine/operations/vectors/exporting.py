"""Vectors as a file for other programs."""

from pathlib import Path

from engine.core.progress import Progress
from engine.core.tables import Column, Table
from engine.operations.vectors.settings import VectorExportSettings
from engine.store.items import VectorItem
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet
from engine.vectors.writing import write_vectors

_COLUMNS = [
    Column("file", "File"),
    Column("words", "Words", "int"),
    Column("dimensions", "Dimensions", "int"),
    Column("format", "Format"),
]


def export_vectors(workspace: Workspace, settings: VectorExportSettings, progress: Progress) -> list[Table]:
    item = workspace.item(VectorItem, settings.vectors)
    vectors = VectorSet(item.folder)
    name, notes = write_vectors(Path(settings.file), vectors.words, vectors.matrix, settings.overwrite, progress)
    if item.facts.rows:
        notes.append(f"Each word's row is the mean of its occurrences, of which there are {item.facts.rows:,} in all.")
    row = {"file": settings.file, "words": item.facts.words, "dimensions": item.facts.dimensions, "format": name}
    return [Table("export", "Exported vectors", _COLUMNS, [row], [*item.facts.notes, *notes])]
