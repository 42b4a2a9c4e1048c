"""Each word's heaviest neighbours in the knowledge base: equations 2 and 3 of Nugaliyadde et al."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, Sparse
from engine.enrich.word_graph import WordGraph
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.terms import split_uri
from engine.knowledge.word_finder import WordFinder

RELATED_WORDS = 20


def related_words(graph: WordGraph) -> Sparse:
    """Words × words. Row w sums the vectors of w's related words, so its total is their number."""
    spelling = _spell(graph.terms, lambda term: graph.word_rows.get(term, -1), graph.word_count)
    words = graph.rows[np.concatenate([graph.start, graph.end])]
    terms, weights = np.concatenate([graph.end, graph.start]), np.tile(graph.weight, 2)
    usable = (words >= 0) & (np.diff(spelling.indptr) > 0)[terms]
    words, terms = _heaviest(words[usable], terms[usable], weights[usable])
    chosen = sparse.csr_array((np.ones(len(words), np.float32), (words, terms)), shape=spelling.shape[::-1])
    return chosen @ spelling


def related_sum(word: str, matrix: Floats, finder: WordFinder, knowledge: KnowledgeBase, language: str) -> Floats:
    """The sum of one word's related vectors, from its own edges alone."""
    term = int(knowledge.find_words([word], language)[0])
    span = knowledge.adjacency.span(term) if term >= 0 else slice(0, 0)
    others, weights = knowledge.adjacency.neighbours[span], knowledge.adjacency.weights[span]
    own = knowledge.terms_in(language)
    ranked = others[np.lexsort((others, -weights))].tolist()
    total, count = np.zeros(matrix.shape[1], dtype=np.float32), 0
    for other in dict.fromkeys(each for each in ranked if each in own):
        spelling = _spell([split_uri(knowledge.uris([other])[0])[1]], finder.row, len(matrix))
        total += spelling.data @ matrix[spelling.indices]
        if (count := count + bool(spelling.nnz)) == RELATED_WORDS:
            break
    return total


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
