"""Vectors as word2vec text."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip

from engine.core.arrays import Floats
from engine.core.progress import Progress
from engine.core.tables import Column, Table
from engine.core.text import counted
from engine.core.threads import blocks, parallel_map
from engine.files.output import new_file
from engine.operations.vectors.settings import VectorExportSettings
from engine.store.items import VectorItem
from engine.store.workspace import Workspace
from engine.vectors.batches import excerpt, rows_per_batch
from engine.vectors.vector_set import VectorSet

# What readers of the format split on. Other white space, such as U+00A0, is part of the word.
_SEPARATOR = re.compile(r"\s|\A\Z", re.ASCII)


def export_vectors(workspace: Workspace, settings: VectorExportSettings, progress: Progress) -> list[Table]:
    item = workspace.item(VectorItem, settings.vectors)
    vectors = VectorSet(item.folder)
    words, (count, dimensions) = unbroken(vectors.words), vectors.matrix.shape
    parts = blocks(count, rows_per_batch(dimensions))
    texts = parallel_map(lambda part: format_rows(vectors.matrix[part], " ", words[part]), parts)
    is_packed = settings.file.lower().endswith(".gz")
    progress.stage("Writing vectors", len(parts))
    with (
        new_file(settings.file, settings.overwrite) as path,
        path.open("wb") as plain,
        # With no name or time in its header, the same vectors give the same bytes.
        igzip.IGzipFile("", "wb", fileobj=plain, mtime=0) if is_packed else plain as file,  # type: ignore[no-untyped-call]
    ):
        file.write(f"{count} {dimensions}\n".encode())
        for text in texts:
            file.write(text)
            progress.advance()
    notes = list(item.facts.notes)
    if changed := [(old, new) for old, new in zip(vectors.words, words, strict=True) if old != new]:
        example = " as ".join(map(excerpt, changed[0]))
        notes.append(f"Wrote {counted(len(changed), 'word')} with _ for spaces, tabs or line ends, such as {example}.")
    columns = [Column("file", "File"), Column("words", "Words", "int"), Column("dimensions", "Dimensions", "int")]
    row = {"file": settings.file, "words": count, "dimensions": dimensions}
    return [Table("export", "Exported vectors", columns, [row], notes)]


def format_rows(rows: Floats, separator: str, words: Sequence[str] | None = None) -> bytes:
    """UTF-8 lines of the shortest decimals that read back as the same float32, after each row's word if given."""
    values = pc.cast(pa.array(np.ascontiguousarray(rows, np.float32).ravel()), pa.string())
    starts = pa.array(np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32))
    lines = pc.binary_join(pa.ListArray.from_arrays(starts, values), separator)
    if words is not None:
        lines = pc.binary_join_element_wise(pa.array(words, pa.string()), lines, separator)
    return b"\n".join([*lines.cast(pa.binary()).to_pylist(), b""])


def unbroken(words: Sequence[str]) -> list[str]:
    """Write _ for each separator in a word, and add more at the end until no other word is the same."""
    taken, result = set(words), []
    for word in words:
        if _SEPARATOR.search(word):
            word = _SEPARATOR.sub("_", word)
            while word in taken:
                word += "_"
            taken.add(word)
        result.append(word)
    return result
