"""The default labeller: the concept that fits a base's top words best, then up to two that cover more of them."""

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, unit_rows
from engine.labels.evidence import Evidence
from engine.labels.fit import BY_ACCIDENT, CANDIDATES, DEPTH, LEADING_WORDS, LEAST_NEARNESS, BaseBlock, Fits, map_bases
from engine.labels.label import MOST_PARTS, RUNNERS_UP, Label
from engine.labels.top_words import TopWords, entries

# A further concept may be a second name, nearly as near the words as the first. Else “failure · try” gains “success”.
SECOND_RATIO = 0.7
# Or it is broader: so many leading words are kinds or parts of it, or belong to its field. Such concepts buy 86
# strong labels and 0.006 of held-out MAP, for 0.018 of identification.
BROAD_WORDS = 4
# Even that must be this share as near as the first, or “person”, “act” and “be” would pad labels.
BROAD_RATIO = 0.35
# It must add this share of the first one's credit, on words still unexplained. That buys 0.004 of identification.
LEAST_GAIN = 0.1
# Concepts whose directions have a higher cosine say the same thing, as in “colour · color”.
SAME_MEANING = 0.8


def label_bases(top: TopWords, evidence: Evidence, support: int) -> list[Label]:
    """`support` plays no part: the top words themselves must bear out every concept."""
    return map_bases(_label_block, top, evidence)


def _label_block(block: BaseBlock) -> list[Label]:
    bases, concepts = block.candidates()
    if not len(bases):
        return [Label() for _ in block.words]
    fits = block.fits(bases, concepts)
    order = np.lexsort((concepts, -fits.strength, ~fits.is_borne_out, bases))
    ranks = np.arange(len(order)) - np.searchsorted(bases, bases[order])
    # Bases × candidates, best first: places in `fits`, or -1.
    table = np.full((len(block.words), CANDIDATES), -1)
    table[bases[order], ranks] = order
    candidates = np.where(table >= 0, concepts[table], -1)

    picks = _compose(block, candidates, fits, table)
    picked = np.where(picks >= 0, np.take_along_axis(candidates, picks, axis=1), -1)
    picks[(block.links_to(picked.tolist(), block.listed) >= 0).sum(axis=1) <= BY_ACCIDENT] = -1
    labels = []
    for row, strengths, chosen in zip(candidates.tolist(), fits.strength[table].tolist(), picks.tolist(), strict=True):
        others = [place for place, concept in enumerate(row) if concept >= 0 and place not in chosen][:RUNNERS_UP]
        labels.append(Label(*({row[at]: strengths[at] for at in places if at >= 0} for places in (chosen, others))))
    return labels


def _compose(block: BaseBlock, candidates: Ints, fits: Fits, table: Ints) -> Ints:
    """For each base, the columns of `candidates` that make its label, and -1 for those that it does not need."""
    evidence, bases = block.evidence, np.arange(len(table))
    picks = [np.where((table[:, 0] >= 0) & fits.is_borne_out[table[:, 0]], 0, -1)]
    nearness, stems = fits.nearness[table], evidence.lexicon.concept_stems[candidates]
    ratios = nearness / nearness[:, :1]
    is_second = (nearness >= LEAST_NEARNESS) & (ratios >= SECOND_RATIO)
    # The forms of one word are too little: doctorate and doctoral would give “decade · doctorate”.
    is_open: Bools = (table >= 0) & (picks[0] >= 0)[:, None] & fits.has_links[table] & (fits.stems[table] > 1)
    is_broad = is_open & (ratios >= BROAD_RATIO)
    leading = block.leading(LEADING_WORDS)[is_broad.nonzero()[0]]
    is_broad[is_broad.copy()] = (
        entries(evidence.classified, leading, candidates[is_broad][:, None]).sum(axis=1) >= BROAD_WORDS
    )
    is_open &= is_second | is_broad
    is_open[:, 0] = picks[0] >= 0

    credit = np.zeros((*table.shape, DEPTH), np.float32)
    credit[is_open] = entries(evidence.credit, block.words[is_open.nonzero()[0]], candidates[is_open][:, None])
    directions = np.zeros((*table.shape, evidence.directions.shape[1]), np.float32)
    directions[is_open] = unit_rows(evidence.directions[candidates[is_open]])
    weights: Floats = (block.words >= 0).astype(np.float32)
    chance = evidence.sizes[candidates] / len(evidence.lexicon.rows)
    least_gain = LEAST_GAIN * (credit[:, 0] * weights).sum(axis=1, keepdims=True)
    for _ in range(MOST_PARTS - 1):
        # Discount the words that the last concept explained, and look again.
        weights = weights * (1 - credit[bases, picks[-1]])
        is_open &= _products(directions, directions[bases, picks[-1]]) < SAME_MEANING
        # Not “predict · prediction”.
        is_open &= stems != stems[bases, picks[-1], None]
        # A large concept explains some words by chance. Allowing for that buys 0.005 of identification.
        gains = _products(credit, weights) - chance * weights.sum(axis=1, keepdims=True)
        is_open &= gains > least_gain
        picks.append(np.where(is_open.any(axis=1), (is_open * gains * nearness).argmax(axis=1), -1))
    return np.stack(picks, axis=1)


def _products(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray((matrices @ vectors[..., None])[..., 0])
