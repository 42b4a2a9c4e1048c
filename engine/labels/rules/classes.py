"""The classes that a rule can name beside the graph's concepts: those of English words, and those of spelling."""

from collections.abc import Callable

from engine.knowledge.word_classes import CLASSES, classes_of
from engine.labels.rules.places import LINE_BREAK, Piece

_OF_NUMBERS: dict[str, Callable[[str], bool]] = {
    "a number": lambda _: True,
    "a digit": lambda word: len(word) == 1,
    "a 2-digit number": lambda word: len(word) == 2,
    "a 3-digit number": lambda word: len(word) == 3,
    "a year": lambda word: len(word) == 4 and "1100" <= word < "2100",
    "a round number": lambda word: len(word) > 1 and word.endswith("0"),
}
_OF_WORDS: dict[str, Callable[[Piece], bool]] = {
    "a capitalised word": lambda piece: piece.word[0].isupper(),
    "a lower-case word": lambda piece: piece.word[0].islower(),
    "a word in capitals": lambda piece: len(piece.word) > 1 and piece.word.isupper(),
    "a letter": lambda piece: len(piece.word) == 1,
    "a first piece": lambda piece: not piece.stem and not piece.ends_word,
    "a middle piece": lambda piece: bool(piece.stem) and not piece.ends_word,
    "a last piece": lambda piece: bool(piece.stem) and piece.ends_word,
    "a name's first piece": lambda piece: piece.word[0].isupper() and not piece.stem and not piece.ends_word,
    "a name's last piece": lambda piece: piece.word[0].isupper() and bool(piece.stem) and piece.ends_word,
}
_PUNCTUATION, LINE_BREAK_CLASS = "punctuation", "a line break"
_WITH_ARTICLE = {name: f"{'an' if name[0] in 'aeio-' else 'a'} {name}" for name in CLASSES}

CLASS_NAMES = (*_WITH_ARTICLE.values(), *_OF_NUMBERS, *_OF_WORDS, _PUNCTUATION, LINE_BREAK_CLASS)


def classes_of_piece(piece: Piece, is_english: bool) -> list[str]:
    """A word's own classes go to its last piece, where a model has seen all of it."""
    if not any(map(str.isalnum, piece.text)):
        return [_PUNCTUATION] if piece.text.strip() else [LINE_BREAK_CLASS] * (piece == LINE_BREAK)
    if piece.word.replace(",", "").isdecimal():
        return [name for name, holds in _OF_NUMBERS.items() if holds(piece.word)]
    own = classes_of(piece.word) if piece.ends_word and is_english else ()
    return [*map(_WITH_ARTICLE.__getitem__, own), *(name for name, holds in _OF_WORDS.items() if holds(piece))]
