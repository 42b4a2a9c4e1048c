"""What the readers gather, and how it becomes a sorted graph without repeats."""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.knowledge.checks import check_size
from engine.knowledge.edges import Edges
from engine.knowledge.interner import Interner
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

    texts: Interner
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
        self.terms = Interner()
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
        columns = ("start", "end", "relation", "weight")
        edges = Edges(*(np.concatenate([getattr(part, column) for part in self.parts]) for column in columns))
        self.parts.clear()
        is_used = np.zeros(len(self.terms), bool)
        is_used[edges.start] = is_used[edges.end] = True
        order = self.terms.alphabetical(np.flatnonzero(is_used).astype(np.int32))
        term_ids = np.full(len(is_used), -1, np.int32)
        term_ids[order] = np.arange(len(order), dtype=np.int32)
        aliases = {uri: int(term_ids[number]) for uri, number in self._aliases.items() if is_used[number]}

        edges = self._keep(edges, edges.weight > 0, WEIGHTLESS)
        counts = np.bincount(edges.relation, minlength=len(self.relations))
        names = sorted(name for name, number in self.relations.items() if counts[number])
        relation_ids = np.array([bisect_left(names, name) for name in self.relations], np.int16)
        edges = Edges(term_ids[edges.start], term_ids[edges.end], relation_ids[edges.relation], edges.weight)
        del term_ids, is_used

        keys = edges.start.astype(np.int64)
        keys *= len(order)
        keys += edges.end
        keys *= len(names)
        keys += edges.relation
        edges = edges[np.argsort(keys)]
        keys.sort()
        is_first = np.concatenate([[True], keys[1:] != keys[:-1]])
        del keys
        edges.weight[is_first] = np.maximum.reduceat(edges.weight, np.flatnonzero(is_first))
        return SortedGraph(self.terms, order, names, self._keep(edges, is_first, REPEAT), aliases)

    def _keep(self, edges: Edges, kept: Bools, reason: str) -> Edges:
        self.dropped[reason] += len(kept) - int(kept.sum())
        return edges if kept.all() else edges[kept]
