"""Words in one language or several, and labels in another."""

from collections.abc import Collection, Sequence

import numpy as np

from engine.core.arrays import Ints
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.edges import Edges
from engine.knowledge.terms import split_uri
from engine.knowledge.vocabulary import Vocabulary, choose_vocabulary
from engine.labels.graph import MISLEADING, Graph, joined, translated

# The language that most translations lead to.
PIVOT = "en"
_ABOUT_FORM = MISLEADING | {"FormOf", "DerivedFrom"}


def choose_label_language(knowledge: KnowledgeBase, language: str) -> str:
    """The words' own, unless the graph says more about them in English."""
    if language.lower() == PIVOT:
        return language
    own = knowledge.terms_in(language)
    is_about_meaning = np.array([name not in _ABOUT_FORM for name in knowledge.relations], bool)
    within, across = (
        is_about_meaning[_edges(knowledge, own, ends).relation].sum() for ends in (own, knowledge.terms_in(PIVOT))
    )
    # Labels through translation are looser, so English must say much more.
    return PIVOT if across > 2 * within else language


def vocabulary_in(words: Sequence[str], knowledge: KnowledgeBase, languages: Sequence[str], size: int) -> Vocabulary:
    """The languages take turns to fill `size`. A spelling that they share goes to the one where it has most edges."""
    parts = [choose_vocabulary(words, knowledge, language, size) for language in languages]
    rows, ids = (np.concatenate([getattr(part, name) for part in parts]) for name in ("rows", "ids"))
    turns = np.concatenate([np.argsort(np.argsort(-knowledge.degrees(part.ids), kind="stable")) for part in parts])
    order = np.lexsort((-knowledge.degrees(ids), rows))
    chosen = order[np.unique(rows[order], return_index=True)[1]]
    chosen = chosen[np.sort(np.argsort(turns[chosen], kind="stable")[:size])]
    return Vocabulary(rows, ids, [term for part in parts for term in part.terms]).only(chosen)


def languages_of(knowledge: KnowledgeBase, ids: Ints) -> list[str]:
    """Each term's language. A language is a range of ids, so one look-up serves all its terms."""
    found, unknown = np.empty(len(ids), object), np.arange(len(ids))
    while len(unknown):
        language = split_uri(knowledge.uris(ids[unknown[:1]])[0])[0]
        terms = knowledge.terms_in(language)
        is_in = (ids[unknown] >= terms.start) & (ids[unknown] < terms.stop) | (unknown == unknown[0])
        found[unknown[is_in]], unknown = language, unknown[~is_in]
    return list(found)


def graph_for(knowledge: KnowledgeBase, word_ids: Ints, languages: Collection[str], label_language: str) -> Graph:
    """What words in these languages can be labelled with."""
    concepts = knowledge.terms_in(label_language)
    foreign = [terms for terms in map(knowledge.terms_in, sorted(languages)) if terms != concepts]
    parts = [knowledge.edges_within(label_language)]
    for terms in foreign:
        parts += [_edges(knowledge, terms, terms), _edges(knowledge, terms, concepts)]

    def names(ids: Ints) -> list[str]:
        return [split_uri(uri)[1] for uri in knowledge.uris(ids)]

    graph = Graph(joined(parts), knowledge.relations, concepts, names)
    return translated(graph, word_ids) if foreign else graph


def _edges(knowledge: KnowledgeBase, terms: range, others: range) -> Edges:
    """Each edge between the two ranges once, whichever way it runs."""
    adjacency = knowledge.adjacency
    if terms == others:
        return adjacency.edges_among(terms)
    span = slice(adjacency.offsets[terms.start], adjacency.offsets[terms.stop])
    near = np.repeat(np.arange(terms.start, terms.stop, dtype=np.int32), adjacency.degrees_in(terms))
    far, kinds = adjacency.neighbours[span], adjacency.kinds[span]
    start, end = np.where(kinds & 1, (far, near), (near, far))
    edges = Edges(start, end, (kinds >> 1).astype(np.int16), adjacency.weights[span])
    return edges[(far >= others.start) & (far < others.stop)]
