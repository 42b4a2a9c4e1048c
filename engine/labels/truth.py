"""Whether a concept is true of a base's top words. A graph's links are too few to be the only test."""

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.labels.evidence import Evidence
from engine.labels.fit import BY_ACCIDENT, LEADING_WORDS, BaseBlock
from engine.labels.top_words import entries, weighted_rows

# A word needs no link to a concept that is this near, as a share of the usual cosine between neighbours.
NEAR_ENOUGH = 0.65


def is_true_of_most(block: BaseBlock, concepts: Ints, links: Floats, cosines: Floats) -> Bools:
    """For a row of concepts for each base, given their links to the listed words and their cosines with them."""
    evidence, words = block.evidence, block.listed[:, None]
    is_near = cosines[..., : words.shape[2]] >= NEAR_ENOUGH * evidence.lexicon.neighbour_cosine
    is_near &= (words >= 0) & ~_needs_link(evidence, words, concepts[..., None])
    # Where links are hidden, each one that is seen stands for more.
    truths = np.where(is_near, 1, (links > 0) / evidence.seen_share).sum(axis=2)
    return np.asarray(2 * truths > (words >= 0).sum(axis=2))


def is_one_of_them(block: BaseBlock, concepts: Ints, is_linked: Bools) -> Bools:
    """Whether a concept is only another thing of the leading words' kind, as possum is beside raccoon, skunk, badger.

    `is_linked` has, for each concept of each base, which of those words are linked to it, its own aside.
    """
    kinds, own = block.evidence.classified, block.evidence.lexicon.own_words[concepts]
    shared = weighted_rows(block.words[:, :LEADING_WORDS], 1, kinds.shape[0]) @ kinds
    bases, columns = np.nonzero((own >= 0) & (is_linked.sum(axis=2) <= BY_ACCIDENT + 1))
    found = np.zeros(concepts.shape, bool)
    found[bases, columns] = (kinds[own[bases, columns]].multiply(shared[bases]) > BY_ACCIDENT).sum(axis=1) > 0
    return found


def _needs_link(evidence: Evidence, words: Ints, concepts: Ints) -> Bools:
    """Where nearness is no sign of truth."""
    lexicon = evidence.lexicon
    named = np.where(lexicon.own_words[concepts] >= 0, lexicon.name_classes[lexicon.own_words[concepts]], 0)
    # Venezuela lies near “africa”, but the graph has placed it elsewhere.
    is_elsewhere = evidence.is_part[words] & (evidence.is_whole[concepts] | (named > 0))
    is_elsewhere &= entries(evidence.within, np.where(is_elsewhere, words, -1), concepts) == 0
    # Ghana lies near “nigeria”, but one name does not stand for another of its class.
    is_sibling = (lexicon.name_classes[words] & named) > 0
    return np.asarray(is_elsewhere | is_sibling | lexicon.is_common(words) | (concepts >= lexicon.first_class))
