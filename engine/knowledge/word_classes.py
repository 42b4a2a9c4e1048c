"""What an English word mainly is: a kind of name, a part of speech, an inflection. Graphs say little of these."""

import lzma
from functools import cache
from pathlib import Path

WORD_LISTS_PATH = Path(__file__).with_name("word_lists") / "english.tsv.xz"
NAME_CLASSES = ("first name", "surname", "city", "country", "US state", "nationality", "month", "weekday")
CLASSES = (
    *NAME_CLASSES,
    *("proper noun", "noun", "plural noun"),
    *("verb", "past-tense verb", "past participle", "-ing verb", "third-person verb"),
    *("adjective", "comparative", "superlative", "adverb", "number word"),
    *("preposition", "pronoun", "determiner", "modal", "conjunction"),
)

_FUNCTION_CLASSES = frozenset(("preposition", "pronoun", "determiner", "modal", "conjunction"))
_AUXILIARIES = ("be", "have", "do", "not")

# A word's classes, the letters to cut from its end, and the ending that then makes its lemma.
Entry = tuple[tuple[str, ...], int, str]


def classes_of(word: str) -> tuple[str, ...]:
    """The classes of the word's main reading, in the order of CLASSES. “Bush” is a surname, and “bush” a noun."""
    return _entry(word)[0]


def lemma_of(word: str) -> str:
    """The dictionary form of the word's main reading in lower case, or else the word in lower case."""
    _, cut, ending = _entry(word)
    lowered = word.lower()
    return lowered[: len(lowered) - cut] + ending


def is_function_word(word: str) -> bool:
    return not _FUNCTION_CLASSES.isdisjoint(classes_of(word)) or lemma_of(word) in _AUXILIARIES


def _entry(word: str) -> Entry:
    entries = _entries()
    return entries.get(word) or entries.get(word.lower()) or ((), 0, "")


@cache
def _entries() -> dict[str, Entry]:
    """A line of the file has an entry and all its words. A capitalised word is there only if it reads differently."""
    entries: dict[str, Entry] = {}
    for line in lzma.decompress(WORD_LISTS_PATH.read_bytes()).decode().splitlines():
        classes, cut, ending, words = line.split("\t")
        entries.update(dict.fromkeys(words.split(), (tuple(classes.split(",")), int(cut), ending)))
    return entries
