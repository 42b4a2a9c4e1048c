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


def class_links(spellings: Sequence[str]) -> Sparse:
    """Words × CLASS_TERMS, 1 where the word is mainly of the class."""
    columns = {name: column for column, name in enumerate(CLASSES)}
    pairs = [
        (row, columns[name]) for row, word in enumerate(spellings) for name in classes_of(word) if name not in TOO_BROAD
    ]
    rows, classes = np.array(pairs, np.int32).reshape(-1, 2).T
    return indicator(rows, classes, (len(spellings), len(CLASSES)))
