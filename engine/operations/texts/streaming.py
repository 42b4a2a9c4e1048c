"""A model's pass over a vector set's own sentences, in which dense rows become codes and most are then dropped."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import joblib
import numpy as np
from numpy.typing import NDArray

from engine.coding.coder import BLOCK, Coder
from engine.core.arrays import Bools, Floats
from engine.core.progress import Progress
from engine.files.array_files import check_room
from engine.models.context import Context
from engine.operations.texts.model_pass import run_model, stage_name
from engine.operations.vectors.occurrence_writing import check_lengths
from engine.store.items import VectorItem
from engine.store.partial_arrays import PartialArrays
from engine.store.run import OCCURRENCE_CODES, code_files, rows_of
from engine.store.run_writing import check_entries, code_arrays
from engine.store.workspace import Workspace
from engine.vectors.kept_rows import LENGTHS_FILE, packed
from engine.vectors.occurrences import ROWS_FILE, Occurrences
from engine.vectors.passages import spans_of

if TYPE_CHECKING:
    from engine.models.model import Model

_CODE_FILES = code_files(OCCURRENCE_CODES)


class Stream:
    """It resumes under its name. Of the rows that it reads, it gives every length, and the kept ones' directions."""

    def __init__(
        self,
        workspace: Workspace,
        name: str,
        vectors: VectorItem,
        is_read: Bools,
        is_kept: Bools,
        coder: Coder | None = None,
    ) -> None:
        self._vectors, self._is_read, self._is_kept = vectors, is_read, is_kept[is_read]
        self._coder = coder
        facts, parts = vectors.facts, (coder, coder.transform) if coder else ()
        # By its values, since a dictionary is learned again when the job is.
        values = [getattr(part, each.name) for part in parts for each in fields(part) if each.name != "transform"]
        recipe = [facts.sha256, facts.read_as, facts.model_sha256, facts.tap, facts.notes, vectors.settings]
        recipe.append(joblib.hash([is_read, is_kept, values], coerce_mmap=True))
        self.partial = PartialArrays(workspace.folder, name, recipe)

    def run(self, model: "Model", work: str, progress: Progress) -> None:
        left = self._is_kept[self.partial.done :]
        coder = self._coder and self._coder.on(str(model.device))
        nonzeros = np.diff(coder.encode(rows_of(self._vectors).sample(BLOCK, 0)).indptr).mean() if coder else 0
        check_entries(round(nonzeros * len(self._is_kept)))
        size = len(left) * 8 * (nonzeros + 1) + 2 * model.dimensions * np.count_nonzero(left)
        check_room(self._vectors.folder, round(size), "Free some, or read less of the text with “limit”.")
        stored, read = Occurrences(self._vectors.folder), np.flatnonzero(self._is_read)

        def keep(chunk: list[Context], places: slice) -> dict[str, NDArray[Any]]:
            rows = model.rows(chunk, progress)
            directions, lengths = packed(rows, self._is_kept[places])
            check_lengths(stored, lengths, read[places])
            arrays = {ROWS_FILE: directions, LENGTHS_FILE: lengths}
            if coder:
                entries = self.partial.lengths.get(_CODE_FILES[0], 0)
                arrays |= zip(_CODE_FILES, code_arrays(coder.encode(rows), entries, not places.start), strict=True)
            return arrays

        sentences, unit = np.flatnonzero(np.bincount(stored.places[0][read])), self._vectors.settings["unit"]
        contexts = (spans_of(unit, model.splitter, stored.sentence(number)) for number in sentences.tolist())
        progress.stage(stage_name(work, self.partial), len(self._is_kept))
        run_model(model, contexts, keep, self.partial, progress)

    def lengths(self) -> Floats:
        """Of every row of the vector set, or 0 if it was not read."""
        lengths = np.zeros(len(self._is_read), np.float32)
        lengths[self._is_read] = np.load(self.partial.folder / LENGTHS_FILE)
        return lengths

    def give_codes(self, folder: Path) -> None:
        for file in _CODE_FILES:
            self.partial.give(file, folder / file)
