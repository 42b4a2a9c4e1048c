"""A sentence, with the parts of it that rows stand for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Self

from engine.models.special_tokens import USUAL_SPECIAL_TOKENS

# Where some characters start and end in a sentence.
Span = tuple[int, int]


@dataclass(frozen=True)
class Context:
    """Each span has a row."""

    sentence: str
    spans: list[Span]
    # Where rows are a tokenizer's pieces: the number of each. Spans cannot tell, as pieces may share a character.
    pieces: list[int] | None = None
    # What is not a word in it.
    special: re.Pattern[str] = USUAL_SPECIAL_TOKENS

    @classmethod
    def of_tokens(cls, tokens: Sequence[str], chosen: Iterable[int] | None = None) -> Self:
        """The tokens joined by spaces, with a span for each chosen one, or for all. A token may be several words."""
        starts = [0, *accumulate(len(token) + 1 for token in tokens)]
        places = range(len(tokens)) if chosen is None else chosen
        return cls(" ".join(tokens), [(starts[place], starts[place + 1] - 1) for place in places])

    @property
    def spellings(self) -> list[str]:
        return [self.sentence[start:end] for start, end in self.spans]

    def only(self, places: Sequence[int]) -> "Context":
        pieces = self.pieces and [self.pieces[place] for place in places]
        return replace(self, spans=[self.spans[place] for place in places], pieces=pieces)
