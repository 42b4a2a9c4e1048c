"""What every kind of rows can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse, drawn
from engine.core.progress import Progress
from engine.knowledge.word_finder import WordFinder
from engine.models.context import Context
from engine.rows.defaults import BuildDefaults
from engine.rows.source_model import Origin
from engine.vectors.occurrences import Occurrences
from engine.vectors.vector_set import VectorSet, load_words

# One usable row in ten is a test row, up to this many.
TEST_ROWS, ROWS_PER_TEST_ROW = 2_000, 10
# A word's code is made from at most so many of its rows.
POOLED_PER_WORD = 200

# Gives the codes of some places in the matrix.
CodesOf = Callable[[Ints], Sparse]
# Gives the words' codes once a function has changed the codes of their rows.
Repool = Callable[[Callable[[Sparse], Sparse]], Sparse]


@dataclass(frozen=True)
class Entries:
    """Words or texts, each with a vector that is the mean of some rows."""

    vectors: Floats
    # The places of those rows in the matrix, one entry after another, and the bounds of each entry's share of them.
    # None if a model has just made the vectors.
    stored: tuple[Ints, Ints] | None = None


@dataclass(frozen=True)
class Found:
    """The spelling of each thing that was sought, or "" if the rows lack it, and the entries of the others."""

    names: list[str]
    entries: Entries
    notes: list[str] = field(default_factory=list)

    def missing(self, sought: Iterable[str]) -> list[str]:
        """Those of the things that were sought, as they were typed, that the rows lack."""
        return [text for text, name in zip(sought, self.names, strict=True) if not name]


@dataclass(frozen=True, eq=False)
class Rows(ABC):
    """The rows in a folder, and the distinct words that they belong to. Everything loads on first use.

    Codes that were imported alone have rows of any kind, but of no dimensions.
    """

    # What a row stands for.
    unit: ClassVar[str]
    # Whether each line of a user's list is one entry, whatever commas and spaces it holds.
    lists_whole_lines: ClassVar[bool] = False
    # What one must know of an entry for a word.
    word_notes: ClassVar[tuple[str, ...]] = ()

    folder: Path
    name: str
    dimensions: int
    language: str = "en"
    is_token_table: bool = False
    origin: Origin | None = None

    @property
    @abstractmethod
    def defaults(self) -> BuildDefaults: ...

    @property
    @abstractmethod
    def matrix(self) -> Floats:
        """What a coder is given. It is mapped, and may be far larger than memory."""

    @property
    @abstractmethod
    def usable(self) -> Ints:
        """The places in `matrix` that every figure is taken on: not special tokens, blanks, outliers or zeros."""

    @property
    def is_whole(self) -> bool:
        """If not, `matrix` has only the places that `sampled` and `of_words` give."""
        return True

    @property
    def sampled(self) -> Ints:
        """The usable places whose dense rows stand for all."""
        return self.usable

    @property
    @abstractmethod
    def usable_words(self) -> Ints:
        """The places in `words` that have a usable row."""

    @property
    def contexts(self) -> Occurrences | None:
        """The sentence and span of each row, if rows have them."""
        return None

    @property
    def word_model(self) -> Origin | None:
        """The model, if it makes such rows for the words of any sentence."""
        return None

    @abstractmethod
    def of_words(self, words: Ints, most: int | None = None) -> tuple[Ints, Ints]:
        """A fixed sample of up to `most` rows of each word, one word after another, and the bounds between words."""

    @abstractmethod
    def pool(self, words: Ints, codes_of: CodesOf) -> Sparse:
        """One code for each of these words, so that repeats of a word never count as evidence."""

    @abstractmethod
    def rarity(self, words: Ints) -> Ints:
        """Numbers that are higher for rarer words."""

    @abstractmethod
    def spelling(self, row: int) -> str: ...

    @abstractmethod
    def _hashes(self) -> Ints:
        """One for each row. Rows that must be held out together have the same."""

    @cached_property
    def words(self) -> list[str]:
        return load_words(self.folder)

    @cached_property
    def word_vectors(self) -> Floats:
        """The mean of each word's rows."""
        return VectorSet(self.folder).matrix if self.dimensions else np.empty((len(self.words), 0), np.float32)

    @cached_property
    def finder(self) -> WordFinder:
        return WordFinder(self.words, self.language)

    def sample(self, count: int, seed: int) -> Floats:
        """Up to so many usable rows, drawn at random."""
        return self.matrix[drawn(self.sampled, count, seed)]

    @property
    def has_rows_to_spare(self) -> bool:
        return len(self.sampled) >= TEST_ROWS * ROWS_PER_TEST_ROW

    @cached_property
    def held_out(self) -> Ints:
        """The rows that a dictionary is tested on, in a random order. Every run on these rows has the same."""
        keys = self._hashes()[self.sampled]
        order = np.argsort(keys, kind="stable")
        last = keys[order[min(TEST_ROWS, len(keys) // ROWS_PER_TEST_ROW)]]
        return self.sampled[order[: np.count_nonzero(keys < last) or np.count_nonzero(keys == last)]]

    def peaks(self, words: Ints, encode: Callable[[Floats], Sparse]) -> tuple[Sparse, Repool]:
        """Each word's highest activations, and a way to pool its rows' codes once thresholds have thinned them."""
        highest = self.pool(words, lambda rows: encode(self.matrix[rows]))
        return highest, lambda thin: thin(highest)

    def word_entries(self, words: Ints, most: int | None = None) -> Entries:
        return Entries(self.word_vectors[words], self.of_words(words, most))

    def row_entries(self, rows: Ints) -> Entries:
        return Entries(self.matrix[rows].astype(np.float32, copy=False), (rows, np.arange(len(rows) + 1)))

    def look_up(self, texts: list[str], progress: Progress) -> Found:
        """An entry for each text as a whole."""
        return self._look_up_words(texts)

    def read(self, text: str, progress: Progress) -> tuple[Context, Found]:
        """A new text cut into what rows stand for, and an entry for each part."""
        from engine.vectors.passages import whole_words  # Slow to load, and most look-ups read no text.

        context = whole_words(text)
        found = self._look_up_words(context.spellings, POOLED_PER_WORD)
        found.notes.append("Each word has one code in this run, whatever its sentence.")
        return context, found

    def _look_up_words(self, typed: list[str], most: int | None = None) -> Found:
        words = self.finder.rows(typed)
        names = [self.words[word] if word >= 0 else "" for word in words]
        return Found(names, self.word_entries(words[words >= 0], most))
