"""Occurrences as a workspace keeps them: a row for each use of a word in a sentence."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, map_array
from engine.vectors.kept_rows import ROLES_FILE, USABLE, KeptRows, has_role

ROWS_FILE = "occurrences.npy"
PLACES_FILE = "places.npy"
TEXT_FILE = "sentences.npy"
TEXT_STARTS_FILE = "sentence-starts.npy"
WORD_ROWS_FILE = "word-rows.npy"
WORD_STARTS_FILE = "word-starts.npy"
CONTEXT_FILES = (PLACES_FILE, TEXT_FILE, TEXT_STARTS_FILE, WORD_ROWS_FILE, WORD_STARTS_FILE)


@dataclass(frozen=True)
class Occurrence:
    sentence: str
    start: int
    end: int

    @property
    def spelling(self) -> str:
        return self.sentence[self.start : self.end]


class Occurrences:
    """Rows follow the text. A word is a place in the `words` of the vector set or run that shares the folder.

    A piece's row belongs to the word that it is part of, and a sentence's row to every word in it. Of a long text
    only some dense rows may be kept, and a word then has those alone.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __len__(self) -> int:
        return len(self.places[0])

    def __getitem__(self, row: int) -> Occurrence:
        sentence, start, end = self.places[:, row].tolist()
        return Occurrence(self.sentence(sentence), start, end)

    @cached_property
    def is_whole(self) -> bool:
        """Whether no dense row was dropped."""
        return not (self.folder / ROLES_FILE).exists()

    @cached_property
    def matrix(self) -> Floats:
        """Rows × dimensions, as float16 or float32. Imported codes have none."""
        stored = map_array(self.folder / ROWS_FILE)
        return stored if self.is_whole else cast("Floats", KeptRows(self.folder, stored))

    @cached_property
    def places(self) -> Ints:
        """3 × rows: each row's sentence, and the start and end of its span."""
        return map_array(self.folder / PLACES_FILE)

    @cached_property
    def counts(self) -> Ints:
        """How many rows each word has."""
        return np.diff(self._word_starts)

    def sentence(self, number: int) -> str:
        start, end = self._text_starts[number : number + 2]
        return self._text[start:end].tobytes().decode()

    def rows_beside(self, row: int, reach: int) -> list[int]:
        """The rows of this row's sentence that are within `reach` rows of it."""
        first, sentences = max(0, row - reach), self.places[0]
        rows: list[int] = (first + np.flatnonzero(sentences[first : row + reach + 1] == sentences[row])).tolist()
        return rows

    def rows_of(self, words: Ints, most: int | None = None) -> tuple[Ints, Ints]:
        """Up to `most` rows of each word, one word after another, and the bounds of each word's share of them.

        A word's rows are stored in a shuffled order, so these are a random sample, and the same one every time.
        """
        counts = self.counts[words].clip(max=most) if most else self.counts[words]
        bounds = np.concatenate([[0], np.cumsum(counts)])
        return self._word_rows[
            np.arange(bounds[-1]) + np.repeat(self._word_starts[words] - bounds[:-1], counts)
        ], bounds

    def belongs_to_a_word(self) -> Bools:
        """False for the rows that were set aside, such as those of special tokens."""
        if not self.is_whole:
            return has_role(self.folder, USABLE)
        belongs = np.zeros(len(self), bool)
        belongs[self._word_rows] = True
        return belongs

    @cached_property
    def _text(self) -> Ints:
        return map_array(self.folder / TEXT_FILE)

    @cached_property
    def _text_starts(self) -> Ints:
        return map_array(self.folder / TEXT_STARTS_FILE)

    @cached_property
    def _word_rows(self) -> Ints:
        return map_array(self.folder / WORD_ROWS_FILE)

    @cached_property
    def _word_starts(self) -> Ints:
        return map_array(self.folder / WORD_STARTS_FILE)
