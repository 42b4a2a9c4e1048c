"""The heavy paths through the nodes where two spreads meet: the paper's algorithm 4."""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.paths.spread import TOLERANCE, Spread

Key = TypeVar("Key")


class Route(NamedTuple):
    """Term ids from one word to the other, with the activation of each."""

    terms: tuple[int, ...]
    activations: tuple[float, ...]
    # Summed over its edges, as `Subgraph.doubt` gives it.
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
    nearest = nearest[np.argsort(first.terms[in_first[nearest]])]
    weights = {}
    for here, there in zip(in_first[nearest].tolist(), in_second[nearest].tolist(), strict=True):
        head, tail = back.walk(here), onward.walk(there)
        route = Route(
            head.terms[::-1] + tail.terms[1:], head.activations[::-1] + tail.activations[1:], head.doubt + tail.doubt
        )
        weights[route] = route.weight
    while weights:
        best = _clearest(_heaviest(weights))
        del weights[best]
        yield best


def _heaviest(values: dict[Key, float]) -> list[Key]:
    least = max(values.values()) * (1 - TOLERANCE)
    return [key for key, value in values.items() if value >= least]


def _clearest(tied: list[Route]) -> Route:
    """Routes come alphabetically. The first sets the length and the weight, and the least doubtful such one wins."""
    best, weight = tied[0], tied[0].weight
    for route in tied[1:]:
        is_clearer = round(route.doubt, 6) < round(best.doubt, 6) and len(route.terms) == len(best.terms)
        if is_clearer and math.isclose(route.weight, weight, rel_tol=TOLERANCE):
            best = route
    return best


class _Walker:
    """Walks to the word of one spread. A node's predecessors are its neighbours that fired and lie nearer."""

    def __init__(self, spread: Spread, shared: Ints, from_other_side: Floats) -> None:
        self._spread = spread
        self._activation = spread.activation.copy()
        self._activation[shared] += from_other_side
        (self._fired,) = (spread.times_fired > 0).nonzero()
        self._fired_within: dict[int, tuple[Ints, Ints]] = {}
        self._walks = {0: Route((int(spread.terms[0]),), (float(self._activation[0]),))}

    def walk(self, node: int) -> Route:
        if node not in self._walks:
            term, activation = self._spread.terms.item(node), self._activation.item(node)
            routes = []
            for predecessor, doubt in self._predecessors(node):
                rest = self.walk(predecessor)
                routes.append(Route((term, *rest.terms), (activation, *rest.activations), rest.doubt + doubt))
            self._walks[node] = _clearest(routes)
        return self._walks[node]

    def _predecessors(self, node: int) -> list[tuple[int, float]]:
        """The most active ones, once for each edge that leads to them, with that edge's doubt."""
        spread, subgraph = self._spread, self._spread.subgraph
        nearer_terms, nearer = self._nearer(spread.distance.item(node))
        places = subgraph.places_of(spread.terms.item(node))
        neighbours = subgraph.adjacency.neighbours[places]
        positions = nearer_terms[:-1].searchsorted(neighbours)
        (found,) = (nearer_terms[positions] == neighbours).nonzero()
        steps = [(nearer.item(positions.item(at)), places.item(at)) for at in found.tolist()]
        tied = _heaviest({step: self._activation.item(step[0]) for step in steps})
        return [(predecessor, subgraph.doubt(place)) for predecessor, place in tied]

    def _nearer(self, distance: int) -> tuple[Ints, Ints]:
        """The terms that fired and lie nearer than that, in ascending order, and their nodes."""
        if distance not in self._fired_within:
            spread = self._spread
            nodes = self._fired[spread.distance[self._fired] < distance]
            nodes = nodes[spread.terms[nodes].argsort()]
            self._fired_within[distance] = spread.terms[nodes].astype(np.int32), nodes
        return self._fired_within[distance]
