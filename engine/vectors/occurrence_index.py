"""Writing the sentences of some occurrences, and finding which rows each word has."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.core.errors import InputError
from engine.files.array_files import growing_array
from engine.models.context import Context
from engine.models.special_tokens import blanked
from engine.vectors.batches import MAX_WORDS
from engine.vectors.corpus import word_spans
from engine.vectors.occurrences import (
    PLACES_FILE,
    TEXT_FILE,
    TEXT_STARTS_FILE,
    WORD_ROWS_FILE,
    WORD_STARTS_FILE,
)

MAX_ROWS = 100_000_000

_PUNCTUATION = " \t\n.,;:!?\"'()“”‘’"
# Where such a thing is the whole of a row's span, it is a special token of some model.
_BRACKETED = re.compile(r"</?[^\W\d][^\s<>]*>|\[/?[A-Z_]{3,}\d*\]|\[unused\d+\]")


@dataclass(frozen=True)
class WordIndex:
    """Pairs of a row and a word that it belongs to, in order of row."""

    # What a row stands for: a word, a piece or a sentence.
    unit: str
    row_count: int
    sentence_count: int
    rows: Ints
    words: Ints
    # Each word as it is most often spelled.
    spellings: list[str]

    def save(self, folder: Path, is_usable: Bools | None = None, is_kept: Bools | None = None) -> list[str]:
        """Write each word's rows that are usable and kept, and return the words that have any, most frequent first."""
        rows, words = self._among(is_usable)
        order = np.argsort(-np.bincount(words, minlength=len(self.spellings)), kind="stable")
        rows, words = replace(self, rows=rows, words=words)._among(is_kept)
        if not len(rows):
            raise _no_words()
        counts = np.bincount(words, minlength=len(self.spellings))
        np.save(folder / WORD_ROWS_FILE, rows[shuffled_by_word(np.argsort(order).astype(np.int32)[words])])
        order = order[counts[order] > 0]
        np.save(folder / WORD_STARTS_FILE, np.concatenate([[0], np.cumsum(counts[order])]))
        return [self.spellings[word] for word in order.tolist()]

    def _among(self, is_wanted: Bools | None) -> tuple[Ints, Ints]:
        pairs = slice(None) if is_wanted is None else is_wanted[self.rows]
        return self.rows[pairs], self.words[pairs]


def _no_words() -> InputError:
    return InputError("No words", "The text holds no word that has a row. Check that it is the right file.")


def shuffled_by_word(words: Ints, seed: int = 0) -> Ints:
    """The order that sorts `words`, with equal ones in a seeded random order."""
    shuffle = np.random.default_rng(seed).permutation(len(words))
    return shuffle[np.argsort(words[shuffle], kind="stable")]


def save_contexts(folder: Path, contexts: Iterable[Context], fold: Callable[[str], str], unit: str) -> WordIndex:
    """Write the sentences and spans. Spellings that `fold` makes equal are one word."""
    places, text_starts = [array("i") for _ in range(3)], array("q", [0])
    rows, spelling_ids, spellings = array("i"), array("i"), dict[str, int]()
    with growing_array(folder / TEXT_FILE, np.uint8) as append_text:
        for context in contexts:
            # JSON can hold half of a character, which UTF-8 cannot.
            text = context.sentence.encode(errors="replace")
            for offset, spelling in owners(replace(context, sentence=text.decode()), unit == "sentence"):
                rows.append(len(places[0]) + offset)
                spelling_ids.append(spellings.setdefault(spelling, len(spellings)))
            places[0].extend([len(text_starts) - 1] * len(context.spans))
            places[1].extend([start for start, _ in context.spans])
            places[2].extend([end for _, end in context.spans])
            append_text(np.frombuffer(text, np.uint8))
            text_starts.append(text_starts[-1] + len(text))
            if len(rows) > MAX_ROWS or len(spellings) > MAX_WORDS:
                limit = f"At most {MAX_ROWS:,} occurrences of {MAX_WORDS:,} distinct words are read."
                raise InputError("Too many occurrences", f"{limit} Use part of the text.")
    if not rows:
        raise _no_words()
    np.save(folder / PLACES_FILE, np.array(places, np.int32))
    np.save(folder / TEXT_STARTS_FILE, np.asarray(text_starts))
    word_of, commonest = _merge_spellings(list(spellings), np.bincount(np.asarray(spelling_ids)), fold)
    return WordIndex(unit, len(places[0]), len(text_starts) - 1, np.asarray(rows), word_of[spelling_ids], commonest)


def owners(context: Context, by_sentence: bool) -> Iterator[tuple[int, str]]:
    """Pairs of a span's place in the list and a word that it belongs to. A special token belongs to none."""
    text = blanked(context.sentence, context.special)
    words = word_spans(text)
    starts = [start for start, _ in words]
    for place, (start, end) in enumerate(context.spans):
        if by_sentence:
            inside = (text[first:last] for first, last in words if start <= first < end)
            yield from ((place, word) for word in {word.casefold(): word for word in inside}.values())
        elif (spelling := text[start:end].strip()) and not _BRACKETED.fullmatch(spelling):
            first, last = words[at - 1] if (at := bisect_right(starts, end - 1)) else (0, 0)
            # A piece of a word, or a word with the punctuation that it was written with.
            is_one_word = last > start and not (text[start:first] + text[last:end]).strip(_PUNCTUATION)
            yield place, text[first:last] if is_one_word else spelling


def _merge_spellings(spellings: list[str], counts: Ints, fold: Callable[[str], str]) -> tuple[Ints, list[str]]:
    """The word of each spelling, and the commonest spelling of each word."""
    word_of, words, commonest = np.zeros(len(spellings), np.int32), dict[str, int](), list[str]()
    for place in np.argsort(-counts, kind="stable").tolist():
        word_of[place] = word = words.setdefault(fold(spellings[place]), len(words))
        if word == len(commonest):
            commonest.append(spellings[place])
    return word_of, commonest
