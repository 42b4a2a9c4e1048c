"""What the readers gather, and how it becomes a sorted graph without repeats."""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.knowledge.checks import check_size
from engine.knowledge.edges import Edges
from engine.knowledge.numbering import Numbering, PlainNumbering
from engine.knowledge.terms import split_uri, synonymous_uri

# Why a row adds no edge.
NOT_A_TERM = "an end is not a term, as with ExternalURL"
OTHER_LANGUAGE = "an end is in a language that was not picked"
LOOP = "both ends are the same term"
REPEAT = "an edge is repeated, and its highest weight is kept"
WEIGHTLESS = "a weight of 0 joins nothing"
HEADING = "a title or header is not an edge"
COMMENT = "a comment is not an edge"

_MAY_HAVE_SYNONYM = re.compile(r"[^a-z0-9_/]|[/_](a|an|the|to)_")


@dataclass(frozen=True)
class SortedGraph:
    """Term i is the text numbered `order[i]`, so that ids follow the alphabet."""

    texts: Numbering
    order: Ints
    relations: list[str]
    edges: Edges
    # ConceptNet's spelling of terms that a table spelled in another way.
    aliases: dict[str, int]

    def uris(self, terms: slice) -> list[str]:
        return self.texts.texts(self.order[terms])

    def languages(self) -> dict[str, int]:
        """The number of terms in each language, largest first."""
        counts, first, terms = Counter[str](), 0, range(len(self.order))
        while first < len(terms):
            language = split_uri(self.uris(slice(first, first + 1))[0])[0]
            # 0 follows / in the alphabet.
            stop = bisect_left(terms, [f"/c/{language}0"], first, key=lambda term: self.uris(slice(term, term + 1)))
            counts[language], first = stop - first, stop
        return dict(counts.most_common())


class Assertions:
    """The edges of one source or several, which point into `terms` and `relations`."""

    def __init__(self) -> None:
        self.terms: Numbering = PlainNumbering()
        self.relations: dict[str, int] = {}
        self.parts: list[Edges] = []
        self.dropped = Counter[str]()
        # Terms with lower numbers came from a dump, and so have ConceptNet's own spelling.
        self.dump_terms = 0
        self._aliases: dict[str, int] = {}
        self._edge_count = 0

    def number_relation(self, name: str) -> int:
        number = self.relations.setdefault(name, len(self.relations))
        check_size(0, 0, len(self.relations))
        return number

    def number_spellings(self, uris: list[str]) -> Ints:
        """Number a table's terms. One such as `l'eau` becomes `l_eau` if a dump has that, and else gains an alias."""
        numbers = self.terms.add_texts(uris)
        synonyms = {place: synonymous_uri(uri, "") for place, uri in enumerate(uris) if _MAY_HAVE_SYNONYM.search(uri)}
        others = self.terms.add_texts(list(synonyms.values())).tolist()
        for (place, synonym), other in zip(synonyms.items(), others, strict=True):
            if other < self.dump_terms <= numbers[place]:
                numbers[place] = other
            elif other != numbers[place]:
                self._aliases.setdefault(synonym, int(numbers[place]))
        return numbers

    def add(self, edges: Edges) -> None:
        self.parts.append(self._keep(edges, edges.start != edges.end, LOOP))
        self._edge_count += len(edges)
        check_size(self._edge_count, len(self.terms), 0)

    def sample(self, first_part: int) -> str:
        """The first edge that joins two terms, from that part on."""
        for edges in self.parts[first_part:]:
            for at in np.flatnonzero(edges.weight)[:1]:
                ends = self.terms.texts(np.array([edges.start[at], edges.end[at]]))
                start, end = (split_uri(uri)[1] for uri in ends)
                return f"{start} {list(self.relations)[edges.relation[at]]} {end}"
        return ""

    def sort(self) -> SortedGraph:
        """Number everything alphabetically, so that the order of rows does not matter. Empties `parts` as it goes."""
        is_used, counts = np.zeros(len(self.terms), bool), np.zeros(len(self.relations), np.int64)
        for part in self.parts:
            is_used[part.start] = is_used[part.end] = True
            counts += np.bincount(part.relation[part.weight > 0], minlength=len(counts))
        order = self.terms.alphabetical(np.flatnonzero(is_used).astype(np.int32))
        term_ids = np.full(len(is_used), -1, np.int32)
        term_ids[order] = np.arange(len(order), dtype=np.int32)
        aliases = {uri: int(term_ids[number]) for uri, number in self._aliases.items() if is_used[number]}
        names = sorted(name for name, number in self.relations.items() if counts[number])
        relation_ids = np.array([bisect_left(names, name) for name in self.relations], np.int64)

        # An edge is one number that sorts by start, end and relation, which halves the memory that sorting takes.
        keys, weights, filled = np.empty(counts.sum(), np.int64), np.empty(counts.sum()), 0
        while self.parts:
            part = self.parts.pop()
            part = self._keep(part, part.weight > 0, WEIGHTLESS)
            place, ends = slice(filled, filled + len(part)), term_ids[part.start] * np.int64(len(order))
            keys[place] = (ends + term_ids[part.end]) * len(names) + relation_ids[part.relation]
            weights[place], filled = part.weight, place.stop
        weights = weights[np.argsort(keys)]
        keys.sort()
        firsts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
        self.dropped[REPEAT] += len(keys) - len(firsts)
        weights = np.maximum.reduceat(weights, firsts)
        keys = keys[firsts]
        del firsts
        relation = (keys % len(names)).astype(np.int16)
        keys //= len(names)
        edges = Edges((keys // len(order)).astype(np.int32), (keys % len(order)).astype(np.int32), relation, weights)
        return SortedGraph(self.terms, order, names, edges, aliases)

    def _keep(self, edges: Edges, kept: Bools, reason: str) -> Edges:
        self.dropped[reason] += len(kept) - int(kept.sum())
        return edges if kept.all() else edges[kept]
