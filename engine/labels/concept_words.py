"""One concept's column of C, looked up without building the rest."""

from typing import NamedTuple

import numpy as np

from engine.core.arrays import Ints
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.relations import SYMMETRIC
from engine.knowledge.vocabulary import Vocabulary


class ConceptWords(NamedTuple):
    """Ascending places in the vocabulary, and the relation that links each word to the concept."""

    words: Ints
    relations: list[str]


def concept_words(knowledge: KnowledgeBase, vocabulary: Vocabulary, term_id: int) -> ConceptWords:
    """The words that C would link to a term, however few. An unknown term (-1) has none."""
    adjacency = knowledge.adjacency
    span = adjacency.span(term_id) if term_id >= 0 else slice(0)
    others, kinds, weights = adjacency.neighbours[span], adjacency.kinds[span], adjacency.weights[span]
    relations = np.array(knowledge.relations)[kinds >> 1]
    linked = np.flatnonzero((kinds & 1 == 1) | np.isin(relations, list(SYMMETRIC)))
    linked = linked[np.lexsort((kinds[linked] >> 1, -weights[linked], relations[linked] == "RelatedTo"))]
    _, words, first = np.intersect1d(vocabulary.ids, others[linked], return_indices=True)
    order = np.argsort(words)
    return ConceptWords(words[order], relations[linked[first[order]]].tolist())
