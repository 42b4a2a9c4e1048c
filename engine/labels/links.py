"""The words × concepts matrix C, and its split into training and test pairs."""

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Floats, Ints, Sparse
from engine.labels.graph import Graph
from engine.labels.top_words import entries, indicator

# The paper's split.
TRAINING_PERCENT = 60
# For nppmi, which favours tiny concepts, this scales the least size to the vocabulary.
VOCABULARY_PER_CONCEPT_WORD = 5000


class Links:
    """C has a row for each of `word_ids` and a column for each term with more than `concept_size` of those words."""

    def __init__(self, graph: Graph, word_ids: Ints, concept_size: int | None) -> None:
        self.graph, self.word_ids, self.term_count = graph, word_ids, graph.count_terms(word_ids)
        self.edges, self.shares = graph.both_ways()
        start, end, relation = self.edges.start, self.edges.end, self.edges.relation

        row_of = self.positions(word_ids)
        chosen = np.flatnonzero((row_of[start] >= 0) & graph.is_concept(end))
        # Of the edges that join a pair, the one that says most stands for it.
        is_vague = graph.has_relation(relation[chosen], {"RelatedTo"})
        chosen = chosen[np.lexsort((relation[chosen], -self.edges.weight[chosen], is_vague))]
        pair_keys = end[chosen].astype(np.int64) * len(word_ids) + row_of[start[chosen]]
        chosen = chosen[np.unique(pair_keys, return_index=True)[1]]

        sizes = np.bincount(end[chosen], minlength=self.term_count)
        if concept_size is None:
            concept_size = _scaled_size(len(word_ids), sizes[end[chosen]])
        self.concept_size = concept_size
        self.concept_ids: Ints = np.flatnonzero(sizes > concept_size).astype(np.int32)
        self.sizes: Ints = sizes[self.concept_ids]
        chosen = chosen[sizes[end[chosen]] > concept_size]
        # The pairs of C, by concept and then by word.
        self.pair_words: Ints = row_of[start[chosen]]
        self.pair_concepts: Ints = np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes)
        self.pair_relations: Ints = relation[chosen]
        self.pair_shares: Floats = self.shares[chosen]
        self.starts: Ints = np.concatenate([[0], np.cumsum(self.sizes)])

    def positions(self, ids: Ints) -> Ints:
        """A table from term id to its place in `ids`, or -1."""
        table = np.full(self.term_count, -1, np.int32)
        table[ids] = np.arange(len(ids))
        return table

    def pairs_of(self, concept: int) -> slice:
        return slice(self.starts[concept], self.starts[concept + 1])

    def matrix(self, pairs: Bools, values: Floats | Ints | float = 1) -> Sparse:
        """C as CSR float32, with the chosen pairs only, or with a value for each pair in place of its 1."""
        data = np.broadcast_to(np.asarray(values, np.float32), pairs.shape)[pairs]
        places = self.pair_words[pairs], self.pair_concepts[pairs]
        return sparse.csr_array((data, places), shape=(len(self.word_ids), len(self.sizes)))

    def joins(self, pairs: Bools) -> Bools:
        """For each edge, whether it runs between the word and the concept of a chosen pair, in either direction."""
        ends = self.word_ids[self.pair_words[pairs]], self.concept_ids[self.pair_concepts[pairs]]
        chosen = indicator(*ends, (self.term_count, self.term_count))
        return entries(chosen + chosen.T, self.edges.start, self.edges.end) > 0

    def training_pairs(self, seed: int) -> Bools:
        """A seeded 60% of each concept's pairs, rounded up."""
        draws = np.random.default_rng(seed).random(len(self.pair_words))
        order = np.argsort(self.pair_concepts + draws / 2, kind="stable")
        quotas = -(-self.sizes * TRAINING_PERCENT // 100)
        is_training = np.empty(len(order), bool)
        is_training[order] = np.arange(len(order)) < (self.starts[:-1] + quotas)[self.pair_concepts]
        return is_training


def _scaled_size(word_count: int, size_by_pair: Ints) -> int:
    """10 for 50,000 words, but at least 1, and never so high that it drops half of a thin graph's pairs."""
    keeping_half = int(np.median(size_by_pair)) - 1 if len(size_by_pair) else 0
    return max(1, min(round(word_count / VOCABULARY_PER_CONCEPT_WORD), keeping_half))
