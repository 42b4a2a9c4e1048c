"""How well a concept fits a base's top words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.special import bdtrc

from engine.core.arrays import Bools, Floats, Ints, Sparse, row_lengths
from engine.core.threads import blocks, parallel_map
from engine.labels.evidence import Evidence
from engine.labels.records import LISTED_WORDS
from engine.labels.top_words import BLOCK_BASES, TopWords, entries, weighted_rows

# A concept gets credit from so many top words. Half as many lose 0.001 of held-out MAP.
DEPTH = 100
# So many give the base's direction and its candidates. All 100 lose 26 strong labels and 0.005 of identification.
LEADING_WORDS = 30
# The word of this rank counts half as much as the first. That buys 35 strong labels.
HALF_WEIGHT_RANK = 15
# The powers in a fit's strength. Nearness buys 0.019 of identification. Rarity puts “storm” before “weather”.
# Coherence, the length of the top words' mean direction, buys 230 strong labels, since random bases have less.
NEARNESS, RARITY, COHERENCE = 3, 1.5, 8
# So many listed words can share a concept by accident. A label needs more, or “snipe” would name moab, ops, sniper.
BY_ACCIDENT = 2
# A name must lie near the words, or “run” would name fan, won, beat, star.
LEAST_NEARNESS = 0.45
# So many listed words need no other proof. That buys 0.003 of held-out MAP for concepts that are not near.
NEARLY_ALL = 7
# How many concepts as large as this one would have as many of the listed words, if those were drawn at random.
# Without this limit, “metallic element” names s, se, si.
MOST_BY_CHANCE = 1
# A bound on time. More buy no identification.
CANDIDATES = 16

Result = TypeVar("Result")


@dataclass(frozen=True)
class Fits:
    """An entry for each pair of a base and a concept."""

    # A row each: the listed words' links to the concept, and the top words' credit.
    links: Floats
    credit: Floats
    # The cosine of the concept's direction with the top words' mean.
    nearness: Floats
    strength: Floats
    # Whether the graph's links are enough for a strong label.
    is_borne_out: Bools


class BaseBlock:
    """The top words of a few bases. Bases are numbered within the block."""

    def __init__(self, top: TopWords, bases: slice, evidence: Evidence) -> None:
        self.bases, self.evidence, self.words = bases, evidence, top.leading(DEPTH, bases)
        # Where links are hidden, it takes more words to hold as many.
        self.listed = self.words[:, : round(LISTED_WORDS / evidence.seen_share)]

    @cached_property
    def _means(self) -> Floats:
        directions, weights = self.evidence.lexicon.words.directions, rank_weights(LEADING_WORDS)
        return np.asarray(weighted_rows(self.words[:, :LEADING_WORDS], weights, len(directions)) @ directions)

    @cached_property
    def stem_shares(self) -> Floats:
        """What each listed word counts for, if all those with one stem count as one."""
        stems = np.where(self.listed >= 0, self.evidence.lexicon.word_stems[self.listed], -1)
        return np.asarray(1 / (stems[:, :, None] == stems[:, None, :]).sum(axis=2))

    def candidates(self) -> tuple[Ints, Ints]:
        """Pairs of a base and a concept with more than one link, in order of base. A rich graph gives only its best."""
        linked: Sparse = self.evidence.linked
        counts = (weighted_rows(self.words[:, :LEADING_WORDS], 1, linked.shape[0]) @ linked).tocoo()
        bases, concepts, links = (each[counts.data > 1] for each in (counts.row, counts.col, counts.data))
        nearness = self._nearness(bases, concepts)
        order = np.lexsort((concepts, -links * nearness**NEARNESS, bases))
        kept = order[np.arange(len(order)) - np.searchsorted(bases, bases[order]) < CANDIDATES]
        return bases[kept], concepts[kept]

    def _nearness(self, bases: Ints, concepts: Ints) -> Floats:
        products = np.zeros(len(bases))
        for part in blocks(len(bases), BLOCK_BASES):
            products[part] = np.einsum("ij,ij->i", self._means[bases[part]], self.evidence.directions[concepts[part]])
        # Above 0, since one concept's nearness is divided by another's.
        return np.asarray((products / row_lengths(self._means).clip(min=1e-9)[bases]).clip(min=0.02))

    def fits(self, bases: Ints, concepts: Ints) -> Fits:
        evidence, coherence = self.evidence, row_lengths(self._means)[bases]
        by_rank = entries(evidence.credit, self.words[bases], concepts[:, None])
        credit = np.einsum("ij,j->i", by_rank, rank_weights(DEPTH))
        nearness = self._nearness(bases, concepts)
        strength = credit * nearness**NEARNESS * evidence.rarities[concepts] ** RARITY * coherence**COHERENCE

        links = entries(evidence.linked, self.listed[bases], concepts[:, None])
        linked, rates = (links > 0).sum(axis=1), evidence.linked_sizes[concepts] / len(evidence.lexicon.rows)
        by_chance = bdtrc(linked - 1, (self.listed >= 0).sum(axis=1)[bases], rates) * evidence.rivals[concepts]
        # Nearness says less of a name that is no embedded word.
        has_links = linked > np.where(evidence.lexicon.is_word[concepts], 1, BY_ACCIDENT)
        is_near = (nearness >= LEAST_NEARNESS) | (linked >= NEARLY_ALL) & (concepts < evidence.lexicon.first_class)
        return Fits(links, by_rank, nearness, strength, has_links & is_near & (by_chance <= MOST_BY_CHANCE))

    def links_to(self, labels: Sequence[Sequence[int]], words: Ints) -> Ints:
        """For some of each base's words, the first concept of its label that the word is linked to, or -1."""
        found = np.full(words.shape, -1, np.int32)
        for place in reversed(range(max(map(len, labels), default=0))):
            concepts = np.array([label[place] if place < len(label) else -1 for label in labels])[:, None]
            found = np.where(entries(self.evidence.linked, words, concepts) > 0, concepts, found)
        return found


def rank_weights(depth: int) -> Floats:
    """How much a base's first, second, … word counts. They sum to 1."""
    weights = 1 / (HALF_WEIGHT_RANK + np.arange(depth, dtype=np.float32))
    return np.asarray(weights / weights.sum())


def map_bases(function: Callable[[BaseBlock], list[Result]], top: TopWords, evidence: Evidence) -> list[Result]:
    """A result for each base, from a function that gives those of a block."""
    parts = parallel_map(lambda bases: function(BaseBlock(top, bases, evidence)), blocks(top.base_count, BLOCK_BASES))
    return [result for part in parts for result in part]
