"""The heavy paths through the nodes where two spreads meet: the paper's algorithm 4."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.paths.spread import TOLERANCE, Spread


class Route(NamedTuple):
    """Term ids from one word to the other, with the activation of each."""

    terms: tuple[int, ...]
    activations: tuple[float, ...]
    # Summed over its edges, as `Subgraph.doubts` gives them.
    doubt: float = 0

    @property
    def weight(self) -> float:
        return math.fsum(self.activations)


def heavy_routes(first: Spread, second: Spread, in_first: Ints, in_second: Ints) -> Iterator[Route]:
    """Distinct routes through the shared nodes of least total distance, heaviest first."""
    back = _Walker(first, in_first, second.activation[in_second])
    onward = _Walker(second, in_second, first.activation[in_first])
    totals = first.distance[in_first] + second.distance[in_second]
    nearest = np.flatnonzero(totals == totals.min())
    routes = {}
    for shared in nearest[np.argsort(first.terms[in_first[nearest]])]:
        head, tail = back.walk(int(in_first[shared])), onward.walk(int(in_second[shared]))
        route = Route(
            head.terms[::-1] + tail.terms[1:], head.activations[::-1] + tail.activations[1:], head.doubt + tail.doubt
        )
        routes[route] = route.weight
    candidates, weights = list(routes), np.array(list(routes.values()))
    for _ in candidates:
        best = _clearest({index: candidates[index] for index in _heaviest(weights)})
        weights[best] = -np.inf
        yield candidates[best]


def _heaviest(values: Floats) -> list[int]:
    return list(np.flatnonzero(values >= values.max() * (1 - TOLERANCE)).tolist())


def _clearest(tied: dict[int, Route]) -> int:
    """Routes come alphabetically. The first sets the length and the weight, and the least doubtful such one wins."""
    first = next(iter(tied.values()))
    equals = (
        key
        for key, route in tied.items()
        if len(route.terms) == len(first.terms) and math.isclose(route.weight, first.weight, rel_tol=TOLERANCE)
    )
    return min(equals, key=lambda key: round(tied[key].doubt, 6))


class _Walker:
    """Walks to the word of one spread. A node's predecessors are its neighbours that fired and lie nearer."""

    def __init__(self, spread: Spread, shared: Ints, from_other_side: Floats) -> None:
        self._spread = spread
        self._activation = spread.activation.copy()
        self._activation[shared] += from_other_side
        fired = np.flatnonzero(spread.times_fired)
        self._fired = fired[np.argsort(spread.terms[fired])]
        self._fired_terms = spread.terms[self._fired]
        self._walks = {0: Route((int(spread.terms[0]),), (float(self._activation[0]),))}

    def walk(self, node: int) -> Route:
        if node not in self._walks:
            term, activation = int(self._spread.terms[node]), float(self._activation[node])
            routes = []
            for predecessor, doubt in self._predecessors(node):
                rest = self.walk(predecessor)
                routes.append(Route((term, *rest.terms), (activation, *rest.activations), rest.doubt + doubt))
            self._walks[node] = routes[_clearest(dict(enumerate(routes)))]
        return self._walks[node]

    def _predecessors(self, node: int) -> Iterator[tuple[int, float]]:
        """The most active ones, once for each edge that leads to them, with that edge's doubt."""
        spread, subgraph = self._spread, self._spread.subgraph
        places = subgraph.places_of(spread.terms[node])
        neighbours = subgraph.adjacency.neighbours[places]
        positions = self._fired_terms[:-1].searchsorted(neighbours)
        has_fired = self._fired_terms[positions] == neighbours
        places, fired = places[has_fired], self._fired[positions[has_fired]]
        nearer = np.flatnonzero(spread.distance[fired] < spread.distance[node])
        tied = nearer[_heaviest(self._activation[fired[nearer]])]
        return zip(fired[tied].tolist(), subgraph.doubts(places[tied]).tolist(), strict=True)
