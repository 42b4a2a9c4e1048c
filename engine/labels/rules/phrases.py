"""The words of a phrase, and how far a whole text that has some of them says it."""

import unicodedata

from engine.core.arrays import Bools, Floats
from engine.knowledge.word_classes import is_function_word, lemma_of
from engine.labels.rules.places import WHOLE_WORD

# From this strength, a name is true of a text. Two words of three reach it, but “card” does not for “card stolen”.
SAID = 0.2

_DENIALS = frozenset(("cannot", "cant", "dont", "doesnt", "didnt", "isnt", "wasnt", "hasnt", "havent", "wont"))


def form_of(word: str, is_english: bool) -> str:
    """What a word shares with all its forms. To a whole text, “doesn't” and “won't” are both “not”."""
    word = unicodedata.normalize("NFC", word).replace("’", "'").lower()
    if not is_english:
        return word
    return "not" if word.endswith("n't") or word in _DENIALS else lemma_of(word.partition("'")[0])


def carries_meaning(form: str, is_english: bool) -> bool:
    return any(map(str.isalnum, form)) and (form == "not" or not (is_english and is_function_word(form)))


def counted_words(phrase: str, is_english: bool) -> list[str]:
    """One of each form. Function words count only in a phrase that has no others."""
    words = {form_of(word, is_english): word for word in WHOLE_WORD.findall(phrase)}
    return [word for form, word in words.items() if carries_meaning(form, is_english)] or list(words.values())


def is_said(strengths: Floats, are_texts: bool = True) -> Bools:
    """Where a rule is true."""
    return strengths >= SAID if are_texts else strengths > 0


def phrase_strength(share: Floats) -> Floats:
    """From the share of its words that a text has."""
    return share**3
