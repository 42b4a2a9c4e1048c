"""Spreads activation between every two of some words, round by round, until they meet.

Two spreads do not affect each other before the round in which they meet, and that round is the last. So each word
spreads once, however many partners it has, and a single query is a group of two.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from engine.core.arrays import Ints
from engine.core.errors import SettingError
from engine.knowledge.adjacency import Adjacency
from engine.knowledge.edges import Edges
from engine.paths.graph import Graph, Slots, Subgraph
from engine.paths.settings import SpreadSettings
from engine.paths.spread import Spread
from engine.paths.tracing import Route, heavy_routes

FOUND, DIED_OUT, OUT_OF_ROUNDS, UNKNOWN_WORD = "found", "died out", "out of rounds", "unknown word"

# Some 300 MB.
MOST_NODES_HELD = 10_000_000

Pair = tuple[int, int]


@dataclass(frozen=True)
class Encounter:
    """Two words' spreads after a round, and the nodes that both have raised, as each of them numbers these."""

    round: int
    first: Spread
    second: Spread
    in_first: Ints
    in_second: Ints
    # Whether to stop as soon as no path can exist, instead of counting the rounds until activation dies.
    gives_up: bool

    @property
    def outcome(self) -> str | None:
        """How the search ended, or None if it goes on."""
        if len(self.in_first):
            return FOUND
        is_cut_off = self.gives_up and (self.first.is_whole or self.second.is_whole)
        if is_cut_off or not (len(self.first.due) or len(self.second.due)):
            return DIED_OUT
        return OUT_OF_ROUNDS if self.round == self.first.settings.rounds else None

    @property
    def raised(self) -> int:
        return len(self.first) + len(self.second) - len(self.in_first)

    @property
    def length(self) -> int | None:
        """The length of the heavy path, which is traced only where the distances cannot tell it."""
        if not len(self.in_first):
            return None
        if self.first.has_shortcut or self.second.has_shortcut:
            return len(next(self.routes()).terms) - 1
        return int((self.first.distance[self.in_first] + self.second.distance[self.in_second]).min())

    def meeting_terms(self) -> Ints:
        """The shared nodes' terms: the nearest first, and then the most active."""
        first, second, here, there = self.first, self.second, self.in_first, self.in_second
        terms, activation = first.terms[here], first.activation[here] + second.activation[there]
        return terms[np.lexsort((terms, -activation, first.distance[here] + second.distance[there]))]

    def routes(self) -> Iterator[Route]:
        return heavy_routes(self.first, self.second, self.in_first, self.in_second)


def encounters(
    graph: Graph, subgraph: Subgraph, terms: Sequence[int], settings: SpreadSettings, gives_up: bool = False
) -> Iterator[tuple[Pair, Encounter]]:
    """Yield every round of every pair of distinct terms, in the order given, until that pair has an outcome.

    Where the spreads would fill too much memory together, the remaining pairs start again, one at a time.
    """
    _check_languages(graph, subgraph, terms)
    spreads = {term: Spread.start(subgraph, settings, term) for term in terms}
    searching = set(combinations(terms, 2))
    with graph.borrow_slots() as slots:
        for round_number in range(1, settings.rounds + 1):
            waiting = {term: spreads[term] for pair in searching for term in pair}
            spreads = {}
            if len(waiting) > 2 and sum(spread.capacity for spread in waiting.values()) > MOST_NODES_HELD:
                break
            # Small ones first, since a pair costs a look-up for each node of the spread that moved earlier.
            for term in sorted(waiting, key=lambda term: waiting[term].capacity):
                spread = waiting.pop(term).advance(slots)
                for other, earlier in spreads.items():
                    pair = (term, other) if (term, other) in searching else (other, term)
                    if pair not in searching:
                        continue
                    own, others = _shared_nodes(slots, earlier)
                    sides = (spread, earlier, own, others) if pair[0] == term else (earlier, spread, others, own)
                    encounter = Encounter(round_number, *sides, gives_up)
                    if encounter.outcome:
                        searching.remove(pair)
                    yield pair, encounter
                spreads[term] = spread
    waiting.clear()
    for pair in sorted(searching):
        yield from encounters(graph, subgraph, pair, settings, gives_up)


def _shared_nodes(slots: Slots, earlier: Spread) -> tuple[Ints, Ints]:
    """The nodes that the spread in `slots` shares with an earlier one, as each of them numbers these."""
    places = slots.places.take(earlier.terms)
    shared = (places >= slots.base).nonzero()[0]
    return places[shared] - slots.base, shared


def _check_languages(graph: Graph, subgraph: Subgraph, terms: Sequence[int]) -> None:
    outside = [term for term in terms if len(subgraph.allowed_terms) and not subgraph.allowed_terms[term]]
    if outside:
        message = f"{graph.knowledge.uris(outside)[0]} lies outside “languages”. Add its language there."
        raise SettingError("Bad setting", message)


def warm_up() -> None:
    """Compile or load the kernel that searches need."""
    ends, everything = np.arange(2, dtype=np.int32), np.zeros(0, bool)
    adjacency = Adjacency.build(Edges(ends[:1], ends[1:], ends[:1], np.ones(1)), 2)
    Spread.start(Subgraph(adjacency, everything, everything, everything), SpreadSettings(), 0).advance(Slots(2))
