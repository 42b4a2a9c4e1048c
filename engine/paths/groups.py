"""Path lengths among a group of words, and among random words to compare them with."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations, cycle, islice
from statistics import fmean, median
from typing import NamedTuple, Self

import numpy as np

from engine.core.progress import Progress
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.terms import split_uri
from engine.paths.graph import Graph, Subgraph
from engine.paths.search import encounters
from engine.paths.settings import SpreadSettings

RANDOM_WORDS = 10


class Measure(NamedTuple):
    """A path's length, or None if there is none, and the nodes that the search raised."""

    length: int | None
    raised: int


@dataclass(frozen=True)
class GroupFigures:
    """Pairs with no path are counted, and left out of the rest."""

    average_length: float | None
    no_path: int
    # The minimum, median, mean and maximum of the nodes raised for a pair.
    raised: tuple[float | None, ...]

    @classmethod
    def of(cls, measures: Collection[Measure]) -> Self:
        found = [(measure.length, measure.raised) for measure in measures if measure.length is not None]
        if not found:
            return cls(None, len(measures), (None,) * 4)
        lengths, raised = zip(*found, strict=True)
        return cls(
            fmean(lengths), len(measures) - len(found), (min(raised), float(median(raised)), fmean(raised), max(raised))
        )


def measure_pairs(
    graph: Graph, subgraph: Subgraph, terms: Sequence[int], settings: SpreadSettings, progress: Progress
) -> dict[tuple[int, int], Measure]:
    """Measure each pair of positions i < j in `terms`, where -1 is an unknown word. `progress` counts pairs."""
    known = sorted(set(terms) - {-1})
    measures = {(term, term): Measure(0, 1) for term in known}
    for pair, encounter in encounters(graph, subgraph, known, settings, gives_up=True):
        if encounter.outcome:
            measures[pair] = Measure(encounter.length, encounter.raised)
        progress.advance(bool(encounter.outcome))
    return {
        (i, j): measures.get((min(first, second), max(first, second)), Measure(None, 0))
        for (i, first), (j, second) in combinations(enumerate(terms), 2)
    }


def random_peers(knowledge: KnowledgeBase, terms: Sequence[int], seed: int) -> list[int]:
    """Other terms with about as many edges as these, since well-connected words are close whatever they mean."""
    among = knowledge.terms_in(split_uri(knowledge.uris(terms[:1])[0])[0])
    # Sixteen bits sort several times as fast.
    degrees = knowledge.adjacency.degrees_in(among).clip(max=65535).astype(np.uint16)
    degrees[[term - among.start for term in terms if term in among]] = 0
    order = np.argsort(degrees, kind="stable")[np.count_nonzero(degrees == 0) :]
    ranked, random, peers = degrees[order], np.random.default_rng(seed), set[int]()
    for degree in islice(cycle(knowledge.degrees(random.permutation(terms))), RANDOM_WORDS):
        first, stop = np.searchsorted(ranked, (degree, degree + 1))
        choices = order[max(0, first - RANDOM_WORDS) : stop + RANDOM_WORDS] + among.start
        peers.update(random.permutation(choices[~np.isin(choices, list(peers))])[:1].tolist())
    return sorted(peers)
