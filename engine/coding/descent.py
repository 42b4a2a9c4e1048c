"""The encoder's fast solver: coordinate descent on a small working set, in float32.

It minimises ½aᵀGa − gᵀa over a ≥ 0. G is the Gram matrix of unit atoms, and an atom's gain g is its inner product with
the word less its penalty. At the optimum the slope g − Ga is 0 for active atoms and at most 0 for the others.
"""

import numpy as np
from scipy import sparse

from engine.coding.simd import (
    LANES,
    aligned_zeros,
    bit_count,
    bits_above,
    larger,
    largest,
    load,
    lowest_bit,
    minus_scaled,
    store,
)
from engine.core.arrays import Bools, Floats, Ints, Sparse
from engine.core.kernels import inner_kernel, kernel

# Slots in the working set. An odd number of cache lines, so that a column does not crowd into one cache set.
CAPACITY = 33 * LANES
# A round admits up to half as many atoms again as are active, within these bounds.
FEWEST_NEWCOMERS, MOST_NEWCOMERS = 16, 32
# No slope can be known more closely than this share of the code's sum.
PRECISION = 2e-7
# Past this many sweeps the exact solver is the cheaper way on.
SWEEPS = 1_000
# Rows of the Gram matrix that are read side by side.
GROUP = 8


def descend(gram: Floats, products: Floats, penalties: Floats, tolerance: float) -> tuple[Sparse, Bools]:
    """CSR codes from each word's inner products with the atoms, and which of them are within the tolerance.

    The number of atoms is a multiple of `LANES`.
    """
    words, capacity = len(products), min(CAPACITY, len(gram) + LANES)
    solved, starts = np.zeros(words, np.bool_), np.zeros(words + 1, np.int32)
    coefficients, atoms = np.empty(words * capacity, np.float32), np.empty(words * capacity, np.int32)
    members, slots = np.zeros((2, capacity + GROUP), np.uint32)
    values, local_slopes, weights = aligned_zeros(3, capacity + LANES)
    slopes, local_gram = aligned_zeros(1, len(gram))[0], aligned_zeros(capacity, capacity)
    scratch = slopes, members, values, local_slopes, local_gram, slots, weights
    _descend(gram, products, penalties, tolerance, solved, coefficients, atoms, starts, *scratch)
    return sparse.csr_array((coefficients[: starts[-1]], atoms[: starts[-1]], starts), shape=products.shape), solved


@kernel()
def _descend(
    gram: Floats,
    products: Floats,
    penalties: Floats,
    tolerance: float,
    solved: Bools,
    coefficients: Floats,
    atoms: Ints,
    starts: Ints,
    slopes: Floats,
    members: Ints,
    values: Floats,
    local_slopes: Floats,
    local_gram: Floats,
    slots: Ints,
    weights: Floats,
) -> None:
    """The working set is `size` slots, each with an atom in `members`, its value, and its slope."""
    for word in range(len(products)):
        # Not a literal 0, which numba would compile each helper for a second time.
        size = sweeps = int(np.intp(0))
        while True:
            for start in range(0, len(gram), LANES):
                store(slopes, start, minus_scaled(load(products, word * len(gram) + start), 1, load(penalties, start)))
            active = _subtract_active(gram, members, values, size, slopes, slots, weights)
            worst = total = 0.0
            for slot in range(size):
                slope = local_slopes[slot] = slopes[members[slot]]
                slopes[members[slot]] = 0
                total += values[slot]
                worst = max(worst, abs(slope) if values[slot] > 0 else slope)
            steepest = _steepest(slopes)
            worst = max(worst, steepest)
            allowed = max(tolerance, PRECISION * total)
            solved[word] = worst <= allowed
            if solved[word] or sweeps >= SWEEPS or size + MOST_NEWCOMERS > CAPACITY - LANES:
                break
            level = _threshold(slopes, steepest, newcomers_wanted(active))
            size, added = _admit(slopes, level, members, values, local_slopes, size, slots)
            # By way of the old members' rows, which are already in the cache.
            for slot in range(size):
                for new in range(added):
                    overlap = gram[members[slot], members[slots[new]]]
                    local_gram[slot, slots[new]] = local_gram[slots[new], slot] = overlap
            # Precision is wasted while the working set is still changing.
            goal = max(0.7 * allowed, 0.07 * worst if added > 4 else 0.0)
            sweeps += 1
            while sweep(local_gram, values, local_slopes, size) > goal and sweeps < SWEEPS:
                sweeps += 1
        starts[word + 1] = _append(members, values, size, slopes, coefficients, atoms, starts[word])


