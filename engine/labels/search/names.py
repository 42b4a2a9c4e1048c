"""What English speakers call marks, classes of words and places in a text. Graphs know few of these names."""

import unicodedata
from contextlib import suppress
from functools import cache

from engine.labels.rules.classes import CLASS_NAMES
from engine.labels.rules.places import POSITIONS
from engine.labels.search.terms import CLOSING_QUOTE, OPENING_QUOTE, class_term, tokens

# Names, then the terms that they stand for. Spaces part single words and marks, and a tuple holds the others.
_NAMES: dict[str, str | tuple[str, ...]] = {
    "period, full stop, dot, decimal point, ellipsis": ".",
    "comma": ",",
    "hyphen, dash, en dash, em dash, minus": "- – — ‑",
    "slash, forward slash": "/",
    "apostrophe, single quote": "' 's 't",
    "bracket, parenthesis, parentheses, paren, brace": "( ) [ ] { }",
    "opening bracket, opening parenthesis, open parenthesis, left bracket, opening paren": "( [ {",
    "closing bracket, closing parenthesis, close parenthesis, right bracket, closing paren": ") ] }",
    "quote mark, quotation mark, double quote, inverted comma": '"',
    "opening quote, opening quotation, open quote, start of quotation, start of quote": (OPENING_QUOTE,),
    "closing quote, closing quotation, close quote, end of quotation, end of quote": (CLOSING_QUOTE,),
    "quotation, quoted, quoted speech, direct speech, inside quote": ("in quotes", OPENING_QUOTE, CLOSING_QUOTE),
    "parenthetical, inside parentheses, in parentheses, inside bracket": ("in brackets",),
    "question mark, end of question": "?",
    "exclamation, exclamation mark, exclamation point": "!",
    "at sign, at symbol": "@",
    "currency symbol, currency sign": "$ £ € ¥",
    "end of sentence, sentence end, sentence ending, sentence final, ending sentence": ". ? !",
    "start of sentence, sentence start, sentence initial, sentence opening, starting sentence": ("opening a sentence",),
    "start of text, first token, first word, start of document, start of passage": ("opening the text",),
    "newline, new line, paragraph break": ("a line break",),
    "symbol, punctuation mark": ("punctuation",),
    "repeated, repeat, repetition, second mention, mentioned again": ("when repeated",),
    "middle fragment, middle syllable, mid word, middle of word": ("a middle piece",),
    "fragment, piece, subword, syllable": ("a first piece", "a middle piece", "a last piece"),
    "prefix, start of word, word start, word initial, first syllable, opening piece": ("a first piece",),
    "suffix, end of word, word ending, word final, final piece, last syllable, final syllable": ("a last piece",),
    "capitalized, capital letter, capitalised": ("a capitalised word",),
    "all caps, uppercase, upper case, acronym, abbreviation, initialism": ("a word in capitals",),
    "lowercase": ("a lower-case word",),
    "single letter": ("a letter",),
    "numeral, numeric, numerical": ("a number", "a number word"),
    "two digit": ("a 2-digit number",),
    "three digit": ("a 3-digit number",),
    "four digit": ("a year",),
    "date": ("a month", "a year", "a weekday"),
    "day of week": ("a weekday",),
    "name, proper name": ("a proper noun", "a first name", "a surname"),
    "given name, forename": ("a first name",),
    "last name, family name": ("a surname",),
    "place name, placename": ("a city", "a country", "a US state"),
    "plural": ("a plural noun",),
    "past tense": ("a past-tense verb",),
    "participle, passive": ("a past participle",),
    "gerund, present participle, ing form": ("an -ing verb",),
    "article": "a an the",
    "definite article": "the",
    "indefinite article": "a an",
    "possessive": "'s my your his her its our their",
    "contraction": "'s 't 're 've 'll 'd 'm",
    "negation, negated, negative contraction": "not 't no never",
    "copula": "be",
    "auxiliary": "be have do",
    "infinitive": "to",
    "relative pronoun": "who which that whose",
    "demonstrative": "this that these those",
}
# These say nothing within a name, and so are left out of it.
ARTICLES = frozenset({"a", "an", "the"})
_SAME = {"beginning": "start", "begin": "start"}


def terms_named(words: list[str]) -> tuple[str, ...]:
    """The terms that these words are a name of, also in the plural."""
    name = _key(words)
    return next(filter(None, map(_terms, (name, name.removesuffix("s"), name.removesuffix("es")))), ())


def _key(words: list[str]) -> str:
    return " ".join(_SAME.get(word, word) for word in words if word not in ARTICLES and word != "-")


def _terms(name: str) -> tuple[str, ...]:
    if name in _table():
        return _table()[name]
    with suppress(KeyError):  # Unicode knows the rest, such as “colon” and “dollar sign”.
        mark = unicodedata.lookup(name.replace("symbol", "sign"))[0]
        if unicodedata.category(mark).startswith(("P", "Sc", "Sm")):
            return (mark,)
    return ()


@cache
def _table() -> dict[str, tuple[str, ...]]:
    table: dict[str, tuple[str, ...]] = {_key(tokens(name)): (class_term(name),) for name in (*CLASS_NAMES, *POSITIONS)}
    for names, terms in _NAMES.items():
        meant = terms.split() if isinstance(terms, str) else map(class_term, terms)
        table |= dict.fromkeys(names.split(", "), tuple(meant))
    return table
