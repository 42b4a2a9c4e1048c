"""A user's text as the sentences and spans that a model is to make rows for."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from engine.models.context import Context
from engine.models.special_tokens import USUAL_SPECIAL_TOKENS
from engine.models.windows import PieceCutter
from engine.vectors.corpus import word_spans
from engine.vectors.occurrence_index import owners

# Several windows of any model. It bounds the memory that one line takes, and the text shown round a word.
MAX_PASSAGE = 20_000

_LAST_SENTENCE_END = re.compile(r".*[.!?。]\s", re.DOTALL)
_LAST_SPACE = re.compile(r".*\s", re.DOTALL)


def passages(lines: Iterable[str]) -> Iterator[str]:
    """The lines that are not blank. A very long one comes in parts, which end with a sentence where they can."""
    for line in lines:
        start = 0
        while len(line) - start > MAX_PASSAGE:
            limits = start + MAX_PASSAGE // 2, start + MAX_PASSAGE
            cut = _LAST_SENTENCE_END.match(line, *limits) or _LAST_SPACE.match(line, *limits)
            yield from filter(None, [line[start : (start := cut.end() if cut else limits[1])].strip()])
        yield from filter(None, [line[start:].strip()])


def whole_words(sentence: str, special: re.Pattern[str] = USUAL_SPECIAL_TOKENS) -> Context:
    return Context(sentence, word_spans(sentence, special), special=special)


def spans_of(unit: str | None, cutter: PieceCutter | None, sentence: str) -> Context:
    """What gets a row: each word, each piece or the whole sentence. With no cutter, words stand in for pieces."""
    special = cutter.special if cutter else USUAL_SPECIAL_TOKENS
    if unit == "sentence":
        return Context(sentence, [(0, len(sentence))], special=special)
    return cutter.pieces(sentence) if cutter and unit == "piece" else whole_words(sentence, special)


class Thinning:
    """Keeps at most `per_word` rows of each word, drawn evenly from the whole text, and all rows of rarer ones."""

    def __init__(self, contexts: Iterable[Context], fold: Callable[[str], str], per_word: int, seed: int) -> None:
        self._per_word, self._seed = per_word, seed
        spellings = Counter(spelling for context in contexts for _, spelling in owners(context, by_sentence=False))
        self._word_of = {spelling: fold(spelling) for spelling in spellings}
        self._counts = Counter[str]()
        for spelling, count in spellings.items():
            self._counts[self._word_of[spelling]] += count
        self.total = spellings.total()
        self.drops_any = max(self._counts.values(), default=0) > per_word

    def apply(self, contexts: Iterable[Context]) -> Iterator[Context]:
        """Given the same contexts again. Each row is kept with the chance that fills its word's quota exactly."""
        draw, unseen, kept = random.Random(self._seed).random, self._counts.copy(), Counter[str]()
        for context in contexts:
            places = []
            for place, spelling in owners(context, by_sentence=False):
                word = self._word_of.get(spelling, "")
                if draw() * unseen[word] < self._per_word - kept[word]:
                    places.append(place)
                    kept[word] += 1
                unseen[word] -= 1
            yield context.only(places)
