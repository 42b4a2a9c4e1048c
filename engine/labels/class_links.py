"""The word classes as concepts, which stand beside those of any graph."""

from collections.abc import Sequence

import numpy as np

from engine.core.arrays import Sparse
from engine.knowledge.word_classes import CLASSES, classes_of
from engine.labels.top_words import indicator

# Spelled as a graph's terms are. A graph may have a term of the same name, which stays a concept of its own.
CLASS_TERMS = tuple(name.replace(" ", "_") for name in CLASSES)
CLASS_RELATION = "IsA"
# As labels these say nothing, and would take the place of “river” or “surname”.
TOO_BROAD = ("noun", "proper noun")


def class_term(text: str) -> str | None:
    """The class that a user means by “First name”, “first_name” or “ing verb”."""
    return {term.lower().lstrip("-"): term for term in CLASS_TERMS}.get("_".join(text.lower().split()).lstrip("-"))


def class_members(term: str, spellings: Sequence[str]) -> list[int]:
    name = CLASSES[CLASS_TERMS.index(term)]
    return [place for place, word in enumerate(spellings) if name in classes_of(word)]


def class_links(spellings: Sequence[str]) -> Sparse:
    """Words × CLASS_TERMS, 1 where the word is mainly of the class."""
    columns = {name: column for column, name in enumerate(CLASSES)}
    pairs = [
        (row, columns[name]) for row, word in enumerate(spellings) for name in classes_of(word) if name not in TOO_BROAD
    ]
    rows, classes = np.array(pairs, np.int32).reshape(-1, 2).T
    return indicator(rows, classes, (len(spellings), len(CLASSES)))
