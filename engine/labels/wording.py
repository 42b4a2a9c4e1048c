"""Labels in plain words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from engine.labels.records import LISTED_WORDS, BaseRecord

SEPARATOR, FOR_EXAMPLE = " · ", "e.g. "
# A display size.
EXAMPLES = 2
# Other relations read best as the bare concept. These are said only of English concepts.
PHRASES = {"AtLocation": "things found in {}", "PartOf": "parts of {}", "MadeOf": "things made of {}"}
# For display: a relation is named when this share of a concept's leading words have it, and at least so many.
CLEAR_SHARE, CLEAR_COUNT = 0.7, 3
NAMING_LINKS = 4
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


def examples(words: Iterable[str], said: str, count: int = EXAMPLES) -> list[str]:
    """The first of the words that repeat neither each other nor what was said."""
    chosen: list[str] = []
    for word in words:
        taken = [*said.split(), *chosen]
        if len(chosen) < count and not any(each[:4].lower() == word[:4].lower() for each in taken):
            chosen.append(word)
    return chosen


def with_narrower(names: Sequence[str], links: Sequence[int]) -> list[str]:
    """“casino · incl. keno”: a later concept that few leading words are linked to is true of only part of the base."""
    narrow = [name for name, count in zip(names[1:], links[1:], strict=True) if count < NAMING_LINKS]
    return [*(name for name in names if name not in narrow), *[f"incl. {', '.join(narrow)}"] * bool(narrow)]


def with_examples(parts: Sequence[str], words: Sequence[str]) -> str:
    """“console · e.g. xbox, playstation”"""
    return SEPARATOR.join([*parts, *[f"{FOR_EXAMPLE}{', '.join(words)}"] * bool(words)])


def make_distinct(bases: Sequence[BaseRecord]) -> None:
    """Give more examples to equal labels until they differ, or list all their words."""
    for count in range(EXAMPLES, LISTED_WORDS + 2):
        holders = defaultdict(list)
        for base in bases:
            holders[base["label"]].append(base)
        clashing = [group for group in holders.values() if any(each["words"] != group[0]["words"] for each in group)]
        if not clashing:
            return
        for base in chain(*clashing):
            parts = [part for part in base["label"].split(SEPARATOR) if not part.startswith(FOR_EXAMPLE)]
            words = examples(base["words"], " ".join(map(plain_name, base["concepts"])), count)
            base["label"] = with_examples(parts, words if count <= LISTED_WORDS else base["words"])
