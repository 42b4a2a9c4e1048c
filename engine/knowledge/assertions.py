"""What the readers gather, and how it becomes a sorted graph without repeats."""

import re
from array import array
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.core.arrays import Ints
from engine.core.threads import blocks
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
class SortedTerms:
    """Term i is the text numbered `order[i]`, so that ids follow the alphabet. `ids` leads back from the numbers."""

    texts: Numbering
    order: Ints
    ids: Ints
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
        # Growing in place, these go back to the system when freed, which many small arrays would not.
        self._columns: list[array[Any]] = [array(kind) for kind in "iihd"]
        self.dropped = Counter[str]()
        # Terms with lower numbers came from a dump, and so have ConceptNet's own spelling.
        self.dump_terms = 0
        self._aliases: dict[str, int] = {}

    @property
    def edges(self) -> Edges:
        """A view, which must be dropped before more are added."""
        return Edges(*(np.frombuffer(column, column.typecode) for column in self._columns))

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
        is_loop = edges.start == edges.end
        self.dropped[LOOP] += int(is_loop.sum())
        self.dropped[WEIGHTLESS] += int((~is_loop & (edges.weight == 0)).sum())
        for column, values in zip(self._columns, vars(edges).values(), strict=True):
            column.frombytes(values[~is_loop].astype(column.typecode, copy=False).tobytes())
        check_size(len(self._columns[0]), len(self.terms), 0)

    def sample(self, first: int) -> str:
        """The first edge that joins two terms, from that one on."""
        edges = self.edges[first:]
        if not edges.weight.any():
            return ""
        at = int((edges.weight > 0).argmax())
        start, end = (split_uri(uri)[1] for uri in self.terms.texts(np.array([edges.start[at], edges.end[at]])))
        return f"{start} {list(self.relations)[edges.relation[at]]} {end}"

    def sort_terms(self) -> SortedTerms:
        """Number the terms alphabetically, so that the order of rows does not matter."""
        is_used = np.zeros(len(self.terms), bool)
        is_used[self.edges.start] = is_used[self.edges.end] = True
        order = self.terms.alphabetical(np.flatnonzero(is_used).astype(np.int32))
        ids = np.full(len(is_used), -1, np.int32)
        ids[order] = np.arange(len(order), dtype=np.int32)
        aliases = {uri: int(ids[number]) for uri, number in self._aliases.items() if is_used[number]}
        return SortedTerms(self.terms, order, ids, aliases)

    def sort_edges(self, terms: SortedTerms) -> tuple[list[str], Edges]:
        """The relations in alphabetical order, and the edges without repeats. Frees the unsorted ones."""
        edges, self._columns = self.edges, []
        is_kept, count = edges.weight > 0, len(terms.order)
        counts = np.bincount(edges.relation[is_kept], minlength=len(self.relations))
        names = sorted(name for name, number in self.relations.items() if counts[number])
        relation_ids = np.array([bisect_left(names, name) for name in self.relations], np.int64)

        # An edge is one number that sorts by start, end and relation, which halves the memory that sorting takes.
        keys = np.empty(len(edges), np.int64)
        for block in blocks(len(edges), 1 << 18):
            part = edges[block]
            ends = terms.ids[part.start] * np.int64(count) + terms.ids[part.end]
            keys[block] = ends * len(names) + relation_ids[part.relation]
        weights = edges.weight
        del edges, part
        keys, weights = keys[is_kept], weights[is_kept]
        weights = weights[np.argsort(keys)]
        keys.sort()
        firsts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
        self.dropped[REPEAT] += len(keys) - len(firsts)
        weights = np.maximum.reduceat(weights, firsts)
        keys = keys[firsts]
        del firsts
        relation = (keys % len(names)).astype(np.int16)
        keys //= len(names)
        return names, Edges((keys // count).astype(np.int32), (keys % count).astype(np.int32), relation, weights)
