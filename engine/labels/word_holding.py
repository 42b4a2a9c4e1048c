"""The coefficient from which each label holds, for labels that are about words."""

from collections.abc import Sequence

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, unit_rows
from engine.core.threads import blocks, one_blas_thread
from engine.labels.fit import BaseBlock
from engine.labels.grading import Verdict
from engine.labels.holding import holds_from
from engine.labels.lexicon import neighbour_cosine
from engine.labels.random_bases import SAMPLE_ROWS
from engine.labels.scorer import Scorer
from engine.labels.top_words import BLOCK_ROWS, TopWords, weighted_rows
from engine.labels.wording import EXAMPLES

# A bound on time: a base is tried on the words of these ranks, each a tenth further down than the last.
RANKS = np.unique((1.1 ** np.arange(120)).astype(int) - 1)
# A label fits a word that is this near, as a share of the usual cosine between neighbours.
NEAR_ENOUGH = 0.85
# The chance that a label that fits a word makes sense to a reader.
MAKES_SENSE = 0.75
# Whitening would blow up directions that have less than this share of the mean variance.
LEAST_VARIANCE = 0.05


class WordHolding:
    """Nearness is taken among whitened directions, or “think · time” would be near every common word."""

    def __init__(self, scorer: Scorer, top: TopWords) -> None:
        self._lexicon, self._patterns, self._top = scorer.lexicon, scorer.patterns, top
        plain = scorer.lexicon.words.directions
        sample = plain[:: 1 + len(plain) // SAMPLE_ROWS].copy()
        with one_blas_thread():
            variances, axes = np.linalg.eigh(sample.T @ sample)
            self._whitening: Floats = axes / np.sqrt(variances / (variances.mean() or 1) + LEAST_VARIANCE)
            self._words = np.empty_like(plain)
            for block in blocks(len(plain), BLOCK_ROWS):
                self._words[block] = unit_rows(plain[block] @ self._whitening)
        self._least_cosine = NEAR_ENOUGH * neighbour_cosine(self._words)

    def coefficients(self, block: BaseBlock, verdicts: Sequence[Verdict]) -> list[float | None]:
        ranks = RANKS[: RANKS.searchsorted(self._top.counts[block.bases].max())]
        words, coefficients = self._top.at_ranks(ranks, block.bases)
        chances = MAKES_SENSE * self._fits(block, words, verdicts)
        return [holds_from(row[row > 0], each[row > 0]) for row, each in zip(coefficients, chances, strict=True)]

    def _fits(self, block: BaseBlock, words: Ints, verdicts: Sequence[Verdict]) -> Bools:
        """A spelling or a class fits the words that have it. Any other label fits those linked to it or near it."""
        labels, spellings = [each.concepts for each in verdicts], [each.pattern * each.is_spelling for each in verdicts]
        is_class = np.array([bool(label) and label[0] >= self._lexicon.first_class for label in labels])
        deciding = [label[:1] if only_first else label for label, only_first in zip(labels, is_class, strict=True)]
        cosines = np.einsum("bwd,bd->bw", self._words[words], self._directions(block, labels))
        is_near = (cosines >= self._least_cosine) & ~(is_class | list(map(bool, spellings)))[:, None]
        is_near &= ~self._lexicon.is_common(words)
        return np.asarray(is_near | (block.links_to(deciding, words) >= 0) | self._patterns.have(words, spellings))

    def _directions(self, block: BaseBlock, labels: list[list[int]]) -> Floats:
        """That of a label's concepts, or else of its examples."""
        concepts, plain = block.evidence.directions, self._lexicon.words.directions
        sums = weighted_rows(block.words[:, :EXAMPLES], 1, len(plain)) @ plain
        for base, label in enumerate(labels):
            if label:
                sums[base] = concepts[label].sum(axis=0)
        with one_blas_thread():
            return unit_rows(sums @ self._whitening)
