"""The edges that join embedded words: those that a knowledge base states, and those that its translations imply."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, Sparse
from engine.enrich.word_graph import KINDS, WordGraph, kinds_of
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.edges import Edges
from engine.knowledge.terms import split_uri
from engine.knowledge.vocabulary import meet_terms

# A term that translates more words than this says little of each. Leaving it out keeps the work linear.
MOST_TRANSLATED = 16
# Bounds the memory: lighter edges would double the pairs of an Italian graph.
LIGHTEST_IMPLIED = 0.05


class _RowEdges(NamedTuple):
    start: Ints
    end: Ints
    kind: Ints
    weight: Floats


def read_graph(words: Sequence[str], knowledge: KnowledgeBase, languages: Sequence[str]) -> WordGraph:
    """A translation between two embedded words is a synonym like any other."""
    met = [meet_terms(words, knowledge, language) for language in languages]
    ids, firsts = np.unique(np.concatenate([each.ids for each in met]), return_index=True)
    rows, kinds = np.concatenate([each.rows for each in met])[firsts], kinds_of(knowledge.relations)
    edges = knowledge.adjacency.edges_at(ids)
    start, end = rows[np.searchsorted(ids, edges.start)], _places(ids, edges.end)
    # Each edge between two words was found from both of them.
    within = (end >= 0) & (edges.start < edges.end)
    stated = _RowEdges(start[within], rows[end[within]], kinds[edges.relation[within]], edges.weight[within])

    foreign = np.isin(edges.relation, np.flatnonzero(np.equal(knowledge.relations, "Synonym")))
    for own in map(knowledge.terms_in, languages):
        foreign &= (edges.end < own.start) | (edges.end >= own.stop)
    terms, term = np.unique(edges.end[foreign], return_inverse=True)
    translations = sparse.csc_array((np.ones(len(term)), (start[foreign], term)), shape=(len(words), len(terms))).sign()
    narrow = translations.sum(axis=0) <= MOST_TRANSLATED
    implied = _implied(translations[:, narrow], terms[narrow], knowledge, len(stated.start))
    return WordGraph.of_edges(len(words), *map(np.concatenate, zip(stated, *implied, strict=True)))


def _implied(translations: Sparse, terms: Ints, knowledge: KnowledgeBase, stated: int) -> Iterator[_RowEdges]:
    """Words that share a translation are synonyms, and a better-known language lends the words its own edges."""
    if not len(terms):
        return
    shares = _shares(translations)
    yield _heavy_enough(2 * shares @ shares.T, KINDS.index("synonym"))

    sample = knowledge.uris(terms[:: 1 + len(terms) // 1000])
    lender = knowledge.terms_in(Counter(split_uri(uri)[0] for uri in sample).most_common(1)[0][0])
    lending = (terms >= lender.start) & (terms < lender.stop)
    shares, terms = _shares(translations[:, lending]), terms[lending]
    edges = _among(knowledge.adjacency.edges_at(terms), terms)
    if len(edges) > 2 * stated:
        kinds = kinds_of(knowledge.relations)[edges.relation]
        for kind in range(len(KINDS)):
            lent = edges[kinds == kind]
            links = sparse.csr_array((lent.weight, (lent.start, lent.end)), shape=(len(terms), len(terms)))
            yield _heavy_enough(shares @ links @ shares.T, kind)


def _shares(translations: Sparse) -> Sparse:
    """A translation counts for less, the more others its word and its term have."""
    of_words, of_terms = (sparse.diags_array(translations.sum(axis=axis).clip(1) ** -0.5) for axis in (1, 0))
    return (of_words @ translations @ of_terms).astype(np.float32)


def _heavy_enough(weights: Sparse, kind: int) -> _RowEdges:
    found = sparse.triu(weights, k=1, format="coo")
    kept = found.data >= LIGHTEST_IMPLIED
    return _RowEdges(found.row[kept], found.col[kept], np.full(kept.sum(), kind, np.int8), found.data[kept])


def _among(edges: Edges, terms: Ints) -> Edges:
    """The edges that end at these terms too, with places in `terms` for ids."""
    end = _places(terms, edges.end)
    return Edges(np.searchsorted(terms, edges.start), end, edges.relation, edges.weight)[end >= 0]


def _places(ascending: Ints, wanted: Ints) -> Ints:
    """Where each wanted id stands, or -1."""
    return np.where(np.isin(wanted, ascending), np.searchsorted(ascending, wanted), -1)
