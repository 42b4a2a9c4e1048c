"""Run a model over a text, and keep a row for each occurrence."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import islice, tee
from typing import TYPE_CHECKING

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.tables import Table
from engine.models.context import Context
from engine.models.extra import load_model, require_models
from engine.operations.texts.settings import ExtractSettings
from engine.operations.vectors.occurrence_writing import finish_occurrences, fold
from engine.operations.vectors.saving import summary
from engine.rows.sentence_notes import length_notes, pooling_notes
from engine.store.items import VectorItem
from engine.store.partial_rows import PartialRows
from engine.store.workspace import Workspace
from engine.vectors.occurrence_index import save_contexts
from engine.vectors.occurrences import ROWS_FILE
from engine.vectors.passages import MAX_PASSAGE, Thinning, passages, spans_of, whole_words
from engine.vectors.text_columns import Cells, ColumnWriter
from engine.vectors.texts import Texts

if TYPE_CHECKING:
    from engine.models.model import Model

# Sentences are sorted by length within a chunk, and a killed job loses the chunk that it was on.
CHUNK_CHARACTERS = 120_000
CHUNK_BYTES = 256 << 20
TRIAL_SENTENCES = 16


def extract_vectors(workspace: Workspace, settings: ExtractSettings, progress: Progress) -> list[Table]:
    require_models()
    texts = Texts(settings.text_path(), settings.column, settings.layout)
    text = _Text(texts, settings)
    with ExitStack() as stack:
        drafts = [
            stack.enter_context(workspace.create(VectorItem, each.name, "vectors extract", each))
            for each in settings.for_each_set()
        ]
        trial = list(islice(text.sentences(Progress()), TRIAL_SENTENCES))
        model = load_model(settings.tap(), progress, for_sentences=settings.unit == "sentence", exact=settings.exact)
        notes = [*texts.notes, *text.prepare(model, progress)]
        columns = ColumnWriter()
        index = save_contexts(drafts[0].folder, text.contexts(progress, columns), fold, settings.unit)
        notes += columns.save(drafts[0].folder)
        for draft in drafts[1:]:
            shutil.copytree(drafts[0].folder, draft.folder, dirs_exist_ok=True)
        notes += model.speed_up(trial, settings.exact)

        shape = len(drafts), index.row_count, model.dimensions
        recipe = [texts.sha256, texts.read_as, model.files.sha256, model.tap.record(), settings.record(), notes]
        rows = PartialRows(workspace.folder, settings.name, recipe, shape)
        progress.stage("Running the model, from where it stopped" if rows.done else "Running the model", shape[1])
        end = 0
        for chunk in _chunks(text.contexts(Progress()), CHUNK_BYTES // (4 * len(drafts) * model.dimensions)):
            end += sum(len(context.spans) for context in chunk)
            if rows.done < end:
                sets = model.row_sets(chunk, progress, settings.unit == "sentence", settings.each)
                _check_unchanged(texts, model)
                rows.append(sets)
            progress.done = end
        _check_unchanged(texts, model)
        for number, draft in enumerate(drafts):
            tap = replace(model.tap, layers=model.tap.layers[number : number + 1]) if settings.each else model.tap
            facts = draft.facts
            facts.format, facts.source, facts.sha256 = "activations", settings.text, texts.sha256
            facts.tap, facts.language_model, facts.notes = tap.record(), model.is_language_model, list(notes)
            facts.model_sha256, facts.read_as, facts.columns = model.files.sha256, texts.read_as, columns.names or None
            rows.give(number, draft.folder / ROWS_FILE)
            finish_occurrences(draft, index, progress)
    rows.remove()
    return [summary("Extracted vectors", drafts)]


class _Text:
    """Read afresh for each pass, which costs far less than the model does, so that none of it is held in memory."""

    def __init__(self, texts: Texts, settings: ExtractSettings) -> None:
        self._texts, self._settings = texts, settings
        self._split: Callable[[str], Context] = whole_words
        self._thinning: Thinning | None = None
        self._has_split_lines = False

    def sentences(self, progress: Progress) -> Iterator[str]:
        return (sentence for sentence, _ in self._with_cells(progress))

    def _with_cells(self, progress: Progress) -> Iterator[tuple[str, Cells]]:
        def parts() -> Iterator[tuple[str, Cells]]:
            for line, cells in self._texts.with_cells(progress):
                self._has_split_lines |= len(line.rstrip()) > MAX_PASSAGE
                yield from ((passage, cells) for passage in passages([line]))

        yield from islice(parts(), self._settings.limit)

    def prepare(self, model: "Model", progress: Progress) -> list[str]:
        """Decide what is kept, and return notes that say so."""
        settings = self._settings
        self._split = partial(spans_of, settings.unit, model.splitter)
        if settings.unit == "sentence":
            return self._sentence_notes(model, progress)
        if not settings.per_word:
            return []
        self._thinning = Thinning(self.contexts(progress), fold, settings.per_word, settings.seed)
        note = f"Kept at most {settings.per_word:,} rows of each word, of {self._thinning.total:,} in the text."
        return [f"{note} Set “per-word” to 0 to keep all."] if self._thinning.drops_any else []

    def _sentence_notes(self, model: "Model", progress: Progress) -> list[str]:
        notes = [*pooling_notes(model), *length_notes(model, self.sentences(progress))]
        if self._has_split_lines:
            notes.append(f"A line of over {MAX_PASSAGE:,} characters was split, and has a row for each part.")
        return notes

    def contexts(self, progress: Progress, columns: ColumnWriter | None = None) -> Iterator[Context]:
        """Those that have rows. `columns` is told the cells of each."""
        entries, again = tee(self._with_cells(progress))
        contexts, last = (self._split(sentence) for sentence, _ in entries), None
        kept = self._thinning.apply(contexts) if self._thinning else contexts
        for context, (_, cells) in zip(kept, again, strict=True):
            if context.spans:
                if columns:
                    columns.add(cells, len(context.spans), goes_on=cells is last)
                last = cells
                yield context


def _check_unchanged(texts: Texts, model: "Model") -> None:
    """Weights may be mapped from their file, so that writing to it changes even a model that is loaded."""
    texts.check_unchanged()
    if not model.files.are_unchanged():
        raise InputError("The model changed", f"{model.files.name} changed while it was running. Try again.")


def _chunks(contexts: Iterable[Context], most_rows: int) -> Iterator[list[Context]]:
    chunk, characters, rows = [], 0, 0
    for context in contexts:
        chunk.append(context)
        characters, rows = characters + len(context.sentence), rows + len(context.spans)
        if characters >= CHUNK_CHARACTERS or rows >= most_rows:
            yield chunk
            chunk, characters, rows = [], 0, 0
    if chunk:
        yield chunk
