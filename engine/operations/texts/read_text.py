"""A user's text, cut into what gets a row."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, tee
from typing import TYPE_CHECKING

from engine.core.progress import Progress
from engine.models.context import Context
from engine.operations.texts.settings import ExtractSettings
from engine.operations.vectors.occurrence_writing import fold
from engine.rows.sentence_notes import length_notes, pooling_notes
from engine.vectors.passages import MAX_PASSAGE, Thinning, passages, spans_of, whole_words
from engine.vectors.text_columns import Cells, ColumnWriter
from engine.vectors.texts import Texts

if TYPE_CHECKING:
    from engine.models.model import Model


class ReadText:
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
