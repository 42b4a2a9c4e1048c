"""A knowledge base's edges, as they meet a set of vectors."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Floats, Ints, Sparse
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.terms import split_uri
from engine.knowledge.vocabulary import meet_terms

# What relations say about meaning. Those not listed say only that two words are associated.
KINDS = {
    "synonym": ("Synonym",),
    "similar": ("SimilarTo",),
    "form": ("FormOf", "DerivedFrom"),
    "hypernym": ("IsA", "MannerOf", "InstanceOf", "Entails", "DefinedAs"),
    "antonym": ("Antonym",),
    "distinct": ("DistinctFrom",),
    "negated": ("NotCapableOf", "NotDesires", "NotHasProperty", "NotUsedFor", "NotIsA", "NotHasA", "NotMadeOf"),
}


@dataclass(frozen=True)
class Pairs:
    """Each pair of words that an edge joins, once, with the total weight of its edges of each kind."""

    first: Ints
    second: Ints
    weights: dict[str, Floats]


@dataclass(frozen=True)
class WordGraph:
    """Edges within one language. `start` and `end` index `terms`; `rows` holds each term's row of vectors, or -1."""

    terms: list[str]
    rows: Ints
    word_rows: dict[str, int]
    word_count: int
    relations: list[str]
    start: Ints
    end: Ints
    relation: Ints
    weight: Floats

    @classmethod
    def meet(cls, words: list[str], knowledge: KnowledgeBase, language: str) -> Self:
        edges = knowledge.edges_within(language)
        ids, ends = np.unique(np.stack([edges.start, edges.end]), return_inverse=True)
        terms = [split_uri(uri)[1] for uri in knowledge.uris(ids)]
        met = meet_terms(words, knowledge, language)
        # The parts of a phrase may have vectors without being terms.
        word_rows = {word: row for row, word in enumerate(words)} | dict(zip(met.terms, met.rows.tolist(), strict=True))
        rows = np.array([word_rows.get(term, -1) for term in terms], dtype=np.int64)
        start, end = ends.reshape(2, -1)
        return cls(terms, rows, word_rows, len(words), knowledge.relations, start, end, edges.relation, edges.weight)

    def is_kind(self, *kinds: str) -> Bools:
        """Which edges are of these kinds: those of `KINDS`, or "associated"."""
        kind_of = {name.lower(): kind for kind, names in KINDS.items() for name in names}
        wanted: Bools = np.isin([kind_of.get(name.lower(), "associated") for name in self.relations], kinds)
        return wanted[self.relation]

    @cached_property
    def edge_keys(self) -> Ints:
        return self._keys(self.rows[self.start], self.rows[self.end])

    @cached_property
    def pairs(self) -> Pairs:
        usable = (self.edge_keys >= 0) & (self.weight > 0)
        distinct, pair = np.unique(self.edge_keys[usable], return_inverse=True)
        weights = {
            kind: np.bincount(pair, (self.weight * self.is_kind(kind))[usable], len(distinct)).astype(np.float32)
            for kind in (*KINDS, "associated")
        }
        return Pairs(distinct // self.word_count, distinct % self.word_count, weights)

    @cached_property
    def degrees(self) -> Ints:
        """For each row, how many other words an edge joins it to."""
        return np.bincount(np.concatenate([self.pairs.first, self.pairs.second]), minlength=self.word_count)

    def joins(self, first: Ints, second: Ints) -> Bools:
        """Whether any edge runs between each two rows."""
        return np.isin(self._keys(first, second), self.edge_keys)

    def edges_between(self, first: Ints, second: Ints) -> Bools:
        """Which edges join one of these pairs of rows."""
        return np.isin(self.edge_keys, self._keys(first, second))

    def without(self, edges: Bools) -> Self:
        return replace(self, **{part: getattr(self, part)[~edges] for part in ("start", "end", "relation", "weight")})

    def among(self, rows: Ints) -> Self:
        """The graph as it meets only these rows, renumbered from 0."""
        renumbered = np.full(self.word_count + 1, -1)  # The extra place keeps -1 at -1.
        renumbered[rows] = np.arange(len(rows))
        numbers = renumbered.tolist()
        word_rows = {term: numbers[row] for term, row in self.word_rows.items() if numbers[row] >= 0}
        return replace(self, rows=renumbered[self.rows], word_rows=word_rows, word_count=len(rows))

    def _keys(self, first: Ints, second: Ints) -> Ints:
        """One number for each unordered pair of rows, negative where an end has no row or both have the same."""
        keys = np.minimum(first, second).astype(np.int64) * self.word_count + np.maximum(first, second)
        return np.where(first == second, -1, keys)


def both_ways(first: Ints, second: Ints, values: Floats, size: int) -> Sparse:
    """The symmetric CSR matrix with these entries."""
    one_way = sparse.csr_array((values, (first, second)), shape=(size, size))
    return one_way + one_way.T
