"""The lasso's usual solver: rough slopes propose atoms, and coordinate descent runs on the few that belong.

All atoms have length 1 and share one λ, and each row is scaled to length 1. Slopes start as rough products, and are
kept up to date through the atoms' cosines, held as int16. An atom is left out of a code only if its rough slope falls
short by `MARGIN`, or if its exact product with the row shows that it does not belong.
"""

import numpy as np
from scipy import sparse

from engine.coding.descent import GROUP, MOST_NEWCOMERS, SWEEPS, newcomers_wanted, sweep
from engine.coding.screening import CHUNK, MARGIN, SHORT_MAX, RoughAtoms, dot, rough_products, steepest, unit_copy
from engine.coding.simd import LANES, aligned_zeros, load, minus_scaled, store, total, zero_floats
from engine.core.arrays import Bools, Floats, Ints, Sparse
from engine.core.kernels import inner_kernel, kernel

# Slots in the working set. An odd number of cache lines, so that a column does not crowd into one cache set.
CAPACITY = 19 * LANES
# Cosines in int16 cannot give a slope more closely than about this share of the row's length.
PRECISION = 5e-6
# The most that their rounding can hide of a slope, in the units of rough products.
SLACK = 20
# At a tolerance as loose as learning's, a code that has admitted all the steep atoms is not checked again.
HASTY = 0.1


def descend_screened(
    atoms: RoughAtoms, cosines: Ints, rows: Floats, penalty: float, tolerance: float
) -> tuple[Sparse, Bools]:
    """CSR codes for the padded atoms, and which of them are solved to within `tolerance` times λ."""
    units, lengths = unit_copy(rows)
    with np.errstate(divide="ignore"):
        penalties = np.minimum(penalty / lengths, 2).astype(np.float32)
    solved, starts = np.zeros(len(rows), np.bool_), np.zeros(len(rows) + 1, np.int32)
    coefficients, bases = np.empty(len(rows) * CAPACITY, np.float32), np.empty(len(rows) * CAPACITY, np.int32)
    values, slopes = aligned_zeros(2, CAPACITY + LANES)
    scratch = aligned_zeros(CHUNK + 1, len(cosines), np.int16), values, slopes, aligned_zeros(CAPACITY, CAPACITY)
    _descend(atoms, cosines, units, penalties, tolerance, solved, coefficients, bases, starts, *scratch)
    data = coefficients[: starts[-1]] * np.repeat(lengths.astype(np.float32), np.diff(starts))
    return sparse.csr_array((data, bases[: starts[-1]], starts), shape=(len(rows), len(cosines))), solved


@kernel()
def _descend(
    atoms: RoughAtoms,
    cosines: Ints,
    units: Floats,
    penalties: Floats,
    tolerance: float,
    solved: Bools,
    coefficients: Floats,
    bases: Ints,
    starts: Ints,
    products: Ints,
    values: Floats,
    slopes: Floats,
    gram: Floats,
) -> None:
    """The working set is `size` slots, each with an atom in `members`, its value, its slope and a row of `gram`."""
    width, exact, rough = len(cosines), atoms.exact, products[CHUNK]
    # Each atom's exact product with a row, and which row that was.
    gains, owners = np.empty(width, np.float32), np.full(width, -1)
    members, slots = np.zeros(CAPACITY, np.uint32), np.empty(CAPACITY + 1, np.uint32)
    picks, newcomers = np.empty(MOST_NEWCOMERS, np.uint32), np.empty(2 * MOST_NEWCOMERS, np.uint32)
    offsets, weights = np.empty(CAPACITY + GROUP, np.intp), np.empty(CAPACITY + GROUP, np.int16)
    scales, maxima = np.empty(CHUNK, np.float32), np.empty(LANES * MOST_NEWCOMERS, np.int16)
    for row in range(len(units)):
        place = row % CHUNK
        if place == 0:
            rough_products(atoms, units, np.arange(row, min(row + CHUNK, len(units))), products, scales)
        penalty, unit = penalties[row], scales[place]
        allowed, floor = tolerance * penalty, int(min((1 + tolerance / 2) * penalty / unit - MARGIN, SHORT_MAX))
        size = sweeps = int(np.intp(0))
        while allowed >= PRECISION and sweeps < SWEEPS and size + len(newcomers) <= CAPACITY - LANES:
            active, heaviest = 0, np.float32(0)
            for slot in range(size):
                offsets[active], weights[active] = members[slot] * width, values[slot] / unit + np.float32(0.5)
                active, heaviest = active + (values[slot] > 0), max(heaviest, values[slot])
            if heaviest >= (SHORT_MAX - 1) * unit:
                break
            _rough_slopes(cosines, products, place * width, offsets, weights, active, rough)
            for slot in range(size):
                rough[members[slot]] = -SHORT_MAX

            wanted = count = newcomers_wanted(active)
            added = int(np.intp(0))
            while count == wanted and 2 * added < wanted:
                count = steepest(rough, floor, picks, wanted, maxima)
                for pick in range(count):
                    atom = picks[pick]
                    if owners[atom] != row:
                        # From now on this atom needs only the slack, not the whole margin.
                        owners[atom], gains[atom] = row, dot(exact, atom, units, row)
                        known = int(gains[atom] / unit) - MARGIN + SLACK
                        rough[atom] += known - products[place, atom]
                        products[place, atom] = known
                    newcomers[added] = atom
                    added += rough[atom] > floor
                    rough[atom] = -SHORT_MAX

            size = _seat(newcomers, added, members, values, slopes, size, -2 * SLACK * unit, slots)
            _gather(cosines, members, size, newcomers, slots, added, gram)
            for new in range(added):
                lanes = zero_floats()
                for start in range(0, size, LANES):
                    lanes = minus_scaled(lanes, load(values, start), load(gram, slots[new] * CAPACITY + start))
                slopes[slots[new]] = gains[newcomers[new]] - penalty + total(lanes)
            taken = _improve(gram, values, slopes, size, added, allowed)
            sweeps += max(1, taken)
            if count < wanted and (taken == 0 or (tolerance >= HASTY and active > 0)):
                solved[row] = True
                break
        starts[row + 1] = _append(members, values, size, coefficients, bases, starts[row])


