"""The places that a rule can fire on, and the words round each. All of it follows from the text and its spans."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, Self

import numpy as np
import regex

from engine.core.arrays import Ints
from engine.models.context import Context
from engine.models.special_tokens import blanked

# The ending of “it's”, a word, or one other character. A line break counts, but no other space does.
_WORD = regex.compile(r"(?<=\w)['’](?:s|t|re|ve|ll|d|m)\b|\w+|[^\w\s]|\n", regex.IGNORECASE)
# Where places are whole texts, “didn't” stays in one piece.
WHOLE_WORD = regex.compile(r"\w+(?:['’]\w+)*|[^\w\s]|\n")
_SENTENCE_ENDS, _QUOTES = frozenset(".!?\n"), frozenset('"“”')

# What can be true of a place whatever stands in it. Each is a bit of `Places.positions`.
POSITIONS = (
    "opening the text",
    "early in the text",
    "opening a sentence",
    "early in a sentence",
    "late in a sentence",
    "in quotes",
    "in brackets",
    "with no space before",
    "when repeated",
)
# In words.
EARLY, EARLY_IN_TEXT, LATE = 4, 8, 16


class Piece(NamedTuple):
    """What stands in a place: a whole word, or a piece of one."""

    text: str
    # The earlier pieces of its word.
    stem: str = ""
    ends_word: bool = True

    @property
    def word(self) -> str:
        """Its word so far."""
        return self.stem + self.text

    @property
    def spelling(self) -> str:
        """As a rule quotes it."""
        return f"-{self.text}" if self.stem else self.text


LINE_BREAK = Piece("\n")


@dataclass(frozen=True)
class Places:
    # Whether each place is a whole text, in which all its words stand.
    are_texts: bool
    # The distinct ones. The arrays refer to them by number.
    pieces: list[Piece]
    # The texts' words and punctuation marks, one text after another, and where each text starts among them.
    words: Ints
    text_starts: Ints
    # For each place: its text, what stands in it, and what comes just before, or -1.
    texts: Ints
    own: Ints
    previous: Ints
    # The first of `words` that it touches, and the one after the last.
    firsts: Ints
    ends: Ints
    positions: Ints

    def __len__(self) -> int:
        return len(self.own)

    @classmethod
    def of(cls, contexts: Iterable[Context], are_texts: bool = False) -> Self:
        numbers: dict[tuple[str, str, bool], int] = defaultdict(count().__next__)
        words, text_starts, places = array("i"), [0], array("i")
        for number, context in enumerate(contexts):
            text, offset = blanked(context.sentence, context.special), len(words)
            found = list((WHOLE_WORD if are_texts else _WORD).finditer(text))
            starts, ends = [each.start() for each in found], [each.end() for each in found]
            words.extend([numbers[each[0], "", True] for each in found])
            text_starts.append(len(words))
            positions = [*_positions(text, found[:1] if are_texts else found), 0]
            for start, end in context.spans:
                start -= start == end and text[end - 1 : end] == LINE_BREAK.text  # Its span is empty, like any blank's.
                first, last = bisect_right(ends, start), bisect_left(starts, end)
                stem = text[starts[first] : start] if first < last else ""
                own = numbers["" if are_texts else text[start:end], stem, first >= last or ends[last - 1] <= end]
                previous = numbers[stem, "", False] if stem else words[offset + first - 1] if first else -1
                places.extend((number, own, previous, offset + first, offset + last, positions[first]))
        columns = np.ascontiguousarray(np.asarray(places, np.int32).reshape(-1, 6).T)
        pieces = [Piece(*each) for each in numbers]
        return cls(are_texts, pieces, np.asarray(words), np.array(text_starts, np.int32), *columns)


def _positions(text: str, words: list[regex.Match]) -> Iterable[int]:
    into_sentence, is_quoted, depth, seen = 0, False, 0, set[str]()
    for number, match in enumerate(words):
        word, start = match[0], match.start()
        is_attached = start > 0 and not text[start - 1].isspace()
        truths = (
            number == 0,
            number < EARLY_IN_TEXT,
            into_sentence == 0,
            into_sentence < EARLY,
            into_sentence >= LATE,
            is_quoted,
            depth > 0,
            is_attached,
            word in seen,
        )
        yield sum(1 << bit for bit, is_true in enumerate(truths) if is_true)
        seen.add(word)
        depth = max(0, depth + (word in "([") - (word in ")]"))
        if word in _QUOTES:
            is_quoted = word == "“" or (word == '"' and not is_quoted and text[start + 1 : start + 2].strip() != "")
        if (word in _SENTENCE_ENDS and not text[start + 1 : start + 2].isalnum()) or word == "\n":
            into_sentence = 0
        elif into_sentence or word[-1].isalnum():
            into_sentence += 1
