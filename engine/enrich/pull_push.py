"""Words moved by what their edges say: alike words are pulled together, and opposites pushed apart."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Sparse, unit_rows
from engine.enrich.block_algebra import fill, inner_products
from engine.enrich.network import APART, Examples
from engine.enrich.word_graph import WordGraph, both_ways

# Later rounds reach the synonyms of synonyms: 0.02 on SimVerb and 0.04 of held-out similarity over one round.
ROUNDS = 4
# The pull of a sure edge of each kind. Hypernyms buy 0.04 on SimVerb and 0.02 on MEN.
SYNONYM, HYPERNYM = 1.3, 0.7
# Buys 0.06 where rated words are replaced by their rare forms. It is weak, as "unhappy" too derives from "happy".
FORM = 0.25
# How much more an edge pulls where the two words are associated as well. Moves the vectors, but no development score.
CONFIRMED = 1.5
# The share of a pull that grows with the pair's cosine, since an edge between distant words is often about a rare
# sense. Moves the vectors, but no development score.
TRUST = 0.35
# A word that many others pull pulls each of them less: 0.01 on MEN.
HUB_DAMPING = 0.15
# A word with this many edges, or the average if that is less, pulls half as hard as a common one.
# Buys 0.02 where rated words are replaced by rare synonyms.
RARE = 12
# How far each round begins again from the first vector, and not from the last. Buys 0.02 with those rare synonyms.
ANCHOR = 0.75
# The push between opposites: 0.03 on SimVerb for 0.01 on MEN.
PUSH = 0.2
# Opposition to the antonyms of a word's synonyms and hypernyms. Moves the vectors, but no development score.
INFERRED = 0.3
# A word with more of those × antonyms than this passes no opposition on, which keeps the work linear.
MOST_INFERRED = 1000


@dataclass(frozen=True)
class Forces:
    """What a graph asks of some vectors. `cosines` has an entry for each of the graph's pairs."""

    graph: WordGraph
    cosines: Floats
    opposites: Examples

    @classmethod
    def of(cls, graph: WordGraph, rows: Floats) -> Self:
        cosines = inner_products(rows, graph.first, graph.second).clip(0)
        stated = graph.matrix(_sureness(graph, "antonym") * graph.opposed)
        is_kin = graph.alike | (_sureness(graph, "hypernym") == 1) & ~graph.opposed
        # Kin count for more the closer they are. This moves the vectors, but no development score.
        kin = graph.matrix((cosines + 0.05) * is_kin)
        modest = np.diff(stated.indptr).astype(np.int64) * np.diff(kin.indptr) <= MOST_INFERRED
        inferred = kin[:, modest] @ stated[modest]
        inferred = (INFERRED * (inferred + inferred.T)).minimum(1)
        found = sparse.triu(stated.maximum(inferred), k=1, format="coo")
        return cls(graph, cosines, Examples(found.row, found.col, found.data))

    def move(self, start: Floats, strength: float) -> Floats:
        pulls, (first, second, opposition) = self._pulls(strength), self.opposites
        moved, pulled = start.copy(), np.empty_like(start)

        def pull_block(block: slice) -> Floats:
            return unit_rows(ANCHOR * start[block] + (1 - ANCHOR) * moved[block] + pulls[block] @ moved)

        def push_block(block: slice) -> Floats:
            return unit_rows(pulled[block] - pushes[block] @ pulled)

        for _ in range(ROUNDS):
            fill(pulled, pull_block)
            closeness = (inner_products(pulled, first, second) - APART).clip(0)
            pushes = both_ways(first, second, opposition * closeness, len(start))
            pushes = sparse.diags_array(strength * PUSH / np.sqrt(1 + pushes.sum(axis=1))) @ pushes
            fill(moved, push_block)
        return moved

    def company(self, rows: Floats) -> Floats:
        """The direction of each word's associates, shorter where they are few."""
        # Close associates count for more, and hubs for less. This moves the vectors, but no development score.
        links = self.graph.matrix(_evidence(self.graph, "associated") * (self.cosines + 0.1))
        totals = 1 + links.sum(axis=1)
        links = links @ sparse.diags_array(totals**-0.5)
        # The shortening buys 0.01 of held-out relatedness.
        shares, company = (totals / (totals + 3))[:, None], np.empty_like(rows)
        fill(company, lambda block: shares[block] * unit_rows(links[block] @ rows))
        return company

    def lessons(self, rows: Floats) -> tuple[Examples, Examples]:
        """The alike and opposed pairs to learn from. Common words and pairs that text keeps close come up most."""
        graph, (first, second, opposition) = self.graph, self.opposites
        # The favour for common words and the mix of kinds move the vectors, but no development score.
        common = (graph.degrees + 1).clip(max=40)
        alike = _evidence(graph, "synonym") + _evidence(graph, "form") + 0.25 * _sureness(graph, "hypernym")
        alike = (alike + 0.03 * _evidence(graph, "associated")) * ~graph.opposed
        # The favour for close pairs buys 0.01 on disjoint SimVerb, and the damping of hubs 0.01 on disjoint MEN.
        totals = 1 + graph.totals(alike)
        alike *= (self.cosines + 0.1) / np.sqrt(totals[graph.first] * totals[graph.second])
        # Moves the vectors, but no development score.
        opposition = opposition * (inner_products(rows, first, second).clip(0) + 0.05) ** 1.5
        return (
            Examples(graph.first, graph.second, alike * np.minimum(common[graph.first], common[graph.second])),
            Examples(first, second, opposition * np.minimum(common[first], common[second])),
        )

    def _pulls(self, strength: float) -> Sparse:
        graph = self.graph
        likeness = SYNONYM * _evidence(graph, "synonym") + HYPERNYM * _sureness(graph, "hypernym")
        likeness = likeness * (1 + CONFIRMED * _evidence(graph, "associated")) + FORM * _evidence(graph, "form")
        pulls = graph.matrix(strength * likeness * (1 - TRUST + 2 * TRUST * self.cosines) * ~graph.opposed)
        rare = np.clip(2 * len(graph.first) / max(graph.size, 1), 1, RARE)
        pulls = pulls @ sparse.diags_array(graph.degrees / (graph.degrees + rare))
        totals = 1 + pulls.sum(axis=1)
        return sparse.diags_array(totals**-0.5) @ pulls @ sparse.diags_array(totals**-HUB_DAMPING)


def _evidence(graph: WordGraph, kind: str, enough: float = 1) -> Floats:
    """From 0 to 1. A pair counts in full from `enough` weight, or from less where the graph's edges are all lighter."""
    weights = graph.weights[kind]
    # Buys 0.04 on SimVerb where every weight is a tenth of ConceptNet's. The heaviest edges are outliers.
    heavy = float(np.quantile(weights[weights > 0], 0.9)) if weights.any() else enough
    return (weights / min(enough, heavy)).clip(max=1)


def _sureness(graph: WordGraph, kind: str) -> Floats:
    """For kinds in which the crowd often slips. WordNet's edges weigh 2, and one person's 1."""
    # Buys 0.01 of held-out similarity. The power alone moves the vectors, but no development score.
    return _evidence(graph, kind, 2) ** 1.6
