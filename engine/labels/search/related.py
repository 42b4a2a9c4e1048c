"""The terms that a graph relates a word to."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from engine.knowledge.base import KnowledgeBase
from engine.knowledge.relations import is_denial
from engine.knowledge.terms import split_uri
from engine.labels.graph import MISLEADING

# A bound on time: only a term's heaviest edges are followed.
MOST_EDGES = 300
# How far a neighbour stands for the word: one that is a kind of it, one that means the same, and any other.
KIND, SAME, OTHER = 1.0, 0.7, 0.3
# A neighbour with more edges than this is linked to much else too. It counts less, by this power.
FEW_EDGES, HUB_POWER = 10, 0.4
_KINDS = frozenset({"IsA", "InstanceOf", "MannerOf", "HasContext"})
_SAME = frozenset({"Synonym", "SimilarTo", "FormOf", "DerivedFrom", "RelatedTo", "TranslationOf"})


def related(knowledge: KnowledgeBase, spellings: Sequence[str], languages: Collection[str]) -> dict[str, float]:
    """The neighbours in these languages of any spelling, with strengths up to 1. Parallel edges add up."""
    adjacency, strengths, shares = knowledge.adjacency, defaultdict[str, float](float), dict[str, float]()
    terms = {term for language in languages for term in knowledge.find_words(spellings, language).tolist()}
    for span in map(adjacency.span, sorted(terms - {-1})):
        places = span.start + np.argsort(-adjacency.weights[span], kind="stable")[:MOST_EDGES]
        degrees = knowledge.degrees(adjacency.neighbours[places]).tolist()
        for link, degree in zip(knowledge.links(places), degrees, strict=True):
            language, other = split_uri(link.other)
            if language in languages and link.relation not in MISLEADING and not is_denial(link.relation):
                is_kind = link.relation in _KINDS and link.direction == "in"
                strengths[other] += KIND if is_kind else SAME if link.relation in _SAME else OTHER
                shares[other] = min(1, FEW_EDGES / degree) ** HUB_POWER
    return {other: min(strength, 1) * shares[other] for other, strength in strengths.items() if other not in spellings}
