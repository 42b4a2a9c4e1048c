"""The default labeller: the concept that fits a base's top words best, then up to two that say more of them."""

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.labels.evidence import Evidence
from engine.labels.fit import (
    BY_ACCIDENT,
    CANDIDATES,
    DEPTH,
    LEADING_WORDS,
    LEAST_NEARNESS,
    BaseBlock,
    Fits,
    map_bases,
    rank_weights,
)
from engine.labels.label import MOST_PARTS, RUNNERS_UP, Label
from engine.labels.records import LISTED_WORDS
from engine.labels.top_words import TopWords, entries
from engine.labels.truth import is_one_of_them, is_true_of_most

# Concepts whose directions have a higher cosine say the same thing, as in “colour · color”.
SAME_MEANING = 0.75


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

    picks, labels = _compose(block, candidates, fits, table), []
    for row, strengths, chosen in zip(candidates.tolist(), fits.strength[table].tolist(), picks.tolist(), strict=True):
        others = [place for place, concept in enumerate(row) if concept >= 0 and place not in chosen][:RUNNERS_UP]
        labels.append(Label(*({row[at]: strengths[at] for at in places if at >= 0} for places in (chosen, others))))
    return labels


def _compose(block: BaseBlock, candidates: Ints, fits: Fits, table: Ints) -> Ints:
    """For each base, the columns of `candidates` that make its label, and -1 for those that it does not need."""
    evidence, lexicon, bases = block.evidence, block.evidence.lexicon, np.arange(len(table))
    draft, is_class = _Draft(block, candidates, fits.credit[table]), candidates >= lexicon.first_class
    is_open: Bools = (table >= 0) & is_true_of_most(block, candidates, fits.links[table], draft.cosines)
    is_near = fits.nearness[table] >= LEAST_NEARNESS
    # “Verb” is true of any base of verbs, but names only those that gather verbs as such.
    is_open &= ~is_class | is_near
    is_borne_out = is_open & fits.is_borne_out[table]
    # Whether the graph links it to leading words other than its own name.
    is_linked = (draft.credit[..., :LEADING_WORDS] >= 1) & draft.is_other
    predicts = is_linked.sum(axis=2) >= BY_ACCIDENT
    # The strongest that the graph bears out comes first. Failing that, the label can only be weak.
    nearest = _best(draft.scores(), is_open & is_near & predicts)
    picks = [np.where(is_borne_out.any(axis=1), is_borne_out.argmax(axis=1), nearest)]
    # Words of a class lie near each other for that reason alone, which would give “first name · lose”.
    is_open &= ~is_class & (is_borne_out | ~is_class[bases, picks[0], None])
    # A name that is no word takes its nearness from its parts, which flatters oddities such as “sit furniture”.
    is_open &= lexicon.is_word[candidates] | evidence.is_category[candidates]
    is_open &= ~(is_one_of_them(block, candidates, is_linked) & is_borne_out.any(axis=1, keepdims=True))
    stems = lexicon.concept_stems[candidates]
    for _ in range(MOST_PARTS - 1):
        last = picks[-1]
        is_open &= (last >= 0)[:, None] & ~draft.is_same_as(last)
        # Not “predict · prediction”, and not “wine · merlot”, where the second is only an example.
        is_open &= stems != stems[bases, last, None]
        words = np.where(is_open, lexicon.own_words[candidates], -1)
        is_open &= entries(evidence.classified, words, candidates[bases, last, None]) == 0
        reached = draft.add(last)
        scores = draft.scores()
        picks.append(_best(scores, is_open & (scores > reached[:, None])))
    linked = sum((fits.links[table[bases, each]] > 0) & (each >= 0)[:, None] for each in picks)
    is_kept = predicts[bases, picks[0]] | (np.count_nonzero(linked, axis=1) > BY_ACCIDENT)
    return np.where(is_kept[:, None], _truest_first(np.stack(picks, axis=1), is_linked), -1)


def _truest_first(picks: Ints, is_linked: Bools) -> Ints:
    """“Bone · femur”: a concept that is linked to half of the listed words goes before one that is linked to few."""
    counts = np.take_along_axis(is_linked[..., :LISTED_WORDS].sum(axis=2), picks, axis=1) * (picks >= 0)
    goes_first = (2 * counts >= LISTED_WORDS) & (counts[:, :1] <= BY_ACCIDENT + 1)
    return np.take_along_axis(picks, np.argsort(~goes_first, axis=1, kind="stable"), axis=1)


def _best(scores: Floats, is_open: Bools) -> Ints:
    return np.where(is_open.any(axis=1), np.where(is_open, scores, -np.inf).argmax(axis=1), -1)


class _Draft:
    """The labels of a block as they grow, and how good each would be with one more candidate.

    Its arrays are bases × candidates, or that × top words.
    """

    def __init__(self, block: BaseBlock, candidates: Ints, credit: Floats) -> None:
        lexicon, words = block.evidence.lexicon, block.words[:, :LEADING_WORDS]
        directions = block.evidence.directions[candidates]
        self.credit, self.cosines = credit, directions @ lexicon.words.directions[words].transpose(0, 2, 1)
        # A name lies near its own word whatever the base is about, so that word does not count.
        self.is_other = lexicon.word_stems[words][:, None] != lexicon.own_stems[candidates][..., None]
        self._bases, self._scale = np.arange(len(words)), lexicon.neighbour_cosine
        self._overlaps = directions @ directions.transpose(0, 2, 1)
        self._squares = np.einsum("bcc->bc", self._overlaps)
        # Of the sum of the chosen directions: its products with the words and with the candidates, and its square.
        self._to_words, self._to_candidates = np.zeros_like(self.cosines[:, 0]), np.zeros_like(self._squares)
        self._square = np.zeros(len(words), np.float32)
        self._unsaid = (words >= 0) * rank_weights(LEADING_WORDS)
        self._uncovered = (block.words >= 0) * rank_weights(DEPTH)

    def scores(self) -> Floats:
        """How near the label would lie to the leading words, plus the share of the top words that it would gain."""
        return np.asarray(self._nearness() + (self.credit @ self._uncovered[..., None])[..., 0])

    def add(self, columns: Ints) -> Floats:
        """Take a candidate for each base, and return the score that the next one must beat."""
        chosen = self._bases, columns
        reached = self._nearness()[chosen]
        self._square += 2 * self._to_candidates[chosen] + self._squares[chosen]
        self._to_candidates += self._overlaps[chosen]
        self._to_words += self.cosines[chosen]
        self._unsaid *= self.is_other[chosen]
        self._uncovered *= 1 - self.credit[chosen]
        return reached

    def is_same_as(self, columns: Ints) -> Bools:
        lengths = np.sqrt(self._squares * self._squares[self._bases, columns, None])
        return np.asarray(self._overlaps[self._bases, columns] >= SAME_MEANING * lengths)

    def _nearness(self) -> Floats:
        weights = self._unsaid[:, None] * self.is_other
        products = np.einsum("bcw,bcw->bc", self._to_words[:, None] + self.cosines, weights)
        lengths = np.sqrt((self._square[:, None] + 2 * self._to_candidates + self._squares).clip(min=1e-9))
        return np.asarray(products / (weights.sum(axis=2).clip(min=1e-9) * lengths * self._scale))