@inner_kernel()
def newcomers_wanted(active: int) -> int:
    return min(max(3 * active // 2, FEWEST_NEWCOMERS), MOST_NEWCOMERS)


@inner_kernel()
def _subtract_active(
    gram: Floats, members: Ints, values: Floats, size: int, slopes: Floats, active: Ints, weights: Floats
) -> int:
    """Turn gains into slopes, afresh so that no rounding builds up. Return how many atoms are active."""
    bases, count = len(gram), 0
    for slot in range(size):
        active[count], weights[count] = members[slot], values[slot]
        count += values[slot] > 0
    for spare in range(GROUP):
        active[count + spare], weights[count + spare] = 0, 0
    for first in range(0, count, GROUP):
        for start in range(0, bases, LANES):
            lanes = load(slopes, start)
            for offset in range(GROUP):
                row = np.uint64(first + offset)
                lanes = minus_scaled(lanes, weights[row], load(gram, active[row] * bases + start))
            store(slopes, start, lanes)
    return count


@inner_kernel()
def _steepest(slopes: Floats) -> float:
    lanes = load(slopes, 0)
    for start in range(LANES, len(slopes), LANES):
        lanes = larger(lanes, load(slopes, start))
    steepest: float = largest(lanes)
    return steepest


@inner_kernel()
def _threshold(slopes: Floats, steepest: float, wanted: int) -> float:
    """A level that about `wanted` slopes exceed, found by halving. Ties may leave many more above it."""
    low, high, level = 0.0, steepest, 0.0
    for _ in range(12):
        count = 0
        for start in range(0, len(slopes), LANES):
            count += bit_count(bits_above(load(slopes, start), level))
        if count > wanted:
            low = level
        elif level == 0 or 2 * count > wanted:
            return level
        else:
            high = level
        level = (low + high) / 2
    return low


@inner_kernel()
def _admit(
    slopes: Floats, level: float, members: Ints, values: Floats, local_slopes: Floats, size: int, slots: Ints
) -> tuple[int, int]:
    """Give atoms above `level` the slots of idle members, then new ones. Return the size and how many came."""
    idle = added = 0
    for slot in range(size):
        slots[idle] = slot
        idle += (values[slot] == 0) & (local_slopes[slot] <= 0)
    for start in range(0, len(slopes), LANES):
        bits = bits_above(load(slopes, start), level)
        while bits and added < MOST_NEWCOMERS:
            atom = start + lowest_bit(bits)
            bits &= bits - 1
            if added >= idle:
                slots[added] = size
                size += 1
            members[slots[added]], values[slots[added]], local_slopes[slots[added]] = atom, 0, slopes[atom]
            added += 1
    return size, added


@inner_kernel(fastmath=True)
def sweep(local_gram: Floats, values: Floats, local_slopes: Floats, size: int) -> float:
    """Minimise along each member in turn, and return the longest step.

    Waiting for stores is what takes the time. So slots go in pairs, a and b, and the next pair's slopes are worked out
    ahead. That reads a few slots past `size`, whose contents are never used.
    """
    longest, slope_a, slope_b = np.float32(0), local_slopes[0], local_slopes[1]
    for pair in range((size + 1) // 2):
        a, b = 2 * pair, 2 * pair + 1
        step_a = max(slope_a, -values[a])
        step_b = max(slope_b - step_a * local_gram[a, b], -values[b]) if b < size else np.float32(0)
        values[a] += step_a
        values[b] += step_b
        longest = max(longest, abs(step_a), abs(step_b))
        slope_a = local_slopes[a + 2] - step_a * local_gram[a, a + 2] - step_b * local_gram[b, a + 2]
        slope_b = local_slopes[b + 2] - step_a * local_gram[a, b + 2] - step_b * local_gram[b, b + 2]
        for start in range(0, size, LANES):
            lanes = minus_scaled(load(local_slopes, start), step_a, load(local_gram, a * len(local_gram) + start))
            store(local_slopes, start, minus_scaled(lanes, step_b, load(local_gram, b * len(local_gram) + start)))
    return float(longest)


@inner_kernel()
def _append(
    members: Ints, values: Floats, size: int, dense: Floats, coefficients: Floats, atoms: Ints, end: int
) -> int:
    """Write out the active members, which going through `dense` puts in order. Return the new end."""
    for atom in range(len(dense)):
        dense[atom] = 0
    for slot in range(size):
        dense[members[slot]] = values[slot]
    for start in range(0, len(dense), LANES):
        bits = bits_above(load(dense, start), 0)
        while bits:
            atoms[end] = start + lowest_bit(bits)
            coefficients[end] = dense[atoms[end]]
            bits &= bits - 1
            end += 1
    return end
