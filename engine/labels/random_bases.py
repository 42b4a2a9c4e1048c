"""Bases that mean nothing, to show what a label is worth."""

from collections.abc import Callable
from math import ceil

import numpy as np
from scipy import sparse

from engine.coding.coder import Coder
from engine.core.arrays import Floats, Ints, Sparse, unit_rows
from engine.core.threads import blocks

# How many of each kind are drawn: as many as the run has bases, within these limits.
FEWEST, MOST = 400, 1000
# A very small dictionary is imitated by a few larger ones that are as sparse, not by hundreds of its own size.
SMALLEST_DICTIONARY, MOST_DICTIONARIES = 100, 6
SAMPLE_ROWS = 4096
# So many rows of the sample set the sparsity, or more where rows have few active bases.
SPARSITY_ROWS = 256
WORDS_PER_STRATUM, MOST_STRATA = 30, 10

# The kinds, hardest first. The last is for codes that came with no vectors.
COVARIANCE, GAUSSIAN, SHUFFLED_ALIKE = "random directions", "Gaussian directions", "shuffled alike"


def random_atoms(count: int, dimensions: int, random: np.random.Generator, like: Floats | None) -> Floats:
    """Directions drawn evenly, or with the covariance of the rows `like`."""
    if like is None:
        return unit_rows(random.standard_normal((count, dimensions), np.float32))
    centred, sizes = like - like.mean(axis=0), (block.stop - block.start for block in blocks(count, MOST))
    return np.vstack([unit_rows(random.standard_normal((size, len(like)), np.float32) @ centred) for size in sizes])


def random_directions(
    coder: Coder, sample: Floats, encode: Callable[[Coder], Sparse], random: np.random.Generator
) -> dict[str, Sparse]:
    """Codes of both kinds of direction: drawn with the covariance of a sample of raw rows, and drawn evenly.

    `encode` gives the words' codes under a coder.
    """
    rows = coder.transform.apply(sample)
    dimensions = rows.shape[1]
    size = min(MOST, max(coder.bases, min(SMALLEST_DICTIONARY, dimensions)))
    sparsity_rows = sample[: SPARSITY_ROWS * ceil(coder.bases / MOST)]

    def codes(like: Floats | None) -> Sparse:
        return encode(coder.with_atoms(random_atoms(size, dimensions, random, like), sparsity_rows))

    dictionaries = range(min(ceil(FEWEST / size), MOST_DICTIONARIES))
    kinds = {COVARIANCE: rows, GAUSSIAN: None}
    return {kind: sparse.hstack([codes(like) for _ in dictionaries]) for kind, like in kinds.items()}


def shuffled_alike(codes: Sparse, frequency_ranks: Ints, degrees: Ints, random: np.random.Generator) -> Sparse:
    """Deal each word the code of another that is about as frequent and as well connected."""
    count, bases = codes.shape
    bins = int(np.clip((count / WORDS_PER_STRATUM) ** 0.5, 1, MOST_STRATA))
    bands = np.argsort(np.argsort(frequency_ranks, kind="stable")) * bins // count
    order = np.lexsort((random.random(count), degrees, bands))
    strata = np.arange(count) * bins**2 // count
    chosen = sparse.csr_array(codes[:, np.sort(random.permutation(bases)[:MOST])])

    def dealt() -> Sparse:
        donors = np.empty(count, np.int64)
        donors[order] = order[np.lexsort((random.random(count), strata))]
        return chosen[donors]

    return sparse.hstack([dealt() for _ in range(ceil(FEWEST / bases))])


def shuffled(codes: Sparse, seed: int) -> Sparse:
    """Deal the same codes to the words at random, which keeps their statistics and destroys their meaning."""
    return sparse.csr_array(codes)[np.random.default_rng(seed).permutation(codes.shape[0])]
