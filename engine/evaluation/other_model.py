"""Whether another model can express a run's bases. Its dictionary plays no part, and so neither does its seed.

A base's top words lie apart from other words along some direction of the base's own model. The test measures how far
apart they lie in the other model, along the best direction there.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from engine.core.arrays import Bools, Floats, Ints, Sparse, row_lengths
from engine.core.threads import blocks
from engine.core.whitening import whitening

TOP_WORDS = 24
FEWEST_WORDS = 5
LEVEL = 0.05
# Shares of what a usual base keeps. Between them the verdict is unclear.
ONLY_BELOW, SHARED_FROM = 0.7, 0.8
# A model that keeps less than this of a usual base is no yardstick: it lacks most of them.
LEAST_USUAL = 0.6
# If the top words that the other model has weigh less than this share of the true ones, they are not the same topic.
LEAST_PRESENT = 0.4
_SAMPLE_ROWS = 10_000
_SKETCH_DIMENSIONS = 512


class Space(NamedTuple):
    """A model's vectors, and the row of them for each row of the codes; -1 where it has none."""

    matrix: Floats
    rows: Ints


@dataclass(frozen=True)
class Expression:
    """A value for each base, NaN where it could not be measured."""

    # How far its top words stand from other words, in standard deviations.
    own: Floats
    other: Floats
    # Chance of keeping so much less than a usual base does, allowing for the number of bases.
    p: Floats
    # The other model has hardly any of its top words.
    lacks_words: Bools
    only: Bools
    shared: Bools
    # The median of `other` / `own`.
    usual: float


def express(codes: Sparse, words: Ints, own: Space, other: Space, lacking_counts: bool) -> Expression:
    """Judge each base of `codes` (rows × bases). Rows with one number in `words` count as one piece of evidence.

    `lacking_counts` says whether a row that the other model does not have is a lack of the model, or of its text.
    """
    present = other.rows >= 0
    by_base = codes.T.tocsr()
    all_places, all_weights = _top_rows(by_base, words, np.ones_like(present))
    places, weights = (all_places, all_weights) if present.all() else _top_rows(by_base, words, present)
    counts, all_counts = np.count_nonzero(weights, axis=1), np.count_nonzero(all_weights, axis=1)
    found = present[all_places] & (all_weights > 0)
    lacks = weights.sum(axis=1) < LEAST_PRESENT * all_weights.sum(axis=1)
    measured = (counts >= FEWEST_WORDS) & ~lacks

    sample = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(present))[:_SAMPLE_ROWS])
    ours, theirs = np.full((2, len(counts), 1 + TOP_WORDS), np.nan)
    if measured.any():
        ours[measured] = _separations(own, sample, places[measured], weights[measured])
        is_same = own.matrix is other.matrix and np.array_equal(own.rows, other.rows)
        theirs[measured] = (
            ours[measured] if is_same else _separations(other, sample, places[measured], weights[measured])
        )

    # Top words that do not stand apart even in their own model say nothing about another.
    holds = _p_below_zero(-ours, weights) <= LEVEL
    kept = np.divide(theirs[:, 0], ours[:, 0], out=np.full(len(counts), np.nan), where=holds)
    usual = float(np.median(kept[holds])) if holds.any() else np.nan
    expected = float(np.clip(usual, LEAST_USUAL, 1))
    p = np.where(holds, _p_below_zero(theirs - expected * ours, weights), np.nan)
    if lacking_counts:
        tested = lacks & (all_counts >= FEWEST_WORDS)
        p[tested] = special.bdtr(found[tested].sum(axis=1), all_counts[tested], present.mean())
    p = np.where(np.isnan(p), np.nan, stats.false_discovery_control(np.nan_to_num(p, nan=1)))
    only = (p <= LEVEL) & (lacks | (kept < ONLY_BELOW * expected))
    shared = (kept >= SHARED_FROM * expected) & (_p_below_zero(-theirs, weights) <= LEVEL)
    return Expression(np.where(holds, ours[:, 0], np.nan), theirs[:, 0], p, lacks, only, shared, usual)


