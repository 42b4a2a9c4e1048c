"""Words moved by what their edges say: alike words are pulled together, and opposites pushed apart."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, Sparse, unit_rows
from engine.enrich.block_algebra import fill, inner_products
from engine.enrich.network import Examples
from engine.enrich.word_graph import WordGraph, both_ways

# Later rounds reach the synonyms of synonyms: 0.03 of held-out similarity over one round.
ROUNDS = 4
# Pulls beside a hypernym's 1. Synonyms' lead buys 0.01 of held-out similarity.
SYNONYM = 2
# Buys 0.03 where MEN's words are replaced by their forms. It is weak, as "unhappy" too derives from "happy".
FORM = 0.25
# Buys 0.05 on SimVerb for 0.03 on MEN.
PUSH = 0.35
# The push from the opposites of a word's synonyms and hypernyms: 0.01 on SimVerb, at no cost to MEN.
INFERRED = 0.03
# A word with more of those × opposites than this passes no opposition on, which keeps the work linear.
MOST_INFERRED = 1000
# A word that many others pull pulls each of them less: 0.02 on MEN.
HUB_DAMPING = 0.15
# A word with this many edges, or the average if that is less, pulls half as hard as a common one.
# Buys 0.02 where rated words are replaced by rare synonyms.
RARE = 12
# How far each round begins again from the first vector, and not from the last. Buys 0.01 with those rare synonyms.
ANCHOR = 0.75
# So many associates count for half of a full company: 0.01 on MEN.
FEW_ASSOCIATES = 6
# How often the networks see these pairs, beside synonyms: 0.015 on disjoint SimVerb over the weights of the pulls.
TAUGHT_HYPERNYM, TAUGHT_ASSOCIATE = 0.25, 0.03
# They see a pair more often the more edges its words have, up to so many, and the closer they are: 0.01 more.
COMMON, LEAST_CLOSENESS = 40, 0.1


@dataclass(frozen=True)
class Forces:
    """What a graph asks of its words. `likeness` has an entry for each of the graph's pairs."""

    graph: WordGraph
    likeness: Floats
    opposites: Examples

    @classmethod
    def of(cls, graph: WordGraph) -> Self:
        likeness = SYNONYM * _evidence(graph, "synonym") + FORM * _evidence(graph, "form")
        likeness = (likeness + _sureness(graph, "hypernym")) * ~graph.opposed
        opposed, sureness = graph.opposed, _sureness(graph, "antonym")
        return cls(graph, likeness, Examples(graph.first[opposed], graph.second[opposed], sureness[opposed]))

    def move(self, start: Floats, strength: float) -> Floats:
        pulls, (first, second, opposition) = self._pulls(strength), self._opposition
        moved, pulled = start.copy(), np.empty_like(start)

        def pull_block(block: slice) -> Floats:
            return unit_rows(ANCHOR * start[block] + (1 - ANCHOR) * moved[block] + pulls[block] @ moved)

        def push_block(block: slice) -> Floats:
            return unit_rows(pulled[block] - pushes[block] @ pulled)

        for _ in range(ROUNDS):
            fill(pulled, pull_block)
            closeness = inner_products(pulled, first, second).clip(0)
            pushes = both_ways(first, second, opposition * closeness, len(start))
            pushes = sparse.diags_array(strength * PUSH / np.sqrt(1 + pushes.sum(axis=1))) @ pushes
            fill(moved, push_block)
        return moved

    def company(self, rows: Floats) -> Floats:
        """The direction of each word's associates, shorter where they are few."""
        links = self.graph.matrix(_evidence(self.graph, "associated"))
        totals = links.sum(axis=1)[:, None]
        shares, company = totals / (totals + FEW_ASSOCIATES), np.empty_like(rows)
        fill(company, lambda block: shares[block] * unit_rows(links[block] @ rows))
        return company

    def lessons(self, rows: Floats) -> tuple[Examples, Examples]:
        """The alike and opposed pairs to learn from. Common words and pairs that text keeps close come up most."""
        graph, common = self.graph, (self.graph.degrees + 1).clip(max=COMMON)
        alike = _evidence(graph, "synonym") + _evidence(graph, "form") + TAUGHT_HYPERNYM * _sureness(graph, "hypernym")
        alike = (alike + TAUGHT_ASSOCIATE * _evidence(graph, "associated")) * ~graph.opposed
        # Buys 0.01 on disjoint MEN.
        totals = 1 + graph.totals(alike)
        alike /= np.sqrt(totals[graph.first] * totals[graph.second])

        def favoured(first: Ints, second: Ints, weights: Floats) -> Examples:
            closeness = inner_products(rows, first, second).clip(0) + LEAST_CLOSENESS
            return Examples(first, second, weights * closeness * np.minimum(common[first], common[second]))

        return favoured(graph.first, graph.second, alike), favoured(*self.opposites)

    def _pulls(self, strength: float) -> Sparse:
        graph = self.graph
        rare = np.clip(2 * len(graph.first) / max(graph.size, 1), 1, RARE)
        pulls = graph.matrix(strength * self.likeness) @ sparse.diags_array(graph.degrees / (graph.degrees + rare))
        totals = 1 + pulls.sum(axis=1)
        return sparse.diags_array(totals**-0.5) @ pulls @ sparse.diags_array(totals**-HUB_DAMPING)

    @cached_property
    def _opposition(self) -> Examples:
        """The stated opposites, and those that alike words pass on."""
        stated, kin = both_ways(*self.opposites, self.graph.size), self.graph.matrix(self.likeness)
        modest = np.diff(stated.indptr).astype(np.int64) * np.diff(kin.indptr) <= MOST_INFERRED
        inferred = INFERRED * kin[:, modest] @ stated[modest]
        found = sparse.triu(stated.maximum((inferred + inferred.T).minimum(1)), k=1, format="coo")
        return Examples(found.row, found.col, found.data)


def _evidence(graph: WordGraph, kind: str, enough: float = 1) -> Floats:
    """From 0 to 1. A pair counts in full from `enough` weight, or from less where the graph's edges are all lighter."""
    weights = graph.weights[kind]
    # Buys 0.04 on SimVerb where every weight is a tenth of ConceptNet's. The heaviest edges are outliers.
    heavy = float(np.quantile(weights[weights > 0], 0.9)) if weights.any() else enough
    return (weights / min(enough, heavy)).clip(max=1)


def _sureness(graph: WordGraph, kind: str) -> Floats:
    """For kinds in which the crowd often slips: WordNet's edges weigh 2, and one person's 1. Buys 0.01 on MEN."""
    return _evidence(graph, kind, 2) ** 2
