"""The row of a word, as somebody typed it."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from engine.core.arrays import Ints
from engine.knowledge.terms import language_and_text, lowered, synonymous_term

Form = Callable[[str, str], str]


def _with_every_word(text: str, language: str) -> str:
    """ConceptNet drops articles, but “the bank” is not a spelling of “bank”."""
    plain, term = lowered(text, language), synonymous_term(text, language)
    return term if term.count("_") >= plain.count("_") else plain


class WordFinder:
    """A row that is spelled just so always wins. Failing that, case is ignored, and then joining punctuation."""

    def __init__(self, words: Sequence[str], language: str) -> None:
        self._words, self._language = words, language.lower()
        self._exact = dict(zip(reversed(words), range(len(words) - 1, -1, -1), strict=True))
        self._indices: dict[Form, dict[str, int]] = {}

    def row(self, word: str) -> int:
        """The row, or -1."""
        if (row := self._exact.get(word, self._exact.get(word.strip()))) is not None:
            return row
        for form in (lowered, _with_every_word):
            if (row := self._index(form).get(self._key(form, word))) is not None:
                return row
        return -1

    def rows(self, words: Iterable[str]) -> Ints:
        return np.array([self.row(word) for word in words], dtype=np.int64)

    def _key(self, form: Form, word: str) -> str:
        if word.isascii() and word.isalnum() and word.islower():
            return word
        language, text = language_and_text(word, self._language)
        return (form(text, language) or word) if language == self._language else word

    def _index(self, form: Form) -> dict[str, int]:
        """Of rows with one form, that which is spelled like the form wins, and otherwise the first."""
        if form not in self._indices:
            rows: dict[str, int] = {}
            for row, word in enumerate(self._words):
                if (key := self._key(form, word)) == word or key not in rows:
                    rows[key] = row
            self._indices[form] = rows
        return self._indices[form]
