"""Edges as people would say them."""

import re
from functools import cache

from engine.knowledge.terms import split_uri

_VERBS = {
    "Antonym": "is the opposite of",
    "AtLocation": "is found at",
    "CapableOf": "can",
    "CausesDesire": "makes one want",
    "Desires": "wants",
    "FormOf": "is a form of",
    "HasA": "has",
    "HasContext": "belongs to the field of",
    "HasFirstSubevent": "begins with",
    "HasLastSubevent": "ends with",
    "HasPrerequisite": "needs",
    "HasProperty": "is",
    "HasSubevent": "involves",
    "InstanceOf": "is an instance of",
    "IsA": "is a kind of",
    "MannerOf": "is a way to",
    "MotivatedByGoal": "is done for",
    "ReceivesAction": "can be",
    "SimilarSize": "is the size of",
    "SymbolOf": "stands for",
    "Synonym": "means",
}
_DENIED = {"is": "is not", "can": "cannot", "has": "has no"}
_AFTER_IS = re.compile(r"(?!is |has )(\w+ )?(\w+ed \w+|(part|made|similar|distinct) \w+)")


def bare_words(uri: str, language: str) -> str:
    """A term without its URI. One of another language carries its code, as in "chien (fr)"."""
    own, term = split_uri(uri)
    return term.replace("_", " ") + ("" if own == language.lower() else f" ({own})")


def sentence(start: str, relation: str, end: str, language: str) -> str:
    """The ends are URIs."""
    return f"{bare_words(start, language)} {_verb(relation)} {bare_words(end, language)}"


@cache
def _verb(relation: str) -> str:
    if re.match("Not[A-Z]", relation):
        first, *rest = _verb(relation.removeprefix("Not")).split()
        return " ".join([_DENIED.get(first, f"does not {first.removesuffix('s')}"), *rest])
    words = " ".join(re.split(r"[\s_/]+|(?<=[a-z])(?=[A-Z])", relation)).lower().strip() or relation
    return _VERBS.get(relation) or (f"is {words}" if _AFTER_IS.fullmatch(words) else words)
