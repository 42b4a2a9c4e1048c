"""A row for each sentence, which belongs to every word in it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.progress import Progress
from engine.models.context import Context
from engine.rows.base import POOLED_PER_WORD, CodesOf, Entries, Found, Repool
from engine.rows.defaults import BuildDefaults, for_texts
from engine.rows.occurrences import OccurrenceRows
from engine.rows.pooling import mean_by_word
from engine.rows.sentence_notes import length_notes
from engine.rows.source_model import source_model

if TYPE_CHECKING:
    from engine.models.model import Model


class SentenceRows(OccurrenceRows):
    unit, lists_whole_lines, word_notes = "sentence", True, ()

    @property
    def defaults(self) -> BuildDefaults:
        return for_texts(len(self.usable))

    @property
    def word_model(self) -> None:
        return None

    def pool(self, words: Ints, codes_of: CodesOf) -> Sparse:
        """The mean, since the highest activation would be the same for all of a sentence's words."""
        return mean_by_word(self.contexts, words, codes_of, POOLED_PER_WORD)

    def peaks(self, words: Ints, encode: Callable[[Floats], Sparse]) -> tuple[Sparse, Repool]:
        codes = encode(self.matrix)
        return super().pool(words, codes.__getitem__), lambda thin: self.pool(words, thin(codes).__getitem__)

    def uses(self, word: int, most: int) -> Ints:
        return self.of_words(np.array([word]), most)[0]

    def evidence(self, words: Ints) -> tuple[Ints, Ints]:
        rows = super().evidence(words)[0]
        return rows, rows

    def look_up(self, texts: list[str], progress: Progress) -> Found:
        """By the model. Without one, a text must be a stored sentence, or else they are all taken for words."""
        if self.origin:
            model = source_model(self, progress)
            return Found(texts, Entries(model.sentence_rows(texts)), self._notes_on(model, texts))
        stored = {self.contexts[row].sentence: row for row in range(len(self.contexts))}
        if not (rows := [stored[text] for text in texts if text in stored]):
            return super().look_up(texts, progress)
        return Found([text if text in stored else "" for text in texts], self.row_entries(np.array(rows)))

    def made_by(self, model: "Model", contexts: list[Context], by_layer: bool = False) -> Floats:
        return model.row_sets(contexts, None, by_sentence=True, by_layer=by_layer)

    def _notes_on(self, model: "Model", texts: list[str]) -> list[str]:
        return length_notes(model, texts)

    def context_of(self, row: int, model: "Model") -> Context:
        own = self.contexts[row]
        return Context(own.sentence, [(own.start, own.end)])
