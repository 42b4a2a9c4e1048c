"""Which pieces each item of a rule stands for, and how far."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count
from typing import Self

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Floats, Ints, Sparse
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.relations import is_denial
from engine.knowledge.vocabulary import Vocabulary
from engine.knowledge.word_classes import lemma_of
from engine.labels.concept_words import concept_words
from engine.labels.graph import MISLEADING
from engine.labels.rules.classes import classes_of_piece
from engine.labels.rules.phrases import counted_words, form_of
from engine.labels.rules.places import Piece
from engine.labels.rules.rule import Item, Rule
from engine.labels.rules.token_space import TokenSpace
from engine.labels.top_words import indicator

# How far a quoted word stands for its other forms and capitals.
OTHER_FORM = 0.4
# The letters of the patterns that are offered to a fit.
AFFIX_LENGTHS = (2, 3, 4)
# A bound on memory and time, since a fit compares every two words that it is offered.
MOST_OFFERED = 40_000


@dataclass(frozen=True)
class Sources:
    """All that a matcher knows besides the rule and the text."""

    knowledge: KnowledgeBase
    # Of the text, and of concepts.
    language: str
    label_language: str
    space: TokenSpace | None
    # Whether words come in pieces. If not, “-ly” is any word that ends so.
    has_pieces: bool
    # Whether places are whole texts. There a quoted word is a phrase, and its forms and capitals are all one.
    are_texts: bool = False

    def term(self, concept: str) -> int:
        return int(self.knowledge.find_words([concept], self.label_language)[0])


class Meanings:
    def __init__(self, pieces: Sequence[Piece], sources: Sources) -> None:
        self._pieces, self._sources, self.is_english = pieces, sources, sources.language.lower() == "en"
        self.lemma: Callable[[str], str] = lemma_of if self.is_english else str.lower
        if sources.are_texts:
            self.lemma = partial(form_of, is_english=self.is_english)
        # A word in pieces is known at its last.
        self._spellings = [[each.spelling, *[each.word] * bool(each.stem and each.ends_word)] for each in pieces]
        self._exact = _Index(self._spellings)
        self._lemmas = _Index(list(map(self.lemma, each)) for each in self._spellings)
        self._classes = _Index(classes_of_piece(piece, self.is_english) for piece in pieces)
        self._rare: Container[str] = ()
        self._is_asked: Bools = np.ones(len(pieces), bool)

    def for_fitting(self, counts: Floats, is_asked: Bools) -> Self:
        """From how often each piece is met, and whether any rule will be tried on it.

        Rare words are then not offered. They are near no other word, and nor are the pieces that nobody asks about.
        """
        if len(self._exact.keys) <= MOST_OFFERED:
            return self
        narrowed, order = copy(self), np.argsort(-(self._exact.matrix @ counts), kind="stable")
        narrowed._rare = {self._exact.keys[key] for key in order[MOST_OFFERED:].tolist()}
        narrowed._is_asked = is_asked
        vars(narrowed).pop("_embedded", None)  # It may have been made for all words.
        return narrowed

    def offered(self) -> list[Item]:
        """Every word, pattern and class that some piece has."""
        words = [*(key for key in self._exact.keys if key not in self._rare), *self._affixes(AFFIX_LENGTHS).keys]
        return [
            *(Item("word", text) for text in dict.fromkeys(words)),
            *(Item("class", name) for name in self._classes.keys),
        ]

    def parts(self, item: Item) -> list[Item]:
        """The words that a whole text must have, if the item is a phrase. Else nothing."""
        is_phrase = self._sources.are_texts and item.kind == "word" and not self._pattern(item)
        return [Item("word", word) for word in counted_words(item.text, self.is_english)] if is_phrase else []

    def gist(self, rule: Rule) -> Hashable:
        """Equal for rules that say the same, as “pending transfer” and “my transfer is pending” do."""
        return frozenset(self.lemma(word.text) for item in rule.items for word in self.parts(item)) or rule

    def literal(self, items: Sequence[Item]) -> Sparse:
        """Items × pieces, 1 where the piece is the very word, or has the pattern, class or concept."""
        words, classes = ([item.text if item.kind == kind else "" for item in items] for kind in ("word", "class"))
        patterns = list(map(self._pattern, items))
        affixes = self._affixes({len(each) - 1 for each in patterns if each})
        found = self._exact[words] + affixes[patterns] + self._classes[classes]
        concepts = {place: self._terms_of(item.text) for place, item in enumerate(items) if item.kind == "concept"}
        if concepts:
            rows = np.repeat(list(concepts), list(map(len, concepts.values())))
            terms, members = self._terms
            found += indicator(rows, np.concatenate(list(concepts.values())), (len(items), len(terms.ids))) @ members
        return found.minimum(1)

    def matrix(self, items: Sequence[Item], is_loose: bool) -> Sparse:
        """Items × pieces, from 0 to 1."""
        words = [item.text if item.kind == "word" and not self._pattern(item) else "" for item in items]
        other_form = 1 if self._sources.are_texts else OTHER_FORM
        found = self.literal(items).maximum(other_form * self._lemmas[map(self.lemma, words)])
        if is_loose and self._sources.space and any(words) and self._pieces:
            found = found.maximum(self._near(words, self._sources.space))
        return sparse.csr_array(found, dtype=np.float32)

    def _near(self, words: list[str], space: TokenSpace) -> Sparse:
        index, directions, rarities = self._embedded
        wanted = _Index([word] for word in words)
        if len(wanted.keys) > len(index.keys) / 2 and set(wanted.keys) <= set(index.keys):  # As when rules are fitted.
            return index.chosen(words) @ space.nearness(None, directions, rarities) @ index.matrix
        return wanted.chosen(words) @ space.nearness(wanted.keys, directions, rarities) @ index.matrix

    def _pattern(self, item: Item) -> str:
        if item.shares_quotes and item.text[0] == "-" and not self._sources.has_pieces:
            return f"*{item.text[1:].lower()}"
        return item.text.lower() * item.is_pattern

    def _affixes(self, lengths: Iterable[int]) -> "_Index":
        def of(piece: Piece) -> list[str]:
            word = piece.word.lower()
            starts = [f"{word[:length]}*" for length in lengths if length <= len(word) and not piece.stem]
            return starts + [f"*{word[-length:]}" for length in lengths if length < len(word) and piece.ends_word]

        return _Index(map(of, self._pieces) if lengths else [[]] * len(self._pieces))

    @cached_property
    def _embedded(self) -> tuple["_Index", Floats, Floats]:
        assert self._sources.space
        asked = zip(self._spellings, self._is_asked.tolist(), strict=True)
        index = _Index(each[:1] * (is_asked and each[0] not in self._rare) for each, is_asked in asked)
        return index, *self._sources.space.embed(index.keys)

    @cached_property
    def _terms(self) -> tuple[Vocabulary, Sparse]:
        """The graph's terms that whole words meet, as they stand or as lemmas, and terms × pieces."""
        index = _Index([each.word, self.lemma(each.word)] * each.ends_word for each in self._pieces)
        found = self._sources.knowledge.find_words(index.keys, self._sources.language)
        ids = np.unique(found[found >= 0])
        meets = indicator(
            np.where(found >= 0, ids.searchsorted(found), -1), np.arange(len(found)), (len(ids), len(found))
        )
        return Vocabulary(ids, ids, []), meets @ index.matrix

    def _terms_of(self, concept: str) -> Ints:
        term, (terms, _) = self._sources.term(concept), self._terms
        if not len(terms.ids):
            return terms.ids
        words, relations = concept_words(self._sources.knowledge, terms, term)
        is_telling = np.array([not (each in MISLEADING or is_denial(each)) for each in relations], bool)
        return np.concatenate([words[is_telling], np.flatnonzero(terms.ids == term)])


class _Index:
    """From the keys that each piece has, the pieces that each key has."""

    def __init__(self, keys: Iterable[Sequence[str]]) -> None:
        numbers: dict[str, int] = defaultdict(count().__next__)
        found = [[numbers[key] for key in each if key] for each in keys]
        pieces = np.repeat(np.arange(len(found)), list(map(len, found)))
        self._numbers, self.keys = dict(numbers), list(numbers)
        self.matrix = indicator(
            np.array([key for each in found for key in each], int), pieces, (len(numbers), len(found))
        )

    def __getitem__(self, keys: Iterable[str]) -> Sparse:
        return self.chosen(keys) @ self.matrix

    def chosen(self, keys: Iterable[str]) -> Sparse:
        """These keys × all keys, 1 where they are the same."""
        numbers = np.array([self._numbers.get(key, -1) for key in keys], int)
        return indicator(np.arange(len(numbers)), numbers, (len(numbers), len(self.keys)))
