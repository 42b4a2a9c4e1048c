"""The terms that descriptions and bases meet in: words, single marks, and the classes and positions of rules."""

import unicodedata
from typing import Literal, get_args

import regex

from engine.knowledge.word_classes import lemma_of

# Where a term stands, as seen from a place where the base fires. The last is what the model then says.
Side = Literal["on", "after", "before", "near", "leads to"]
SIDES: tuple[Side, ...] = get_args(Side)

OPENING_QUOTE, CLOSING_QUOTE = "an opening quote", "a closing quote"

_TOKEN = regex.compile(r"(?:(?<=\w)|^)'(?:s|t|re|ve|ll|d|m)\b|[^\W_]+|\S")
_STRAIGHT = str.maketrans("“”„‘’", '"""\'\'')


def tokens(text: str) -> list[str]:
    """Words in lower case, the endings of contractions, and single marks."""
    return list(_TOKEN.findall(unicodedata.normalize("NFC", text).translate(_STRAIGHT).lower()))


def is_word(token: str) -> bool:
    return any(map(str.isalnum, token))


def forms(token: str, is_english: bool) -> list[str]:
    """The token, and its dictionary form if that differs."""
    return list(dict.fromkeys([token, lemma_of(token) if is_english else token]))


def class_term(name: str) -> str:
    """The term of a class or position. Only such a term holds a space, so that it is never taken for a word."""
    return name if " " in name else f"{name} "


def is_class(term: str) -> bool:
    return " " in term


def shown(side: Side, term: str) -> str:
    name = term.strip() if is_class(term) else f"“{term}”"
    return name if side == "on" else f"{side} {name}"