def sketch(codes: Sparse) -> Floats:
    """Dense rows with much the same inner products as the codes, to stand in for a model that is not at hand."""
    if codes.shape[1] <= _SKETCH_DIMENSIONS:
        return np.asarray(codes.toarray())
    return np.asarray(
        codes @ np.random.default_rng(0).standard_normal((codes.shape[1], _SKETCH_DIMENSIONS), np.float32)
    )


def _top_rows(by_base: Sparse, words: Ints, usable: Bools) -> tuple[Ints, Floats]:
    """Bases × TOP_WORDS: the strongest row of each top word, and its coefficient, or 0 where the words run out."""
    places, weights = np.zeros((by_base.shape[0], TOP_WORDS), np.int64), np.zeros((by_base.shape[0], TOP_WORDS))
    for base in range(by_base.shape[0]):
        span = slice(by_base.indptr[base], by_base.indptr[base + 1])
        rows, values = by_base.indices[span], by_base.data[span]
        order = np.argsort(-values)
        order = order[usable[rows[order]]][: 20 * TOP_WORDS]
        top = order[np.sort(np.unique(words[rows[order]], return_index=True)[1])[:TOP_WORDS]]
        places[base], weights[base, : len(top)] = rows[top[0]] if len(top) else 0, values[top]
        places[base, : len(top)] = rows[top]
    return places, weights


def _separations(space: Space, sample: Ints, places: Ints, weights: Floats) -> Floats:
    """For each base the separation of its top words, and then the same with each of them left out in turn.

    Each word is projected on the direction of the others, so random words score 0 in any number of dimensions.
    """
    needed, places = np.unique(np.r_[sample, places.ravel()], return_inverse=True)
    sample, places = places[: len(sample)], places[len(sample) :].reshape(weights.shape)
    rows = _evened(space.matrix, space.rows[needed], sample)
    variances, results = rows[sample].var(axis=0), []
    for block in blocks(len(places), 128):
        # A first word of weight 0 stands for leaving out none.
        each = np.pad(weights[block] / weights[block, :1], [(0, 0), (1, 0)])
        parts = rows[np.pad(places[block], [(0, 0), (1, 0)])] * each[..., None].astype(np.float32)
        sums, squares = parts.sum(axis=1, keepdims=True) - parts, row_lengths(parts) ** 2
        total = _without_each(each)
        likeness = (row_lengths(sums) ** 2 - _without_each(squares)) / (total**2 - _without_each(each**2) + 1e-30)
        results.append(likeness * total / (np.sqrt(sums**2 @ variances) + 1e-30))
    return np.vstack(results)


def _without_each(values: Floats) -> Floats:
    return np.asarray(values.sum(axis=1, keepdims=True) - values)


def _evened(matrix: Floats, rows: Ints, sample: Ints) -> Floats:
    """The rows centred and partly whitened, with the long ones cut back, so that no direction or word dominates."""
    drawn = np.asarray(matrix[rows[sample]], np.float32)
    mean = drawn.mean(axis=0, dtype=np.float64).astype(np.float32)
    drawn -= mean
    evening = whitening(drawn.T @ drawn / len(drawn), shrinkage=1)
    evened = np.empty((len(rows), len(mean)), np.float32)
    for block in blocks(len(rows), 4_096):
        evened[block] = (matrix[rows[block]] - mean) @ evening
    lengths = row_lengths(evened)
    evened /= lengths.clip(min=np.median(lengths[sample]) or 1)[:, None]
    evened -= evened[sample].mean(axis=0)
    return evened


def _p_below_zero(values: Floats, weights: Floats) -> Floats:
    """One-sided p that the first column is below 0, by a t-test with the jackknife's error from the other columns."""
    used = weights > 0
    counts = used.sum(axis=1).clip(min=2)
    deviations = (values[:, 1:] - (values[:, 1:] * used).sum(axis=1, keepdims=True) / counts[:, None]) * used
    error = np.sqrt((deviations**2).sum(axis=1) * (counts - 1) / counts)
    return np.asarray(special.stdtr(counts - 1, values[:, 0] / (error + 1e-9)))
