"""One concept's column of C, looked up without building the rest."""

from typing import NamedTuple

import numpy as np

from engine.core.arrays import Ints
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.relations import SYMMETRIC
from engine.knowledge.terms import split_uri
from engine.knowledge.vocabulary import Vocabulary
from engine.labels.graph import TRANSLATIONS


class ConceptWords(NamedTuple):
    """Ascending places in the vocabulary, and the relation that links each word to the concept."""

    words: Ints
    relations: list[str]


def concept_words(knowledge: KnowledgeBase, vocabulary: Vocabulary, term_id: int) -> ConceptWords:
    """The words that C would link to a term, however few. An unknown term (-1) has none.

    A word of another language than the term's counts too where one of its translations is linked.
    """
    if term_id < 0:
        return ConceptWords(np.zeros(0, np.int64), [])
    terms, relations = linked_terms(knowledge, term_id)
    own = knowledge.terms_in(split_uri(knowledge.uris([term_id])[0])[0])
    if vocabulary.ids.min() < own.start or vocabulary.ids.max() >= own.stop:
        for term, relation in list(zip(terms, relations, strict=True)):
            if term in own:
                pairs = zip(*linked_terms(knowledge, term), strict=True)
                foreign = [other for other, kind in pairs if other not in own and kind in TRANSLATIONS]
                terms += foreign
                relations += [relation] * len(foreign)
    _, words, first = np.intersect1d(vocabulary.ids, terms, return_indices=True)
    order = np.argsort(words)
    return ConceptWords(words[order], [relations[place] for place in first[order]])


def linked_terms(knowledge: KnowledgeBase, term: int) -> tuple[list[int], list[str]]:
    """Those with an edge to the term and its relation, the edge that says most first."""
    adjacency = knowledge.adjacency
    span = adjacency.span(term)
    others, kinds, weights = adjacency.neighbours[span], adjacency.kinds[span], adjacency.weights[span]
    relations = np.array(knowledge.relations)[kinds >> 1]
    linked = np.flatnonzero((kinds & 1 == 1) | np.isin(relations, list(SYMMETRIC)))
    linked = linked[np.lexsort((kinds[linked] >> 1, -weights[linked], relations[linked] == "RelatedTo"))]
    return others[linked].tolist(), relations[linked].tolist()
