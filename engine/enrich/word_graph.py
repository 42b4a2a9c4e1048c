"""The pairs of words that a knowledge base joins, and what its edges say of each pair."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Floats, Ints, Sparse

# What relations say about meaning. Those not listed say only that two words are associated.
RELATIONS = {
    "synonym": ("Synonym", "SimilarTo"),
    "form": ("FormOf", "DerivedFrom"),
    "hypernym": ("IsA", "MannerOf", "InstanceOf", "Entails", "DefinedAs"),
    "antonym": ("Antonym", "DistinctFrom"),
    "negated": ("NotCapableOf", "NotDesires", "NotHasProperty", "NotUsedFor", "NotIsA", "NotHasA", "NotMadeOf"),
}
KINDS = (*RELATIONS, "associated")


@dataclass(frozen=True)
class Hidden:
    """Edges that a method may not see: every edge of `words`, and every edge between `first` and `second`."""

    words: Ints
    first: Ints
    second: Ints

    @classmethod
    def edges_of(cls, words: Ints) -> Self:
        return cls(words, words[:0], words[:0])

    def covers(self, first: Ints, second: Ints) -> Bools:
        between = np.isin(pair_keys(first, second), pair_keys(self.first, self.second))
        return between | np.isin(first, self.words) | np.isin(second, self.words)


@dataclass(frozen=True)
class WordGraph:
    """Each joined pair of rows once, with the total weight of its edges of each kind."""

    size: int
    first: Ints
    second: Ints
    weights: dict[str, Floats]

    @classmethod
    def of_edges(cls, size: int, start: Ints, end: Ints, kind: Ints, weight: Floats) -> Self:
        """`start` and `end` hold rows, and `kind` holds places in `KINDS`."""
        apart = start != end
        keys, pair = np.unique(pair_keys(start[apart], end[apart]), return_inverse=True)
        totals = np.bincount(kind[apart].astype(np.int64) * len(keys) + pair, weight[apart], len(KINDS) * len(keys))
        weights = dict(zip(KINDS, totals.astype(np.float32).reshape(len(KINDS), -1), strict=True))
        return cls(size, keys >> 32, keys & 0xFFFFFFFF, weights)

    @cached_property
    def degrees(self) -> Floats:
        """For each row, how many other words an edge joins it to."""
        return self.totals(np.ones(len(self.first)))

    @cached_property
    def opposed(self) -> Bools:
        """Which pairs are opposites. Where edges disagree, opposition wins unless likeness weighs twice as much."""
        # The exception moves the vectors, but no development score.
        return self.weights["antonym"] > self.weights["synonym"] / 2

    @cached_property
    def alike(self) -> Bools:
        return (self.weights["synonym"] > 0) & ~self.opposed

    def totals(self, values: Floats | Bools) -> Floats:
        """For each row, the sum of its pairs' values."""
        return np.bincount(np.concatenate([self.first, self.second]), np.tile(values, 2), self.size).astype(np.float32)

    def matrix(self, values: Floats | Bools) -> Sparse:
        return both_ways(self.first, self.second, values.astype(np.float32), self.size)

    def joins(self, first: Ints, second: Ints) -> Bools:
        return np.isin(pair_keys(first, second), pair_keys(self.first, self.second))

    def best_connected(self, count: int) -> Ints:
        """Ascending rows of the words of highest degree, of those that have edges."""
        return np.sort(np.argsort(-self.degrees, kind="stable")[: min(count, np.count_nonzero(self.degrees))])

    def without(self, hidden: Hidden) -> Self:
        return self._only(~hidden.covers(self.first, self.second), np.arange(self.size), self.size)

    def among(self, rows: Ints) -> Self:
        """The pairs within these ascending rows, renumbered from 0."""
        numbers = np.full(self.size, -1)
        numbers[rows] = np.arange(len(rows))
        return self._only((numbers[self.first] >= 0) & (numbers[self.second] >= 0), numbers, len(rows))

    def _only(self, kept: Bools, numbers: Ints, size: int) -> Self:
        weights = {kind: weight[kept] for kind, weight in self.weights.items()}
        return type(self)(size, numbers[self.first[kept]], numbers[self.second[kept]], weights)


def kinds_of(relations: list[str]) -> Ints:
    """Each relation's place in `KINDS`."""
    places = {name.lower(): place for place, names in enumerate(RELATIONS.values()) for name in names}
    return np.array([places.get(name.lower(), len(RELATIONS)) for name in relations], np.int8)


def pair_keys(first: Ints, second: Ints) -> Ints:
    """One number for each unordered pair of rows."""
    keys: Ints = np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
    return keys


def both_ways(first: Ints, second: Ints, values: Floats, size: int) -> Sparse:
    """The symmetric CSR matrix with these entries, less any zeros."""
    one_way = sparse.csr_array((values, (first, second)), shape=(size, size))
    return one_way + one_way.T
