"""Import activations that the user's own pipeline made, with the sentence of each."""

from pathlib import Path

import numpy as np

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.threads import blocks
from engine.files.array_files import check_room, growing_array
from engine.files.source import file_sha256, open_source
from engine.models.tap import Tap
from engine.operations.vectors.contexts import import_contexts
from engine.operations.vectors.occurrence_writing import finish_occurrences
from engine.operations.vectors.settings import VectorImportSettings
from engine.store.items import VectorItem
from engine.vectors.batches import rows_per_batch
from engine.vectors.numpy_format import map_matrix
from engine.vectors.occurrences import ROWS_FILE
from engine.vectors.recognition import recognise


def import_activations(draft: VectorItem, settings: VectorImportSettings, progress: Progress) -> None:
    assert settings.contexts
    facts = draft.facts
    with open_source(settings.source, progress, settings.member) as source:
        if (found := recognise(source)) != "NumPy":
            raise InputError("Not a .npy file", f"“contexts” goes with a .npy matrix, and {source.name} is {found}.")
        matrix = map_matrix(source, draft.folder.parent)
        parts = blocks(len(matrix), rows_per_batch(matrix.shape[1]))
        kind = np.dtype(np.float16 if matrix.dtype == np.float16 else np.float32)
        check_room(draft.folder, matrix.size * kind.itemsize, "Free some, or save the matrix as float16.")
        index = import_contexts(draft.folder, settings.contexts, len(matrix), progress)
        progress.stage("Copying activations", len(parts))
        with growing_array(draft.folder / ROWS_FILE, kind, matrix.shape[1]) as append, np.errstate(over="ignore"):
            for block in parts:
                append(matrix[block])
                progress.advance()
        progress.stage("Taking the checksum")
        facts.sha256, facts.words_sha256 = source.sha256(), file_sha256(Path(settings.contexts))
    facts.format = "activations"
    facts.tap = Tap.of(settings.model, settings.layers).record() if settings.model else None
    finish_occurrences(draft, index, progress)
