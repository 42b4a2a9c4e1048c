"""Cutting from a base's texts the phrases that could name it."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from math import inf
from typing import NamedTuple

import regex

from engine.knowledge.word_classes import classes_of
from engine.labels.rules.phrases import carries_meaning, form_of
from engine.labels.rules.places import WHOLE_WORD

LONGEST_PHRASE = 48
# The flaw of two words that follow each other in only one of the texts.
ODD_TURN = 0.4
# Bounds on time and memory: so many characters of a text are read, and so many texts are kept once read.
_MOST_READ, _KEPT_TEXTS = 2_000, 20_000

# No phrase is cut inside one of these: “top-up”, “didn't”, “£1.50”.
_WORD = regex.compile(
    r"\p{Sc}?\b(?!(?<=['’])s\b)\w+(?:(?:[-'’/&]|(?<=\d)[.,:](?=\d)|(?<=\b\w)\.(?=\w\b))\w+)*[%\p{Sc}]?"
)
# English function words that may open a phrase inside a sentence, and those that may close one.
_OPENERS, _PARTICLES = ("my", "no", "not", "a", "an", "the"), ("up", "out", "off")
_QUESTION_WORDS = ("why", "how", "what", "where", "which", "who")


class Phrase(NamedTuple):
    text: str
    # The forms of all its words, and of those that a text must have.
    forms: frozenset[str]
    counted: frozenset[str]
    # How badly it reads: about 1 for each end that is torn from its neighbour, and more for odd turns.
    flaws: float
    # Whether it opens and closes on words that carry meaning.
    is_bare: bool


# The forms of two words that follow each other.
_Turn = tuple[frozenset[str], frozenset[str]]


class _Word(NamedTuple):
    text: str
    lowered: str
    forms: frozenset[str]
    counted: frozenset[str]
    is_content: bool
    # Whether it joins one part of a sentence to the next, as “and”, “for” and “that” do.
    is_joint: bool


class _Clause(NamedTuple):
    """Words that no punctuation parts, and the flaw of opening and of closing a phrase on each."""

    words: list[_Word]
    openings: list[float]
    closings: list[float]


class PhraseCutter:
    """`spellings` are the words of all the texts."""

    def __init__(self, spellings: Container[str], is_english: bool) -> None:
        self._spellings, self._is_english = spellings, is_english
        self._word, self._clauses = lru_cache(None)(self._read_word), lru_cache(_KEPT_TEXTS)(self._read_clauses)

    def phrases(self, texts: Sequence[str], typical: Container[str]) -> list[Phrase]:
        """Each once, where it reads best. All their counted forms are `typical`."""
        read = [self._clauses(text) for text in dict.fromkeys(texts)]
        turns = Counter(
            turn
            for clauses in read
            for turn in {(one.forms, two.forms) for clause in clauses for one, two in pairwise(clause.words)}
        )
        best: dict[str, Phrase] = {}
        for phrase in (each for clauses in read for clause in clauses for each in _cut(clause, typical, turns)):
            if (known := best.get(key := phrase.text.lower())) is None or phrase.flaws < known.flaws:
                best[key] = phrase
        return list(best.values())

    def _read_clauses(self, text: str) -> list[_Clause]:
        clauses: list[list[_Word]] = []
        end = 0
        for match in _WORD.finditer(text[:_MOST_READ]):
            word = match[0]
            if not clauses or text[end : match.start()].strip(" \xa0"):
                clauses.append([])
                # A capital that only opens the clause goes.
                if word != "I" and word[:2] != "I'" and word == word.capitalize() and word.lower() in self._spellings:
                    word = word.lower()
            clauses[-1].append(self._word(word))
            end = match.end()
        return [
            _Clause(words, list(map(_opening, [None, *words], words)), list(map(_closing, words, [*words[1:], None])))
            for words in clauses
        ]

    def _read_word(self, text: str) -> _Word:
        lowered, forms = text.lower(), frozenset(form_of(each, self._is_english) for each in WHOLE_WORD.findall(text))
        counted = frozenset(form for form in forms if carries_meaning(form, self._is_english))
        is_joint = not {"preposition", "conjunction"}.isdisjoint(classes_of(lowered)) and lowered not in _PARTICLES
        is_joint |= lowered in ("that", "when", "so", *_QUESTION_WORDS)
        return _Word(text, lowered, forms, counted, bool(counted - {"not"}), is_joint and self._is_english)


def _cut(clause: _Clause, typical: Container[str], turns: Counter[_Turn]) -> Iterator[Phrase]:
    words = clause.words
    is_typical = [all(form in typical for form in word.counted) for word in words]
    for first, opening in enumerate(clause.openings):
        text, forms, counted, flaws = "", frozenset[str](), frozenset[str](), opening
        for last in range(first, len(words) if opening < inf else 0):
            word, text = words[last], f"{text} {words[last].text}".lstrip()
            if not is_typical[last] or len(text) > LONGEST_PHRASE:
                break
            forms, counted = forms | word.forms, counted | word.counted
            flaws += ODD_TURN * (last > first and turns[words[last - 1].forms, word.forms] < 2)
            if counted - {"not"} and (closing := clause.closings[last]) < inf:
                # What opens like a sentence sounds worse for being cut short.
                closing *= 1 if words[first].is_content else 2
                yield Phrase(text, forms, counted, flaws + closing, words[first].is_content and word.is_content)


def _opening(before: _Word | None, word: _Word) -> float:
    if word.is_joint and word.lowered not in _QUESTION_WORDS:
        return inf
    if not before:
        return 0
    if before.is_joint and before.lowered in _QUESTION_WORDS:
        return inf
    if before.is_joint and (word.is_content or word.lowered in (*_OPENERS, "i")):
        return 0
    if word.is_content:
        return before.is_content
    return 0.5 if word.lowered in _OPENERS else inf


def _closing(word: _Word, after: _Word | None) -> float:
    if not after:
        return 0
    if word.is_joint or not (word.is_content or word.lowered in _PARTICLES):
        return inf
    return 0.25 if after.is_joint else 1
