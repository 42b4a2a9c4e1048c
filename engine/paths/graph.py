"""A knowledge base made ready for searches, and the part of it that one search may use."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.core.errors import SettingError
from engine.knowledge.adjacency import Adjacency
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.relations import is_denial, relation_of
from engine.paths.settings import SpreadSettings

# A denial outweighs any number of weak edges.
_DENIAL, _WEAKEST = 1e6, 1e-3


class Slots:
    """Where each term lies in the arrays of the latest spread: at `places[term] - base`, if that is not negative.

    Raising `base` forgets a spread without touching the array, which is as long as the graph.
    """

    def __init__(self, term_count: int) -> None:
        self.places = np.zeros(term_count, np.int32)
        self.base, self._next_base = 0, 1

    def claim(self, capacity: int) -> None:
        """Forget the last spread, and make room for one of up to `capacity` nodes."""
        if self._next_base + capacity > np.iinfo(np.int32).max:
            self.places[:], self._next_base = 0, 1
        self.base = self._next_base
        self._next_base += capacity


@dataclass(frozen=True)
class Subgraph:
    """The adjacency arrays, with a flag for each kind of edge and each term. Empty flags allow everything."""

    adjacency: Adjacency
    allowed_kinds: Bools
    allowed_terms: Bools
    # For each relation.
    denials: Bools

    def places_of(self, term: int) -> Ints:
        """Where the term's edges of the allowed relations lie in the adjacency arrays."""
        span = self.adjacency.span(term)
        places = np.arange(span.start, span.stop)
        return places[self.allowed_kinds[self.adjacency.kinds[span]]] if len(self.allowed_kinds) else places

    def doubt(self, place: int) -> float:
        """How poorly an edge explains a step: a weak edge does so poorly, and a denial worst."""
        is_denial = self.denials.item(self.adjacency.kinds.item(place) >> 1)
        return float(1 / max(self.adjacency.weights.item(place), _WEAKEST) + _DENIAL * is_denial)

    def best_edge(self, term: int, other: int) -> int:
        """The place of the least doubtful edge between two neighbours."""
        places = self.places_of(term)
        return int(min(places[self.adjacency.neighbours[places] == other].tolist(), key=self.doubt))


class Graph:
    """Keep one between queries to reuse its mapped arrays and working memory. Safe to share among threads."""

    def __init__(self, knowledge: KnowledgeBase) -> None:
        self.knowledge = knowledge
        self._spare: list[Slots] = []

    @cached_property
    def _denials(self) -> Bools:
        return np.array([is_denial(name) for name in self.knowledge.relations])

    @contextmanager
    def borrow_slots(self) -> Iterator[Slots]:
        try:
            slots = self._spare.pop()
        except IndexError:
            slots = Slots(self.knowledge.term_count)
        try:
            yield slots
        finally:
            self._spare.append(slots)

    def limited_by(self, settings: SpreadSettings) -> Subgraph:
        kinds, terms = self._allowed_kinds(settings.relations), self._allowed_terms(settings.languages)
        return Subgraph(self.knowledge.adjacency, kinds, terms, self._denials)

    def _allowed_kinds(self, relations: Sequence[str]) -> Bools:
        known = self.knowledge.relations
        allowed = np.zeros(len(known) if relations else 0, bool)
        for relation in relations:
            matches = [name.lower() == relation_of(relation).lower() for name in known]
            if not any(matches):
                message = f"The knowledge base has no relation “{relation}”. It has {', '.join(known[:80])}."
                raise SettingError("No such relation", message)
            allowed |= matches
        return allowed.repeat(2)

    def _allowed_terms(self, languages: Sequence[str]) -> Bools:
        allowed = np.zeros(self.knowledge.term_count if languages else 0, bool)
        for language in languages:
            terms = self.knowledge.terms_in(language)
            if not terms:
                message = f"The knowledge base has no terms in “{language}”. Use codes such as en or fr."
                raise SettingError("No such language", message)
            allowed[terms.start : terms.stop] = True
        return allowed
