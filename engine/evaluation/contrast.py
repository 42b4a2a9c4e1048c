"""Which bases part two sets of words."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice
from math import comb

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.threads import blocks

_BLOCK_CELLS = 2_000_000
# This share of the largest spread is added to every base's. Without it, a trace of activity that happens to be steady
# beats any real difference. With the spread left out altogether, bases that all the words use drown out the rest.
ADDED_SPREAD = 0.5


@dataclass(frozen=True)
class Contrast:
    """A value for each of the `bases` that some word uses."""

    bases: Ints
    first_mean: Floats
    second_mean: Floats
    # The chance that any base at all parts the words so cleanly, were they dealt into the two sets at random.
    p: Floats
    # How many deals were tried, and whether those are all that there are.
    deals: int
    is_exact: bool
    least_p: float


def contrast(first: Sparse, second: Sparse, lengths: Floats, permutations: int, seed: int) -> Contrast:
    """A two-sided permutation test on the largest moderated t of all bases (Westfall and Young).

    Codes are words × bases. The `lengths` of their atoms put them on one scale.
    """
    codes = sparse.vstack([first, second], format="csr", dtype=np.float64)
    bases = np.unique(codes.indices)
    codes, count, size = codes[:, bases], codes.shape[0], first.shape[0]
    # Coefficients are skewed. On their roots, one strong word does not drown out the rest of its set.
    sizes = codes @ sparse.diags_array(lengths[bases])
    roots = sizes.sqrt()
    mean = roots.sum(axis=0) / count
    # Over both sets, so that no deal changes it.
    spread = np.sqrt((sizes.sum(axis=0) / count - mean**2).clip(min=0))
    divisor = spread + ADDED_SPREAD * spread.max(initial=0)
    scale = np.divide(1, divisor, out=np.zeros_like(spread), where=spread > 1e-6 * mean)

    def statistics(members: Floats) -> Floats:
        return np.asarray(np.abs(members @ roots / size - mean) * scale)

    is_exact = comb(count, size) <= permutations
    deals = comb(count, size) if is_exact else permutations
    batches = _deals(count, size, blocks(deals, max(1, _BLOCK_CELLS // max(count, len(bases)))), is_exact, seed)
    largest = np.sort(np.concatenate([statistics(members).max(axis=1, initial=0) for members in batches]))
    observed = statistics((np.arange(count) < size)[None].astype(float))[0]
    as_large = deals - largest.searchsorted(observed - 1e-9)
    # The user's own deal is among all of them, and is added to a random few.
    p = as_large / deals if is_exact else (as_large + 1) / (deals + 1)
    least_p = (2 if 2 * size == count else 1) / deals if is_exact else 1 / (deals + 1)
    return Contrast(bases, codes[:size].mean(axis=0), codes[size:].mean(axis=0), p, deals, is_exact, least_p)


def _deals(count: int, size: int, batches: list[slice], is_exact: bool, seed: int) -> Iterator[Floats]:
    """Deals × words, with 1 for those dealt into the first set."""
    every, random = combinations(range(count), size), np.random.default_rng(seed)
    for batch in batches:
        members = np.zeros((batch.stop - batch.start, count))
        if is_exact:
            np.put_along_axis(members, np.array(list(islice(every, len(members)))), 1, axis=1)
        else:
            members[:, :size] = 1
            random.permuted(members, axis=1, out=members)
        yield members
