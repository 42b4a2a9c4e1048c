"""Random bases on a run's shown words, made as the run's own were."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from engine.coding.coder import Coder
from engine.coding.pooling import pooled_codes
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
from engine.store.run import Run


def controls(
    run: Run, seed: int, draw: int = 0, kinds: Sequence[str] = (COVARIANCE, GAUSSIAN)
) -> dict[str, RandomBases]:
    """By kind, the hardest first. Labels are graded against draw 0. Imported codes can only be shuffled."""
    random, words = np.random.default_rng([seed, 1, draw]), run.shown_rows
    if not run.vectors:
        degrees = np.zeros(len(words), np.int64)
        degrees[np.searchsorted(words, run.vocabulary.rows)] = run.knowledge.degrees(run.vocabulary.ids)
        # Files of words put the most frequent first.
        rarity = -run.occurrences.counts[words].astype(np.int64) if run.occurrences else words
        return {SHUFFLED_ALIKE: RandomBases(shuffled_alike(run.codes[words], rarity, degrees, random))}
    rows = np.unique(run.rows_of(words))
    sample, rates = run.rows[random.permutation(rows)[:SAMPLE_ROWS]], firing_rates(run.row_codes, run.usable_rows)
    return {kind: _encoded(run, random_coders(kind, run.coder, rates, sample, len(rows), random)) for kind in kinds}


def _encoded(run: Run, coders: list[Coder]) -> RandomBases:
    words, occurrences = run.shown_rows, run.occurrences
    if not occurrences or run.item.facts.unit != "sentence":
        return RandomBases(sparse.hstack([run.encode_words(coder, words) for coder in coders], format="csr"))
    # A word's code is the mean of its sentences', so a threshold must be applied to those.
    codes = sparse.hstack([coder.encode(run.rows) for coder in coders], format="csr")

    def pool(thresholds: Floats) -> Sparse:
        return run.pool(words, above(codes, thresholds).__getitem__)

    highest = pooled_codes(occurrences, words, codes.__getitem__, run.item.facts.per_word, by_sentence=False)
    return RandomBases(highest, pool)


def random_bases(run: Run, seed: int, draw: int = 0, kinds: Sequence[str] = (COVARIANCE,)) -> dict[str, Sparse]:
    """The codes of the controls when they fire on as many words as the run's own bases do."""
    counts = np.bincount(run.codes[run.shown_rows].indices, minlength=run.item.facts.bases)
    return {kind: each.like(counts) for kind, each in controls(run, seed, draw, kinds).items()}
