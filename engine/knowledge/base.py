"""An imported knowledge base: its SQLite file, and the adjacency arrays cached beside it."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from db import knowledge as queries
from db.connection import DatabaseError, format_version
from db.knowledge import DATABASE_FILE
from engine.core.arrays import Ints, damaged
from engine.core.errors import InputError
from engine.knowledge.adjacency import Adjacency
from engine.knowledge.edges import Edges
from engine.knowledge.spelling import closest, one_edit_away
from engine.knowledge.terms import (
    candidate_uris,
    has_one_form,
    language_prefix,
    short_form,
    split_uri,
    synonymous_uri,
    uri_of,
)

_EDGE_RECORD = np.dtype([("start", np.int32), ("end", np.int32), ("relation", np.int16), ("weight", np.float32)])
# How many well-connected terms that begin like a misspelt word are compared with it.
_SPELLING_POOL = 1000

Result = TypeVar("Result")


class Link(NamedTuple):
    """An edge as seen from one of its ends. `other` is the URI of the other end."""

    relation: str
    direction: Literal["out", "in"]
    other: str
    weight: float


class KnowledgeBase:
    """Opening reads nothing. Safe to share among threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._local = threading.local()
        self._rebuilding = threading.Lock()

    def _ask(self, query: Callable[..., Result], *arguments: Any) -> Result:
        try:
            if not hasattr(self._local, "connection"):
                self._local.connection = queries.open_reader(self.folder)
            return query(self._local.connection, *arguments)
        except DatabaseError as error:
            raise damaged(self.folder / DATABASE_FILE) from error

    @cached_property
    def relations(self) -> list[str]:
        return self._ask(queries.relations)

    @cached_property
    def term_count(self) -> int:
        return self._ask(queries.term_count)

    @cached_property
    def _is_first_format(self) -> bool:
        """The one thing that no migration reaches, since an item's files are never rewritten."""
        return self._ask(format_version) == 1

    @cached_property
    def _has_aliases(self) -> bool:
        return self._ask(queries.has_aliases)

    @cached_property
    def adjacency(self) -> Adjacency:
        """The mapped arrays. Missing, damaged or stale ones are made again, in memory where nothing is writable."""
        with self._rebuilding:
            with suppress(InputError):
                loaded = Adjacency.load(self.folder)
                if not self._is_first_format or loaded.weights.all():  # It kept edges of weight 0, which join nothing.
                    return loaded
            records = self._ask(lambda connection: np.fromiter(queries.all_edges(connection), _EDGE_RECORD))
            edges = Edges(records["start"], records["end"], records["relation"], records["weight"])
            adjacency = Adjacency.build(edges, self.term_count)
            with suppress(OSError):
                adjacency.save(self.folder)
            return adjacency

    def find(self, uris: Iterable[str]) -> Ints:
        """The term id of each URI exactly as it is written, -1 where unknown."""
        return np.array(self._ask(queries.term_ids, list(uris)), np.int32)

    def find_words(self, words: Sequence[str], language: str) -> Ints:
        """The id of the term that each spelling meets, -1 where there is none."""
        prefix, language = language_prefix(language), language.lower()
        # A dump that is not the official one may hold capitals, which only the exact URI reaches.
        choices = {
            place: [word.strip()] * ("/c/" in word) + candidate_uris(word, language) or [""]
            for place, word in enumerate(words)
            if not has_one_form(word, language)
        }
        uris = [choices[place][0] if place in choices else prefix + word.lower() for place, word in enumerate(words)]
        ids = self.find(uris)
        for attempt in range(1, max(map(len, choices.values()), default=0)):
            unmet = [place for place, each in choices.items() if attempt < len(each) and ids[place] < 0]
            ids[unmet] = self.find(choices[place][attempt] for place in unmet)
        if self._is_first_format:  # It has no aliases, and lowered words with no regard to their language.
            unmet = [place for place in choices if ids[place] < 0]
            ids[unmet] = self.find(uri_of(words[place].lower(), language) or "" for place in unmet)
        elif self._has_aliases:
            unmet = np.flatnonzero(ids < 0).tolist()
            synonyms = [synonymous_uri(words[place], language) if place in choices else uris[place] for place in unmet]
            ids[unmet] = self._ask(queries.aliased_ids, synonyms)
        return ids

    def uris(self, ids: Ints | Sequence[int]) -> list[str]:
        return self._ask(queries.term_uris, np.asarray(ids).tolist())

    def degrees(self, ids: Ints | Sequence[int]) -> Ints:
        """The number of edges that touch each term, and 0 for an id of -1."""
        ids, offsets = np.asarray(ids, np.int64), self.adjacency.offsets
        return np.where(ids >= 0, offsets[ids + 1] - offsets[ids], 0)

    def terms_in(self, language: str) -> range:
        """The ids of a language's terms."""
        return self._ask(queries.terms_starting, language_prefix(language))

    def edges_within(self, language: str) -> Edges:
        """Edges with both ends in the language, sorted by start, end and relation."""
        return self.adjacency.edges_among(self.terms_in(language))

    def edges_of(self, word: str, language: str, limit: int) -> list[Link]:
        """The heaviest edges of the term that a word meets, if there is one."""
        term = int(self.find_words([word], language)[0])
        if term < 0:
            return []
        span = self.adjacency.span(term)
        return self.links(span.start + np.argsort(-self.adjacency.weights[span], kind="stable")[:limit])

    def links(self, places: Ints) -> list[Link]:
        """Describe the edges at these places in the adjacency arrays."""
        adjacency = self.adjacency
        kinds, others = adjacency.kinds[places].tolist(), self.uris(adjacency.neighbours[places])
        # By way of text, a single-precision 2.828 stays 2.828.
        weights = [float(str(weight)) for weight in adjacency.weights[places]]
        return [
            Link(self.relations[kind >> 1], "in" if kind & 1 else "out", other, weight)
            for kind, other, weight in zip(kinds, others, weights, strict=True)
        ]

    def complete(self, text: str, language: str, limit: int) -> list[str]:
        """The best-connected terms that start with the text: bare, or as URIs if the text is one."""
        prefix = uri_of(text, language)
        if prefix is None:
            return []
        uris = self.uris(self.best_connected(prefix + ("_" if text.endswith(" ") else ""), limit))
        return _as_typed(uris, text, language)

    def suggest(self, text: str, language: str, limit: int) -> list[str]:
        """The terms that a misspelt word may have meant, likeliest first: bare, or as URIs if the text is one."""
        uri = uri_of(text, language)
        if uri is None:
            return []
        own_language, term = split_uri(uri)
        prefix = language_prefix(own_language)
        near = self.find(prefix + variant for variant in one_edit_away(term))
        alike = [self.best_connected(prefix + term[:length], _SPELLING_POOL) for length in (1, 2, 4)]
        ids = np.unique(np.concatenate([near[near >= 0], *alike]))
        degrees = dict(zip((split_uri(each)[1] for each in self.uris(ids)), self.degrees(ids).tolist(), strict=True))
        return _as_typed([prefix + each for each in closest(term, degrees, limit)], text, language)

    def best_connected(self, prefix: str, limit: int) -> Ints:
        """The ids of the terms of highest degree among those whose URI starts so."""
        terms = self._ask(queries.terms_starting, prefix)
        # Degree in the high half and id in the low half, so that ties keep alphabetical order.
        keys = np.arange(terms.start, terms.stop) - (self.adjacency.degrees_in(terms).astype(np.int64) << 32)
        if limit < len(keys):
            keys = np.partition(keys, limit)[:limit]
        return np.asarray(np.sort(keys) & 0xFFFFFFFF)


def _as_typed(uris: list[str], text: str, language: str) -> list[str]:
    return uris if text.lstrip().startswith("/c/") else [short_form(uri, language) for uri in uris]