@inner_kernel()
def _rough_slopes(
    cosines: Ints, products: Ints, first: int, offsets: Ints, weights: Ints, active: int, rough: Ints
) -> None:
    for spare in range(GROUP):
        offsets[active + spare], weights[active + spare] = 0, 0
    for start in range(0, len(rough), LANES):
        store(rough, start, load(products, first + start))
    for group in range(0, active, GROUP):
        at, by = offsets[group : group + GROUP], weights[group : group + GROUP]
        rows = (at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7])
        scales = (by[0], by[1], by[2], by[3], by[4], by[5], by[6], by[7])
        for start in range(0, len(rough), LANES):
            lanes = load(rough, start)
            for offset in range(GROUP):
                lanes = minus_scaled(lanes, scales[offset], load(cosines, rows[offset] + start))
            store(rough, start, lanes)


@inner_kernel()
def _seat(
    picks: Ints, added: int, members: Ints, values: Floats, slopes: Floats, size: int, idle_below: float, slots: Ints
) -> int:
    """Give the picks the slots of idle members, then new ones, which `slots` lists. Return the new size."""
    idle = 0
    for slot in range(size):
        slots[idle] = slot
        idle += (values[slot] == 0) & (slopes[slot] < idle_below)
    for new in range(added):
        if new >= idle:
            slots[new] = size
            size += 1
        members[slots[new]], values[slots[new]] = picks[new], 0
    return size


@inner_kernel()
def _gather(cosines: Ints, members: Ints, size: int, picks: Ints, slots: Ints, added: int, gram: Floats) -> None:
    """Fill the newcomers' rows and columns, by way of the old members' cosines, which are already in the cache."""
    for slot in range(np.uint64(size)):
        member = members[slot]
        for new in range(np.uint64(added)):
            cosine = np.float32(cosines[member, picks[new]]) * np.float32(1 / SHORT_MAX)
            gram[slot, slots[new]] = gram[slots[new], slot] = cosine


@inner_kernel()
def _improve(gram: Floats, values: Floats, slopes: Floats, size: int, added: int, allowed: float) -> int:
    """Sweep if some member is further than allowed from its optimum, and return how often."""
    worst, sweeps = np.float32(0), 1
    for slot in range(size):
        worst = max(worst, abs(slopes[slot]) if values[slot] > 0 else slopes[slot])
    if worst <= allowed:
        return 0
    # Precision is wasted while the working set is still changing.
    goal = max(0.7 * allowed, 0.07 * worst if added > 4 else 0.0)
    while sweep(gram, values, slopes, size) > goal and sweeps < SWEEPS:
        sweeps += 1
    return sweeps


@inner_kernel()
def _append(members: Ints, values: Floats, size: int, coefficients: Floats, bases: Ints, end: int) -> int:
    """Write out the active members in order, and return the new end."""
    active = 0
    for slot in range(size):
        members[active], values[active] = members[slot], values[slot]
        active += values[active] > 0
    for slot in range(active):
        member, rank = members[slot], np.int32(0)
        for other in range(active):
            rank = np.int32(rank + (members[other] < member))
        bases[end + rank], coefficients[end + rank] = member, values[slot]
    for slot in range(size):
        values[slot] = 0
    return end + active
