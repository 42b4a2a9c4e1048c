"""Bases whose words share a way of being written: a start, an ending, a script, capitals or digits."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count

import numpy as np
from scipy.special import rel_entr

from engine.core.arrays import Bools, Floats, Ints, unit_rows
from engine.core.threads import blocks
from engine.labels.fit import LEADING_WORDS, NEARLY_ALL, rank_weights
from engine.labels.records import LISTED_WORDS
from engine.labels.top_words import BLOCK_ROWS, TopWords, entries, indicator, weighted_rows

# Enough for “tion” and “ness”.
LONGEST_PART = 4
# With only the listed words, chance patterns pass: rum, neo, rom would be “starts with r”.
DEPTH = 20
# In nats, against words drawn at random. There are thousands of patterns to try, and without it
# antique, cloisonne, vase would be “ends in e”.
LEAST_SURPRISE = 12
NUMBERS = "numbers"
_SCRIPT_NAMES = {"CJK": "Chinese", "HIRAGANA": "Japanese", "KATAKANA": "Japanese", "HANGUL": "Korean"}


@cache
def script_of(character: str) -> str:
    """The writing system of a letter, from its Unicode name, or "" for any other character."""
    first = unicodedata.name(character, "").partition(" ")[0] if character.isalpha() else ""
    return _SCRIPT_NAMES.get(first, first.title())


def _patterns(word: str) -> Iterator[str]:
    lower = word.lower()
    if not word.isdigit():
        for length in range(1, min(LONGEST_PART, len(lower) - 1) + 1):
            yield f"starts with “{lower[:length]}”"
            yield f"ends in “{lower[-length:]}”"
    if word != lower:
        yield "in capitals" if word.isupper() else "capitalised" if word[0].isupper() else "mixed capitals"
    if script := script_of(word[:1] or " "):
        yield f"{script} script"
    if not word.isalpha():
        if any(map(str.isdigit, word)):
            yield "with digits" if any(map(str.isalpha, word)) else NUMBERS
        elif not any(map(str.isalpha, word)):
            yield "symbols"
        elif "-" in word:
            yield "hyphenated"


class SpellingPatterns:
    def __init__(self, spellings: Sequence[str]) -> None:
        numbers: dict[str, int] = defaultdict(count().__next__)
        found = [[numbers[pattern] for pattern in _patterns(word)] for word in spellings]
        self._numbers, self._names = dict(numbers), list(numbers)
        words = np.repeat(np.arange(len(found)), list(map(len, found)))
        columns = np.array([number for each in found for number in each], np.int32)
        self._matrix = indicator(words, columns, (len(found), len(numbers)))
        self._rates = self._matrix.sum(axis=0) / len(found)

    def best(self, top: TopWords) -> tuple[list[str], Floats]:
        """For each base the pattern that is least likely by chance and its surprise, or "" and 0."""
        names, surprises = [""] * top.base_count, np.zeros(top.base_count)
        for block in blocks(top.base_count, BLOCK_ROWS):
            words = top.leading(DEPTH, block)
            listed = (weighted_rows(words[:, :LISTED_WORDS], 1, top.word_count) @ self._matrix).tocoo()
            bases, patterns = (each[listed.data >= NEARLY_ALL] for each in (listed.row, listed.col))
            drawn, rates = (words >= 0).sum(axis=1)[bases], self._rates[patterns]
            shares = entries(self._matrix, words[bases], patterns[:, None]).sum(axis=1) / drawn
            # The exponent of Chernoff's bound on the binomial tail.
            found = np.where(shares > rates, drawn * (rel_entr(shares, rates) + rel_entr(1 - shares, 1 - rates)), 0)
            for base, pattern, surprise in zip((bases + block.start).tolist(), patterns, found, strict=True):
                if surprise > max(LEAST_SURPRISE, surprises[base]):
                    names[base], surprises[base] = self._names[pattern], surprise
        return names, surprises

    def have(self, words: Ints, patterns: Sequence[str]) -> Bools:
        """Whether each row of words has its pattern. None has ""."""
        return entries(self._matrix, words, np.array([self._numbers.get(each, -1) for each in patterns])[:, None]) > 0

    def nearness(self, top: TopWords, patterns: Sequence[str], directions: Floats) -> Floats:
        """For each base, the cosine of its leading words' mean with that of all the words that have its pattern."""
        found, bases = np.zeros(top.base_count), np.flatnonzero(list(map(bool, patterns)))
        columns, places = np.unique(
            np.array([self._numbers[each] for each in patterns if each], int), return_inverse=True
        )
        means, words = unit_rows(self._matrix[:, columns].T @ directions), top.leading(LEADING_WORDS)[bases]
        for block in blocks(len(bases), BLOCK_ROWS):
            leading = unit_rows(weighted_rows(words[block], rank_weights(LEADING_WORDS), top.word_count) @ directions)
            found[bases[block]] = np.einsum("ij,ij->i", leading, means[places[block]])
        return found
