"""Which items a fitted rule may use, and what each costs a reader."""

from collections.abc import Iterable

import numpy as np

from engine.core.errors import InputError
from engine.knowledge.word_classes import classes_of
from engine.labels.rules.classes import LINE_BREAK_CLASS
from engine.labels.rules.meanings import Meanings
from engine.labels.rules.parsing import named_item, parse_rule
from engine.labels.rules.rule import Clause, Item, Rule
from engine.labels.wording import plain_name

LONGEST_WORD = 24
# A base must fire on so many different words of a pattern or class. Else “*dy” would be short for “everybody”.
PATTERN_WORDS, CLASS_WORDS = 10, 3
# A pattern counts as so many characters longer, for the same reason.
PATTERN_COST = 8


def offered_items(meanings: Meanings, concepts: Iterable[str]) -> list[Item]:
    """The words, patterns and classes that some pieces have, and those of the concepts that make good names."""
    items = meanings.offered()
    sizes = np.diff(meanings.literal(items).indptr).tolist()
    items = [item for item, size in zip(items, sizes, strict=True) if size >= words_needed(item)]
    named = (named_item(plain_name(each)) for each in dict.fromkeys(concepts) if can_name(each))
    return list(filter(_reads_back, [*items, *(item for item in named if item.kind == "concept")]))


def can_name(concept: str) -> bool:
    """“Rodent words” is plain, but “merely words” and “that words” are not."""
    classes = classes_of(concept)
    return "noun" in classes or "proper noun" in classes or (not classes and len(concept) > 3)


def words_needed(item: Item) -> int:
    return (
        PATTERN_WORDS
        if item.is_pattern
        else CLASS_WORDS
        if item.kind == "class" and item.text != LINE_BREAK_CLASS
        else 1
    )


def item_length(item: Item) -> int:
    """With its comma."""
    return len(str(item)) + 2 * (not item.shares_quotes) + PATTERN_COST * item.is_pattern


def _reads_back(item: Item) -> bool:
    """Whether it can be shown, and means the same once it is written into a rule."""
    if len(item.text) > LONGEST_WORD or not item.text.isprintable():
        return False
    if item.kind == "word" and item.text.strip("-*").isalnum():
        return True
    rule = Rule((Clause("", (item, Item("word", "a"), item, item), (("after", (item,)),)),))
    try:
        return parse_rule(str(rule)) == rule
    except InputError:
        return False
