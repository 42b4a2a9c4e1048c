"""Bases that mean nothing, to show what a label is worth."""

from collections.abc import Callable
from math import ceil

import numpy as np
from scipy import sparse

from engine.coding.coder import Coder
from engine.core.arrays import Floats, Ints, Sparse, unit_rows
from engine.core.threads import blocks
from engine.labels.fit import DEPTH
from engine.labels.top_words import TopWords

# How many of each kind are drawn: as many as the run has working bases, within limits of precision and time.
FEWEST, MOST = 400, 1000
# With fewer than this, a share of 3% would be too rough.
FEWEST_COMPARED = 200
# A very small dictionary is imitated by a few larger ones that are as sparse, not by hundreds of its own size.
SMALLEST_DICTIONARY, MOST_DICTIONARIES = 40, 6
# A bound on time: the covariance comes from so many rows.
SAMPLE_ROWS = 4096
# Another: so many rows of the sample set the sparsity, or more where rows have few active bases.
SPARSITY_ROWS = 256
# A memory bound: directions that do not compete start out in so many rows, or in half of all, and are then cut down.
MOST_FIRINGS = 10_000
# Codes are shuffled within strata. Of bases that fire at random on well-connected words, 16% are then strong, not 77%.
WORDS_PER_STRATUM, MOST_STRATA = 30, 10

# The kinds, hardest first, though on occurrences the second can be harder. The last is for codes with no vectors.
COVARIANCE, GAUSSIAN, SHUFFLED_ALIKE = "random directions", "Gaussian directions", "shuffled alike"
# This one is a baseline only. It sets no bar, since a word's own vector does mean something.
WORDS = "random words"


class RandomBases:
    """Any of them can be made to fire on fewer words, by raising its threshold.

    `highest` is words × bases. Where a word's code is not just its highest activation, `pool` gives the codes that
    are left under a threshold for each base.
    """

    def __init__(self, highest: Sparse, pool: Callable[[Floats], Sparse] | None = None) -> None:
        self._top, self._pool = TopWords(highest), pool or (lambda thresholds: above(highest, thresholds))

    def on(self, words: int) -> Sparse:
        """The codes of those that can fire on about so many words, when none fires on more."""
        counts = self._top.counts
        able = max(FEWEST_COMPARED, int((counts >= min(words / 2, DEPTH)).sum()))
        return self._cut_to(np.full(len(counts), words))[:, np.sort(np.argsort(-counts, kind="stable")[:able])]

    def like(self, counts: Ints) -> Sparse:
        """Their codes when they fire on as many words as a run's bases do, dead ones included."""
        ranks = np.argsort(np.argsort(self._top.counts, kind="stable"))
        return self._cut_to(np.quantile(counts, (ranks + 0.5) / len(ranks), method="inverted_cdf").astype(int))

    def _cut_to(self, counts: Ints) -> Sparse:
        lowest = (self._top.coefficients(base)[:count].min(initial=np.inf) for base, count in enumerate(counts))
        return self._pool(np.fromiter(lowest, np.float32))


def above(codes: Sparse, thresholds: Floats) -> Sparse:
    """CSR codes without the values that are under their base's threshold."""
    kept = np.flatnonzero(codes.data >= thresholds[codes.indices])
    return sparse.csr_array((codes.data[kept], codes.indices[kept], kept.searchsorted(codes.indptr)), codes.shape)


def random_atoms(kind: str, count: int, rows: Floats, random: np.random.Generator) -> Floats:
    """Directions drawn evenly, or with the covariance of the rows, or from among the rows themselves."""
    if kind == GAUSSIAN:
        return unit_rows(random.standard_normal((count, rows.shape[1]), np.float32))
    if kind == WORDS:
        return unit_rows(random.choice(rows, count, replace=count > len(rows)))
    centred, sizes = rows - rows.mean(axis=0), (block.stop - block.start for block in blocks(count, MOST))
    return np.vstack([unit_rows(random.standard_normal((size, len(rows)), np.float32) @ centred) for size in sizes])


def random_coders(
    kind: str, coder: Coder, rates: Floats, sample: Floats, rows: int, random: np.random.Generator
) -> list[Coder]:
    """Coders like this one, whose bases fire at these rates, but with random atoms. They will encode so many rows.

    The sample is of raw rows.
    """
    # Each base counts as much as it fires, so that dead and nearly dead ones change nothing.
    rate = float(rates @ rates / rates.sum()) if rates.any() else 1.0
    working = round(rates.sum() / rate)
    size = min(MOST, max(working, min(SMALLEST_DICTIONARY, sample.shape[1])))
    transformed = coder.transform.apply(sample)
    if coder.bases_compete:
        sample = sample[: SPARSITY_ROWS * ceil(working / MOST)]
    else:
        rate = min(0.5, MOST_FIRINGS / rows)
    dictionaries = range(min(ceil(FEWEST / size), MOST_DICTIONARIES))
    return [coder.with_atoms(random_atoms(kind, size, transformed, random), sample, rate * size) for _ in dictionaries]


def shuffled_alike(codes: Sparse, frequency_ranks: Ints, degrees: Ints, random: np.random.Generator) -> Sparse:
    """Deal each word the code of another that is about as frequent and as well connected."""
    count, firings = codes.shape[0], np.bincount(codes.indices, minlength=codes.shape[1])
    bins = int(np.clip((count / WORDS_PER_STRATUM) ** 0.5, 1, MOST_STRATA))
    bands = np.argsort(np.argsort(frequency_ranks, kind="stable")) * bins // count
    order = np.lexsort((random.random(count), degrees, bands))
    strata = np.arange(count) * bins**2 // count
    # Those that fire most, since they can be cut down to match any other.
    bases = np.sort(np.argsort(-firings, kind="stable")[: np.clip(np.count_nonzero(firings), 1, MOST)])
    chosen = sparse.csr_array(codes[:, bases])

    def dealt() -> Sparse:
        donors = np.empty(count, np.int64)
        donors[order] = order[np.lexsort((random.random(count), strata))]
        return chosen[donors]

    return sparse.hstack([dealt() for _ in range(ceil(FEWEST / len(bases)))], format="csr")


def shuffled(codes: Sparse, seed: int) -> Sparse:
    """Deal the same codes to the words at random, which keeps their statistics and destroys their meaning."""
    return sparse.csr_array(codes)[np.random.default_rng(seed).permutation(codes.shape[0])]
