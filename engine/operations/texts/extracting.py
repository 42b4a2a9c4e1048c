"""Run a model over a text, and keep a row for each occurrence."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from engine.coding.coder import Coder
from engine.core.arrays import Bools
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.files.array_files import check_room
from engine.models.context import Context
from engine.models.extra import load_model, require_models
from engine.operations.texts.model_pass import TRIAL_SENTENCES, run_model, stage_name
from engine.operations.texts.read_text import ReadText
from engine.operations.texts.settings import ExtractSettings
from engine.operations.texts.streaming import Stream
from engine.operations.vectors.occurrence_writing import finish_occurrences, finish_sample, fold
from engine.operations.vectors.saving import summary
from engine.store.items import VectorItem
from engine.store.partial_arrays import PartialArrays
from engine.store.workspace import Workspace
from engine.vectors import row_choice
from engine.vectors.occurrence_index import save_contexts
from engine.vectors.occurrences import ROWS_FILE, Occurrences
from engine.vectors.text_columns import ColumnWriter
from engine.vectors.texts import Texts

# Where a sample will do, rows that take more than this are not all kept.
WHOLE_BYTES = 2e9


def extract_vectors(workspace: Workspace, settings: ExtractSettings, progress: Progress) -> list[Table]:
    with extraction(workspace, settings, progress) as begun:
        if begun.is_too_long:
            begun.keep_sample()
        else:
            begun.keep_all()
    return [summary("Extracted vectors", begun.drafts)]


@contextmanager
def extraction(workspace: Workspace, settings: ExtractSettings, progress: Progress) -> Iterator["Extraction"]:
    """The block must keep some rows. The vector sets appear when it ends."""
    require_models()
    texts = Texts(settings.text_path(), settings.column, settings.layout)
    with ExitStack() as stack:
        drafts = [
            stack.enter_context(workspace.create(VectorItem, each.name, "vectors extract", each))
            for each in settings.for_each_set()
        ]
        yield (begun := Extraction(workspace, settings, texts, drafts, progress))
    for partial in begun.partials:
        partial.remove()


class Extraction:
    """Vector sets that have their sentences and their model, and still lack their rows."""

    def __init__(
        self,
        workspace: Workspace,
        settings: ExtractSettings,
        texts: Texts,
        drafts: list[VectorItem],
        progress: Progress,
    ) -> None:
        self._workspace, self._settings, self._texts, self._progress = workspace, settings, texts, progress
        self.drafts, self.partials, self._text = drafts, list[PartialArrays](), ReadText(texts, settings)
        trial = list(islice(self._text.sentences(Progress()), TRIAL_SENTENCES))
        self.model = model = load_model(settings.tap(), progress, settings.unit == "sentence", exact=settings.exact)
        self._notes = notes = [*texts.notes, *self._text.prepare(model, progress)]
        columns = ColumnWriter()
        self._index = save_contexts(drafts[0].folder, self._text.contexts(progress, columns), fold, settings.unit)
        notes += columns.save(drafts[0].folder)
        texts.check_unchanged()
        for draft in drafts[1:]:
            shutil.copytree(drafts[0].folder, draft.folder, dirs_exist_ok=True)
        notes += model.speed_up(trial, settings.exact)
        for number, draft in enumerate(drafts):
            tap = replace(model.tap, layers=model.tap.layers[number : number + 1]) if settings.each else model.tap
            facts = draft.facts
            facts.format, facts.source, facts.sha256 = "activations", settings.text, texts.sha256
            facts.tap, facts.language_model, facts.notes = tap.record(), model.is_language_model, list(notes)
            facts.model_sha256, facts.read_as, facts.columns = model.files.sha256, texts.read_as, columns.names or None

    @property
    def is_too_long(self) -> bool:
        """Whether only a sample of its rows should be kept."""
        size = 4 * self._index.row_count * self.model.dimensions
        return self._settings.sample and self._settings.unit != "sentence" and size > WHOLE_BYTES

    def keep_all(self) -> None:
        settings, texts, model, progress = self._settings, self._texts, self.model, self._progress
        recipe = [texts.sha256, texts.read_as, model.files.sha256, model.tap.record(), settings.record(), self._notes]
        self.partials.append(partial := PartialArrays(self._workspace.folder, settings.name, recipe))
        files, count = [f"{number}.npy" for number in range(len(self.drafts))], self._index.row_count
        advice = "Free some, or keep fewer rows with “per-word” or “limit”."
        check_room(self._workspace.folder, 4 * len(files) * (count - partial.done) * model.dimensions, advice)

        def keep(chunk: list[Context], _: slice) -> dict[str, Any]:
            sets = model.row_sets(chunk, progress, settings.unit == "sentence", settings.each)
            texts.check_unchanged()
            return dict(zip(files, sets, strict=True))

        progress.stage(stage_name("Running the model", partial), count)
        run_model(model, self._text.contexts(Progress()), keep, partial, progress, len(files))
        texts.check_unchanged()
        for file, draft in zip(files, self.drafts, strict=True):
            partial.give(file, draft.folder / ROWS_FILE)
            finish_occurrences(draft, self._index, progress)

    def keep_trial(self, count: int) -> None:
        """For now, up to about so many rows of the sample and no others. A coder can be made from them."""
        is_drawn = self._drawn(min(count, row_choice.SAMPLE_ROWS))
        self._keep("Running the model on a sample", f"{self._settings.name}/trial", is_drawn, is_drawn, is_drawn)

    def keep_sample(self, coder: Coder | None = None) -> Stream:
        """Read the whole text, and encode it on the way if there is a coder."""
        is_sampled = self._drawn(row_choice.SAMPLE_ROWS)
        is_kept = row_choice.with_each_word(is_sampled, self._index, self._settings.seed)
        stream = self._keep("Running the model", self._settings.name, np.ones_like(is_kept), is_sampled, is_kept, coder)
        self.drafts[0].facts.notes.append(
            f"Kept the dense rows of {np.count_nonzero(is_kept):,} of the {len(is_kept):,} occurrences: those of "
            f"random texts, and up to {row_choice.ROWS_PER_WORD} of each word. Concepts and the fit rest on these."
        )
        del self.model, self._text  # A build goes on from here, and needs the memory.
        return stream

    def _drawn(self, count: int) -> Bools:
        return row_choice.in_random_sentences(Occurrences(self.drafts[0].folder).places[0], count, self._settings.seed)

    def _keep(
        self, work: str, name: str, is_read: Bools, is_sampled: Bools, is_kept: Bools, coder: Coder | None = None
    ) -> Stream:
        (draft := self.drafts[0]).facts.notes = list(self._notes)
        stream = Stream(self._workspace, name, draft, is_read, is_kept, coder)
        self.partials.append(stream.partial)
        stream.run(self.model, work, self._progress)
        stream.partial.give(ROWS_FILE, draft.folder / ROWS_FILE)
        finish_sample(draft, self._index, stream.lengths(), is_sampled, is_kept, self._progress)
        return stream
