"""Each word's heaviest neighbours in the knowledge base: equations 2 and 3 of Nugaliyadde et al."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, Sparse
from engine.enrich.word_graph import Hidden
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.terms import split_uri
from engine.knowledge.vocabulary import meet_terms

# The paper's number.
RELATED_WORDS = 20


def related_words(words: list[str], knowledge: KnowledgeBase, language: str) -> Sparse:
    """Words × words. Row w sums the vectors of w's related words, so its total is their number."""
    met = meet_terms(words, knowledge, language)
    # The parts of a phrase may have vectors without being terms.
    rows = {word: row for row, word in enumerate(words)} | dict(zip(met.terms, met.rows.tolist(), strict=True))
    related = related_to(met.ids, knowledge, language, lambda term: rows.get(term, -1), len(words)).tocoo()
    return sparse.csr_array((related.data, (met.rows[related.row], related.col)), shape=(len(words), len(words)))


def related_to(
    ids: Ints, knowledge: KnowledgeBase, language: str, row_of: Callable[[str], int], word_count: int
) -> Sparse:
    """The same, with a row for each of these terms. That of an id of -1 is empty."""
    known, own = np.flatnonzero(ids >= 0), knowledge.terms_in(language)
    edges, places = knowledge.adjacency.edges_at(ids[known]), np.repeat(known, knowledge.degrees(ids[known]))
    within = (edges.end >= own.start) & (edges.end < own.stop)
    others, terms = np.unique(edges.end[within], return_inverse=True)
    spelling = _spell([split_uri(uri)[1] for uri in knowledge.uris(others)], row_of, word_count)
    usable = (np.diff(spelling.indptr) > 0)[terms]
    chosen = _heaviest(places[within][usable], terms[usable], edges.weight[within][usable])
    return sparse.csr_array((np.ones(len(chosen[0]), np.float32), chosen), shape=(len(ids), len(others))) @ spelling


def without(related: Sparse, hidden: Hidden) -> Sparse:
    entries = related.tocoo()
    kept = ~hidden.covers(entries.row, entries.col)
    return sparse.csr_array((entries.data[kept], (entries.row[kept], entries.col[kept])), shape=related.shape)


def _heaviest(words: Ints, terms: Ints, weights: Floats) -> tuple[Ints, Ints]:
    """For each word, the distinct terms on its heaviest edges. The lower term wins a tie."""
    order = np.lexsort((terms, -weights, words))
    words, terms = words[order], terms[order]
    firsts = np.sort(np.unique(words.astype(np.int64) << 32 | terms, return_index=True)[1])
    words, terms = words[firsts], terms[firsts]
    kept = np.arange(len(words)) - np.searchsorted(words, words) < RELATED_WORDS
    return words[kept], terms[kept]


def _spell(terms: list[str], row_of: Callable[[str], int], word_count: int) -> Sparse:
    """Terms × words. A term is its own vector, or else the mean of those of its words that have one."""
    rows, ends = [], [0]
    for term in terms:
        own = row_of(term)
        rows += [own] if own >= 0 else [row for part in term.split("_") if (row := row_of(part)) >= 0]
        ends.append(len(rows))
    counts = np.diff(ends)
    shares = np.repeat(1 / np.maximum(counts, 1), counts).astype(np.float32)
    return sparse.csr_array((shares, rows, ends), shape=(len(terms), word_count))
