"""Random bases on a run's shown words, made as the run's own were."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from engine.coding.coder import Coder
from engine.core.arrays import Floats, Sparse
from engine.evaluation.dictionary_fit import firing_rates
from engine.labels.random_bases import (
    COVARIANCE,
    GAUSSIAN,
    SAMPLE_ROWS,
    SHUFFLED_ALIKE,
    RandomBases,
    above,
    random_coders,
    shuffled_alike,
)
from engine.rows.base import POOLED_PER_WORD
from engine.store.run import Run


def controls(
    run: Run, seed: int, draw: int = 0, kinds: Sequence[str] = (COVARIANCE, GAUSSIAN)
) -> dict[str, RandomBases]:
    """By kind, the hardest first. Labels are graded against draw 0. Imported codes can only be shuffled."""
    random, rows, words = np.random.default_rng([seed, 1, draw]), run.rows, run.shown_rows
    if not run.item.has_vectors:
        degrees = np.zeros(len(words), np.int64)
        degrees[np.searchsorted(words, run.vocabulary.rows)] = run.knowledge.degrees(run.vocabulary.ids)
        return {SHUFFLED_ALIKE: RandomBases(shuffled_alike(run.labelled_codes, rows.rarity(words), degrees, random))}
    pooled = np.unique(rows.of_words(words, POOLED_PER_WORD)[0])
    sample, rates = rows.matrix[random.permutation(pooled)[:SAMPLE_ROWS]], firing_rates(run.row_codes, rows.sampled)
    return {kind: _encoded(run, random_coders(kind, run.coder, rates, sample, len(pooled), random)) for kind in kinds}


def _encoded(run: Run, coders: list[Coder]) -> RandomBases:
    def encode(rows: Floats) -> Sparse:
        return sparse.hstack([coder.encode(rows) for coder in coders], format="csr")

    highest, pool = run.rows.peaks(run.shown_rows, encode)
    return RandomBases(highest, lambda thresholds: pool(lambda codes: above(codes, thresholds)))


def random_bases(run: Run, seed: int, draw: int = 0, kinds: Sequence[str] = (COVARIANCE,)) -> dict[str, Sparse]:
    """The codes of the controls when they fire on as many words as the run's own bases do."""
    counts = np.bincount(run.labelled_codes.indices, minlength=len(run.given_bases))
    return {kind: each.like(counts) for kind, each in controls(run, seed, draw, kinds).items()}
