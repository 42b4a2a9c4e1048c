"""The part of a knowledge base that labels are drawn from, with other languages led into the labels' own."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Floats, Ints, Sparse
from engine.knowledge.edges import Edges
from engine.knowledge.relations import SYMMETRIC
from engine.labels.top_words import capped, entries, indicator

TRANSLATIONS = frozenset({"Synonym", "TranslationOf"})
# These say what a word is not, or only where it came from. So does every relation named Not….
MISLEADING = frozenset({"Antonym", "DistinctFrom", "EtymologicallyRelatedTo", "EtymologicallyDerivedFrom"})
# A link that fewer of a word's translations agree on is dropped, or “pansy” would name mente, pensare, pensiero.
LEAST_AGREEMENT = 0.2


@dataclass(frozen=True)
class Graph:
    edges: Edges
    relations: Sequence[str]
    # The ids of the terms that labels may use, and a way to their bare names.
    concepts: range
    names: Callable[[Ints], list[str]]
    # How far, up to 1, each edge counts. Only one that came through a translation counts for less.
    shares: Floats | float = 1
    # Terms × terms: the share of each of a foreign term's translations.
    translations: Sparse | None = None

    @property
    def telling(self) -> set[str]:
        """The relations that say something of what a word means."""
        negated = {name for name in self.relations if name.startswith("Not") and name[3:4].isupper()}
        return set(self.relations) - MISLEADING - negated

    def has_relation(self, relations: Ints, names: Collection[str]) -> Bools:
        return np.array([name in names for name in self.relations], bool).take(relations)

    def is_concept(self, terms: Ints) -> Bools:
        return (terms >= self.concepts.start) & (terms < self.concepts.stop)

    def count_terms(self, word_ids: Ints) -> int:
        return 1 + int(max(ids.max(initial=0) for ids in (self.edges.start, self.edges.end, word_ids)))

    def both_ways(self) -> tuple[Edges, Floats]:
        """Every edge, and each symmetric one a second time, reversed; and their shares."""
        is_symmetric = self.has_relation(self.edges.relation, SYMMETRIC)
        back, shares = self.edges[is_symmetric], np.broadcast_to(np.float32(self.shares), len(self.edges))
        both = joined([self.edges, replace(back, start=back.end, end=back.start)])
        return both, np.concatenate([shares, shares[is_symmetric]])


def joined(parts: Iterable[Edges]) -> Edges:
    return Edges(*(np.concatenate(column) for column in zip(*(vars(part).values() for part in parts), strict=True)))


def translated(graph: Graph, word_ids: Ints) -> Graph:
    """Give each foreign word the edges of its translations, and translate the far ends of its own edges.

    A word shares a weight of 1 among its translations, so a link counts fully only if all of them have it.
    """
    edges, _ = graph.both_ways()
    shape = (graph.count_terms(word_ids),) * 2
    edges = edges[graph.has_relation(edges.relation, graph.telling)]
    from_concept, to_concept = graph.is_concept(edges.start), graph.is_concept(edges.end)
    is_translation = ~from_concept & to_concept & graph.has_relation(edges.relation, TRANSLATIONS)
    # Dictionaries that only gloss a word, as Wiktionary does, join it to its translations by RelatedTo.
    is_gloss = ~from_concept & to_concept & graph.has_relation(edges.relation, {"RelatedTo"})
    is_translation |= is_gloss & ~np.isin(edges.start, edges.start[is_translation])
    translations = indicator(edges.start[is_translation], edges.end[is_translation], shape)
    # Dictionaries do not say which meaning is the usual one. The better connected term more often is, which buys
    # 0.014 of held-out MAP on Italian.
    translations = translations @ sparse.diags_array(np.sqrt(np.bincount(edges.start, minlength=shape[0])))
    translations = (sparse.diags_array(1 / translations.sum(axis=1).clip(min=1)) @ translations).astype(np.float32)

    # A word's neighbours need their links too, since it may be a form or a kind of one.
    is_wanted = np.zeros(shape[0], bool)
    is_wanted[word_ids] = True
    is_wanted[edges.end[is_wanted[edges.start]]] = True
    is_own = ~from_concept & ~is_translation & is_wanted[edges.start]
    wanted = sparse.diags_array(is_wanted.astype(np.float32)) @ translations

    def led(chosen: Bools) -> Sparse:
        def matrix(part: Bools) -> Sparse:
            return indicator(edges.start[chosen & part], edges.end[chosen & part], shape)

        through = wanted @ matrix(from_concept & to_concept) + matrix(is_own & ~to_concept) @ translations
        return capped(through + matrix(is_own & to_concept))

    agreement = led(np.ones(len(edges), bool))
    parts = [graph.edges[graph.is_concept(graph.edges.start) == graph.is_concept(graph.edges.end)]]
    shares = [np.ones(len(parts[0]), np.float32)]
    for relation in np.unique(edges.relation):
        found = led(edges.relation == relation).tocoo()
        agreed = entries(agreement, found.row, found.col)
        is_kept = agreed >= LEAST_AGREEMENT
        parts.append(Edges(found.row, found.col, np.full(found.nnz, relation), found.data)[is_kept])
        shares.append(agreed[is_kept])
    return replace(graph, edges=joined(parts), shares=np.concatenate(shares), translations=translations)
