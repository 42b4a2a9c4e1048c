"""How well a concept fits a base's top words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.special import bdtrc

from engine.core.arrays import Bools, Floats, Ints, Sparse, row_lengths, unit_rows
from engine.core.threads import blocks, parallel_map
from engine.labels.evidence import Evidence
from engine.labels.records import LISTED_WORDS
from engine.labels.top_words import TopWords, entries, rank_weights, weighted_rows

DEPTH, CENTRE_DEPTH, HALF_WEIGHT_RANK = 100, 30, 15
# The powers in a fit's strength.
NEARNESS, RARITY, COHERENCE = 3, 1.5, 8
# A concept is borne out by so many of the listed words. A name that is no embedded word has no other check.
LEAST_LINKED, LEAST_LINKED_IF_UNNAMED = 2, 3
# A whole label needs so many.
LEAST_LINKED_TO_LABEL = 3
# Its first concept must lie near them too, unless nearly all agree. Else the symbols of metals would name Spanish words.
LEAST_NEARNESS, NEARLY_ALL = 0.45, 7
# How many concepts as large as this one would have as many of the listed words, if those were drawn at random.
MOST_BY_CHANCE = 1
BLOCK_BASES = 256

Result = TypeVar("Result")


@dataclass(frozen=True)
class Fits:
    """An entry for each pair of a base and a concept."""

    linked: Floats
    nearness: Floats
    strength: Floats
    # Enough for a further concept of a label, and enough to stand alone.
    has_links: Bools
    is_borne_out: Bools


class BaseBlock:
    """The top words of a few bases. Bases are numbered within the block."""

    def __init__(self, top: TopWords, bases: slice, evidence: Evidence) -> None:
        self.bases, self.evidence, self.words = bases, evidence, top.leading(DEPTH, bases)
        self.linked = self.count(evidence.linked, LISTED_WORDS)
        self._credit = (
            weighted_rows(self.words, rank_weights(HALF_WEIGHT_RANK, DEPTH), top.word_count) @ evidence.credit
        )
        self._credit.sort_indices()
        leading = weighted_rows(
            self.words[:, :CENTRE_DEPTH], rank_weights(HALF_WEIGHT_RANK, CENTRE_DEPTH), top.word_count
        )
        means = leading @ evidence.lexicon.words.directions
        self._centres, self._coherence = unit_rows(means), row_lengths(means)

    def count(self, matrix: Sparse, depth: int) -> Sparse:
        """Bases × concepts: how many of the first `depth` words have the concept in a words × concepts matrix."""
        counts = weighted_rows(self._leading(depth), 1, matrix.shape[0]) @ matrix
        counts.sort_indices()
        return counts

    def _leading(self, depth: int) -> Ints:
        # Where links are hidden, it takes more words to hold as many.
        return self.words[:, : round(depth / self.evidence.seen_share)]

    def fits(self, bases: Ints, concepts: Ints) -> Fits:
        evidence, word_count = self.evidence, len(self.evidence.lexicon.rows)
        linked = entries(self.linked, bases, concepts)
        nearness = np.zeros(len(bases), np.float32)
        for part in blocks(len(bases), 1024):
            nearness[part] = np.einsum("ij,ij->i", self._centres[bases[part]], evidence.directions[concepts[part]])
        nearness, rarity = nearness.clip(min=0.02), evidence.rarities[concepts]
        strength = entries(self._credit, bases, concepts) * nearness**NEARNESS * rarity**RARITY
        drawn = (self._leading(LISTED_WORDS) >= 0).sum(axis=1)[bases]
        chance = bdtrc(linked.astype(int) - 1, drawn, evidence.linked_sizes[concepts] / word_count)
        has_links = linked >= np.where(evidence.lexicon.is_word[concepts], LEAST_LINKED, LEAST_LINKED_IF_UNNAMED)
        is_borne_out = (
            has_links
            & ((nearness >= LEAST_NEARNESS) | (linked >= NEARLY_ALL))
            & (chance * evidence.rivals[concepts] <= MOST_BY_CHANCE)
        )
        return Fits(linked, nearness, strength * self._coherence[bases] ** COHERENCE, has_links, is_borne_out)

    def count_linked(self, labels: Sequence[Sequence[int]]) -> Ints:
        """For each base, how many of the listed words are linked to its label."""
        return np.asarray((self.links_to(labels, self._leading(LISTED_WORDS).shape[1]) >= 0).sum(axis=1))

    def links_to(self, labels: Sequence[Sequence[int]], depth: int) -> Ints:
        """For each base and each of its top words, the first concept of its label that the word is linked to, or -1."""
        found = np.full((len(labels), depth), -1, np.int32)
        for place in reversed(range(max(map(len, labels), default=0))):
            concepts = np.array([label[place] if place < len(label) else -1 for label in labels])[:, None]
            found = np.where(entries(self.evidence.linked, self.words[:, :depth], concepts) > 0, concepts, found)
        return found


def map_bases(function: Callable[[BaseBlock], list[Result]], top: TopWords, evidence: Evidence) -> list[Result]:
    """A result for each base, from a function that gives those of a block."""
    parts = parallel_map(lambda bases: function(BaseBlock(top, bases, evidence)), blocks(top.base_count, BLOCK_BASES))
    return [result for part in parts for result in part]
