"""Words in context: a row for each use of a word in a sentence."""

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar
from zlib import crc32

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.progress import Progress
from engine.models.context import Context
from engine.models.special_tokens import blanked
from engine.rows.base import POOLED_PER_WORD, CodesOf, Entries, Found, Rows
from engine.rows.defaults import IN_CONTEXT, BuildDefaults
from engine.rows.pooling import highest_by_word
from engine.rows.source_model import Origin, source_model
from engine.vectors.kept_rows import SAMPLED, USABLE, has_role
from engine.vectors.occurrences import Occurrences

if TYPE_CHECKING:
    from engine.models.model import Model

# A long text is held out in stretches of so many characters, so that the test is not of one document.
STRETCH = 500
# Odd, and near 2³² over the golden ratio, so that its multiples lie far apart.
_SCATTER = 0x9E3779B9


class OccurrenceRows(Rows):
    unit = "word"
    word_notes: ClassVar[tuple[str, ...]] = ("Each value is the mean over the word's occurrences.",)

    @property
    def defaults(self) -> BuildDefaults:
        return IN_CONTEXT

    @cached_property
    def contexts(self) -> Occurrences:
        return Occurrences(self.folder)

    @property
    def word_model(self) -> Origin | None:
        return self.origin

    @cached_property
    def matrix(self) -> Floats:
        return self.contexts.matrix if self.dimensions else np.empty((len(self.contexts), 0), np.float32)

    @cached_property
    def usable(self) -> Ints:
        return np.flatnonzero(self.contexts.belongs_to_a_word())

    @property
    def is_whole(self) -> bool:
        return self.contexts.is_whole

    @cached_property
    def sampled(self) -> Ints:
        return self.usable if self.is_whole else np.flatnonzero(has_role(self.folder, USABLE | SAMPLED))

    @property
    def usable_words(self) -> Ints:
        return np.arange(len(self.contexts.counts))

    def of_words(self, words: Ints, most: int | None = None) -> tuple[Ints, Ints]:
        return self.contexts.rows_of(words, most)

    def pool(self, words: Ints, codes_of: CodesOf) -> Sparse:
        return highest_by_word(self.contexts, words, codes_of, POOLED_PER_WORD)

    def rarity(self, words: Ints) -> Ints:
        return -self.contexts.counts[words].astype(np.int64)

    def spelling(self, row: int) -> str:
        return self.contexts[row].spelling

    def uses(self, word: int, most: int) -> Ints:
        """A sample of a word's rows. Of a word in pieces only the last counts, or its pieces would pass for senses."""
        rows = self.of_words(np.array([word]), most)[0]
        uses = map(self.contexts.__getitem__, rows.tolist())
        is_last = np.array([not use.sentence[use.end : use.end + 1].isalnum() for use in uses])
        return rows[is_last] if is_last.any() else rows

    def evidence(self, words: Ints) -> tuple[Ints, Ints]:
        """The distinct rows that these words' codes pool, and for each a number that its mere repeats have too."""
        rows, bounds = self.of_words(words, POOLED_PER_WORD)
        rows, firsts = np.unique(rows, return_index=True)
        return rows, bounds.searchsorted(firsts, "right")

    def stretches(self, rows: Ints) -> list[str]:
        """The distinct stretches of text that these rows are in."""
        sentences, starts = self.contexts.places[0][rows], self.contexts.places[1][rows] // STRETCH * STRETCH
        places = dict.fromkeys(zip(sentences.tolist(), starts.tolist(), strict=True))
        return list(dict.fromkeys(self.contexts.sentence(number)[start : start + STRETCH] for number, start in places))

    def folds(self, count: int) -> Ints:
        """For each row, which of so many parts of the text it is in."""
        return self._row_hashes // np.uint32(2**32 // count + 1)

    @cached_property
    def _row_hashes(self) -> Ints:
        return self._hashes()

    def _hashes(self) -> Ints:
        """A stretch of text is held out whole, and with every copy of it."""
        sentences, starts = self.contexts.places[:2]
        texts = [crc32(self.contexts.sentence(number).encode()) for number in range(sentences[-1] + 1)]
        stretches = np.array(texts, np.uint32)[sentences] + (starts // STRETCH).astype(np.uint32)
        return np.asarray(stretches * np.uint32(_SCATTER))

    def read(self, text: str, progress: Progress) -> tuple[Context, Found]:
        from engine.vectors.passages import spans_of, whole_words  # Slow to load, and most look-ups read no text.

        if not self.origin:
            context, found = super().read(text, progress)
            if self.dimensions:
                found.notes.append("To read words in context, import the activations with their “model” and “layers”.")
            return context, found
        model = source_model(self, progress)
        if not (words := whole_words(text, model.splitter.special)).spans:
            return words, self._look_up_words([])
        context = spans_of(self.unit, model.splitter, text)
        names = [spelling or " " for spelling in context.spellings]
        return context, Found(names, Entries(self.made_by(model, [context])[0]), self._notes_on(model, [text]))

    def made_by(self, model: "Model", contexts: list[Context], by_layer: bool = False) -> Floats:
        """New rows of this kind, as sets × rows × dimensions, with a set for each layer or one for their mean."""
        return model.row_sets(contexts, None, by_layer=by_layer)

    def _notes_on(self, model: "Model", texts: list[str]) -> list[str]:
        return []

    def context_of(self, row: int, model: "Model") -> Context:
        """What the model must be given to make this row again."""
        own = self.contexts[row]
        # Imported tokens may include those that the model puts round a text, which must not be there twice.
        is_imported = self.origin and self.origin.is_imported
        if not is_imported or (bare := blanked(own.sentence, model.splitter.special)) == own.sentence:
            return Context(own.sentence, [(own.start, own.end)])
        start = len(bare) - len(bare.lstrip())
        return Context(own.sentence[start : len(bare.rstrip())], [(own.start - start, own.end - start)])
