"""Cosines against people's ratings of word pairs."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import stats

from engine.core.arrays import Bools, Floats, Ints, Sparse
from engine.core.errors import InputError
from engine.core.text import counted, listed
from engine.knowledge.word_finder import WordFinder
from engine.vectors.pair_scores import cosines, spearman
from engine.vectors.word_pairs import WordPairs

RESAMPLES = 1000
FEWEST_PAIRS = 3
# Fewer pairs than this give an interval that means nothing.
FEWEST_FOR_INTERVAL = 10


@dataclass(frozen=True)
class RatedRows:
    """Rated pairs as they meet a vocabulary. The other arrays hold only the `covered` pairs."""

    pairs: WordPairs
    covered: Bools
    first: Ints
    second: Ints
    ratings: Floats
    unknown: list[str]

    @classmethod
    def meet(cls, pairs: WordPairs, finder: WordFinder) -> Self:
        first, second = finder.rows(pairs.first), finder.rows(pairs.second)
        covered = (first >= 0) & (second >= 0)
        unknown = list(dict.fromkeys(word for word in pairs.first + pairs.second if finder.row(word) < 0))
        if covered.sum() < FEWEST_PAIRS:
            found = (
                f"{pairs.name} has {counted(int(covered.sum()), 'pair')} with vectors, and {FEWEST_PAIRS} are needed."
            )
            missing = f" Unknown: {listed(unknown)}. Check the file's columns and language." if unknown else ""
            raise InputError("Too few pairs", found + missing)
        return cls(pairs, covered, first[covered], second[covered], np.array(pairs.scores)[covered], unknown)

    def cosines(self, matrix: Floats | Sparse) -> Floats:
        return cosines(matrix, self.first, self.second)

    def score(self, matrix: Floats) -> float | None:
        return spearman(self.cosines(matrix), self.ratings)

    def notes(self) -> list[str]:
        pairs, left_out = self.pairs, counted(int((~self.covered).sum()), "pair")
        notes = [f"Ratings: {pairs.column} of {pairs.name}, SHA-256 {pairs.sha256[:12]}…", *pairs.notes]
        return notes + (
            [f"Left out {left_out}. These words have no vector: {listed(self.unknown)}."] if self.unknown else []
        )


def bootstrap_interval(first: Floats, second: Floats, seed: int) -> tuple[float, float] | tuple[None, None]:
    """The middle 95% of Spearman's ρ over resamples of the pairs."""
    if len(first) < FEWEST_FOR_INTERVAL or spearman(first, second) is None:
        return None, None
    # Small whole numbers keep the order, and sort much faster.
    levels = [np.unique(each, return_inverse=True)[1].astype(np.min_scalar_type(len(each))) for each in (first, second)]
    with warnings.catch_warnings(action="ignore"):  # Of resamples that are all one value, which are left out.
        found = stats.bootstrap(
            levels, _rho, paired=True, n_resamples=RESAMPLES, batch=50, method="percentile", rng=seed
        )
    low, high = np.nanquantile(found.bootstrap_distribution, [0.025, 0.975])
    return float(low), float(high)


def _rho(first: Ints, second: Ints, axis: int) -> Floats:
    """`stats.spearmanr` would correlate every resample with every other."""
    ranks = (stats.rankdata(each, axis=axis) for each in (first, second))
    return np.asarray(stats.pearsonr(*ranks, axis=axis).statistic)
