"""Labels in plain words."""

from collections import Counter
from collections.abc import Iterable, Sequence

SEPARATOR = " · "
# A display size.
EXAMPLES = 2
# Other relations read best as the bare concept. These are said only of English concepts.
PHRASES = {"AtLocation": "things found in {}", "PartOf": "parts of {}", "MadeOf": "things made of {}"}
# For display: a relation is named when this share of a concept's leading words have it, and at least so many.
CLEAR_SHARE, CLEAR_COUNT = 0.7, 3
_UNSPOKEN = frozenset({"RelatedTo", "Synonym", "SimilarTo"})


def clear_relation(relations: Sequence[str]) -> str:
    """The relation that most of the words have, or ""."""
    for relation, count in Counter(relations).most_common(1):
        if count >= max(CLEAR_COUNT, CLEAR_SHARE * len(relations)) and relation not in _UNSPOKEN:
            return relation
    return ""


def plain_name(term: str, relation: str = "") -> str:
    return PHRASES.get(relation, "{}").format(term.replace("_", " "))


def papers_name(term: str, relation: str) -> str:
    return f"{relation} {plain_name(term)}".lstrip()


def examples(words: Iterable[str], said: str) -> str:
    """“like xbox, playstation”: the first of the words that repeat neither each other nor what was said."""
    chosen: list[str] = []
    for word in words:
        taken = [*said.split(), *chosen]
        if len(chosen) < EXAMPLES and not any(each[:4].lower() == word[:4].lower() for each in taken):
            chosen.append(word)
    return f"like {', '.join(chosen)}" if chosen else ""
