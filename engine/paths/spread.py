"""The activation that spreads from one word: one side of the paper's algorithm 3."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.core.kernels import inner_kernel, kernel, prefetch
from engine.paths.graph import Slots, Subgraph
from engine.paths.settings import SpreadSettings

# Values this close, relative to their size, are equal. So rounding decides neither whether a node on the threshold
# fires nor which of two equal paths wins. It is a power of 2 so that no product of decimal settings lands on it.
TOLERANCE = 2.0**-40
# Sources whose edges are asked of memory ahead of time, and edges that are followed at once.
_LOOK_AHEAD, _BATCH = 4, 512


@dataclass(frozen=True)
class Spread:
    """The state after a round. A node is a position in `terms`, and the word itself is node 0."""

    subgraph: Subgraph
    settings: SpreadSettings
    terms: Ints
    activation: Floats
    distance: Ints
    # Who received something in the last round.
    received: Bools
    times_fired: Ints
    # The distance that each node had when it first fired, or 0.
    fired_at: Ints

    @classmethod
    def start(cls, subgraph: Subgraph, settings: SpreadSettings, term: int) -> Self:
        terms, activation = np.array([term], np.int64), np.array([settings.activation], np.float64)
        zero = np.zeros(1, np.uint8)
        return cls(subgraph, settings, terms, activation, zero, np.ones(1, bool), zero, zero)

    def __len__(self) -> int:
        return len(self.terms)

    @cached_property
    def due(self) -> Ints:
        """The nodes that fire in the next round. The word itself always fires in the first."""
        if not self.times_fired[0]:
            return np.zeros(1, np.int64)
        ready = self.received & (self.activation >= self.settings.threshold * (1 - TOLERANCE))
        return np.flatnonzero(ready & (self.times_fired < self.settings.firings))

    @cached_property
    def capacity(self) -> int:
        """The most nodes that there can be after the next round."""
        offsets, sources = self.subgraph.adjacency.offsets, self.terms[self.due]
        return min(len(self) + int((offsets[sources + 1] - offsets[sources]).sum()), len(offsets) - 1)

    @cached_property
    def has_shortcut(self) -> bool:
        """Whether a node has come closer since it fired, which leaves distances beyond it too long."""
        return bool((self.distance < self.fired_at).any())

    @cached_property
    def is_whole(self) -> bool:
        """Whether it has reached every node that any path could."""
        return bool(self.times_fired.all())

    def advance(self, slots: Slots) -> Self:
        """The state one round later, which `slots` then indexes."""
        due, adjacency = self.due, self.subgraph.adjacency
        terms, activation, distance, times_fired, fired_at = (
            _with_room(array, self.capacity + 1)
            for array in (self.terms, self.activation, self.distance, self.times_fired, self.fired_at)
        )
        distance[len(self) :] = np.iinfo(distance.dtype).max
        times_fired[due] += 1
        fired_at[due] = np.maximum(fired_at[due], distance[due])
        received = np.zeros(self.capacity, bool)
        slots.claim(self.capacity)
        count = _fire(
            (adjacency.offsets, adjacency.neighbours, adjacency.kinds),
            (self.subgraph.allowed_kinds, self.subgraph.allowed_terms),
            (self.terms[due], self.activation[due] * self.settings.decay, self.distance[due] + 1),
            (terms, activation, distance, received),
            len(self),
            slots.places,
            slots.base,
            np.empty((2, _BATCH), np.uint32),
        )
        return replace(
            self,
            terms=terms[:count],
            activation=activation[:count],
            distance=distance[:count],
            received=received[:count],
            times_fired=times_fired[:count],
            fired_at=fired_at[:count],
        )


def _with_room(array: Floats | Ints, capacity: int) -> Any:
    larger = np.zeros(capacity, array.dtype)
    larger[: len(array)] = array
    return larger


@kernel()
def _fire(
    graph: tuple[Ints, Ints, Ints],
    limits: tuple[Bools, Bools],
    firing: tuple[Ints, Floats, Ints],
    state: tuple[Ints, Floats, Ints, Bools],
    count: int,
    places: Ints,
    base: int,
    batch: Ints,
) -> int:
    """Give each source's amount and distance to its neighbours, raising new nodes after the first `count`."""
    offsets, neighbours, kinds = graph
    allowed_kinds, allowed_terms = limits
    sources, terms, size = firing[0], state[0], np.uint64(0)
    # Unsigned indices are spared numba's check for negative ones.
    for node in range(count):
        places[np.uint64(terms[node])] = base + node
    for index in range(len(sources)):
        prefetch(neighbours, offsets[sources[min(index + _LOOK_AHEAD, len(sources) - 1)]])
        previous = -1
        for edge in range(np.uint64(offsets[sources[index]]), np.uint64(offsets[sources[index] + 1])):
            term = neighbours[edge]
            if len(allowed_kinds) and not allowed_kinds[kinds[edge]]:
                continue
            if len(allowed_terms) and not allowed_terms[term]:
                continue
            prefetch(places, term)
            batch[0, size], batch[1, size] = term, index
            # A neighbour counts once, and its edges lie together.
            size += np.uint64(term != previous)
            previous = term
            if size == _BATCH:
                count, size = _deliver(batch, size, firing, state, count, places, base), np.uint64(0)
    return _deliver(batch, size, firing, state, count, places, base)


@inner_kernel()
def _deliver(
    batch: Ints,
    size: np.uint64,
    firing: tuple[Ints, Floats, Ints],
    state: tuple[Ints, Floats, Ints, Bools],
    count: int,
    places: Ints,
    base: int,
) -> int:
    """Follow edges, given as terms and sources. Whether a term is new cannot be predicted, so no branch asks."""
    _, amounts, reaches = firing
    terms, activation, distance, received = state
    for edge in range(size):
        term = batch[0, edge]
        is_new = (places[term] - base) >> 63  # All ones, or all zeros.
        node = (places[term] - base) & ~is_new | count & is_new
        batch[0, edge], places[term], terms[np.uint64(count)] = node, base + node, term
        count -= is_new
    for edge in range(size):
        place, source = batch[0, edge], batch[1, edge]
        activation[place] += amounts[source]
        distance[place], received[place] = min(distance[place], reaches[source]), True
    return count
