"""Non-negative orthogonal least squares: add the atom that lowers the error most, refit, and repeat.

It works in rounds. Each screens all atoms against what is left of a row, and then chooses afresh among the steepest
and those already active. Choosing uses rough products only; the coefficients are then settled on the exact atoms.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from engine.coding.screening import (
    CHUNK,
    LENGTH,
    TILE,
    RoughAtoms,
    dot,
    rough_dot,
    rough_gram,
    rough_products,
    steepest,
    to_bytes,
    unit_copy,
)
from engine.coding.simd import LANES, aligned_zeros, load, minus_scaled, rounded_up, store, zero_floats
from engine.core.arrays import Bools, Floats, Ints, Sparse
from engine.core.kernels import kernel

# Rough products cannot tell an atom from those chosen if less than this share of its square lies outside them.
INDEPENDENCE = 0.005
# Nor can they tell a smaller share of the residual's length from nothing.
NOISE = 0.008
# An atom must explain at least this share of the row's length.
NEGLIGIBLE = 5e-4
# Past this many sweeps, the atoms are so nearly dependent that SciPy's exact solver is the cheaper way on.
SWEEPS = 60
RIDGE = 1e-4


def pursue(
    atoms: RoughAtoms, rows: Floats, rounds: Sequence[tuple[int, int]], tolerance: float = 1.0, toll: float = 0.0
) -> tuple[Sparse, Floats]:
    """CSR codes for the padded atoms, and the residuals.

    A round is how many atoms it screens in and how many it keeps. No slope of an active atom is left above
    `tolerance` times the row's length. At 1, the coefficients stay as the rough products gave them.

    In the last round, coefficients pay the lasso's penalty, with λ at `toll` times the length of what the round before
    left. They are then scaled together to fit the row best, which moves weight from the weak to the strong.
    """
    plan = np.array(rounds, np.intp)
    units, lengths = unit_copy(rows)
    lengths = lengths.astype(np.float32)[:, None]
    residuals = aligned_zeros(*units.shape)
    residuals[:] = units
    most = int(plan[:, 1].max())
    capacity = rounded_up(most + int(plan[:, 0].max()) + TILE)
    members, values = np.zeros((len(rows), most), np.intp), np.zeros((len(rows), most), np.float32)
    products = aligned_zeros(CHUNK, len(atoms.exact), np.int16)
    gram, factor = aligned_zeros(capacity, capacity), aligned_zeros(most, capacity)
    is_settled = np.full(len(rows), tolerance >= 1)
    penalties = np.zeros(len(rows), np.float32)
    _pursue(
        atoms, units, plan, tolerance, toll, members, values, residuals, penalties, is_settled, products, gram, factor
    )
    for row in np.flatnonzero(~is_settled):
        _refit(atoms.exact[members[row, values[row] > 0]], units[row], penalties[row], values[row], residuals[row])
    if toll:
        _rescale(units, values, residuals)
    is_active, starts = values > NEGLIGIBLE / 2, np.zeros(len(rows) + 1, np.int32)
    np.cumsum(is_active.sum(axis=1), out=starts[1:])
    parts = (values * lengths)[is_active], members[is_active].astype(np.int32), starts
    residuals *= lengths
    return sparse.csr_array(parts, shape=(len(rows), len(atoms.exact))), residuals


def _refit(active: Floats, row: Floats, penalty: float, values: Floats, residual: Floats) -> None:
    from scipy.optimize import lsq_linear  # Slow to load, and seldom needed.

    # A little ridge keeps the coefficients of dependent atoms from growing without end.
    system = np.vstack([active.T, RIDGE * np.eye(len(active))])
    target = np.pad(row, (0, len(active)))
    if penalty:  # It acts as a step of the target that lowers its product with each atom by λ.
        target = target - np.linalg.lstsq(system.T, np.full(len(active), penalty))[0]
    best = lsq_linear(system, target, (0, np.inf), "bvls").x
    values[values > 0], residual[:] = best, row - best @ active


@kernel()
def _rescale(units: Floats, values: Floats, residuals: Floats) -> None:
    for row in range(len(units)):
        whole, shared = dot(units, row, units, row), dot(units, row, residuals, row)
        rebuilt = whole - 2 * shared + dot(residuals, row, residuals, row)
        gain = (whole - shared) / rebuilt if rebuilt > NOISE**2 else np.float32(1)
        for slot in range(values.shape[1]):
            values[row, slot] *= gain
        for index in range(units.shape[1]):
            residuals[row, index] += (1 - gain) * (units[row, index] - residuals[row, index])


@kernel()
def _pursue(
    atoms: RoughAtoms,
    units: Floats,
    plan: Ints,
    tolerance: float,
    toll: float,
    members: Ints,
    values: Floats,
    residuals: Floats,
    penalties: Floats,
    is_settled: Bools,
    products: Ints,
    gram: Floats,
    factor: Floats,
) -> None:
    pool, gains = np.zeros(len(gram), np.intp), np.zeros(len(gram), np.float32)
    scales, row_bytes = np.empty(CHUNK, np.float32), np.empty(units.shape[1] // 2, np.int16)
    maxima = np.empty(LANES * len(gram), np.int16)
    for first in range(0, len(units), CHUNK):
        rows = np.arange(first, min(first + CHUNK, len(units)))
        for number, (screened, kept) in enumerate(plan):
            rough_products(atoms, residuals, rows, products, scales)
            for place, row in enumerate(rows):
                active = 0
                for slot in range(members.shape[1]):
                    pool[active], values[row, active] = members[row, slot], values[row, slot]
                    if values[row, active] > 0:
                        products[place, pool[active]] = 0
                        active += 1
                size = active + steepest(products[place], int(np.intp(0)), pool[active:], screened, maxima)
                rough_gram(atoms, pool, size, gram)
                # By way of the residual, so that the errors shrink with it.
                scale = to_bytes(residuals[row], atoms.no_dither, row_bytes.view(np.int8))
                if 0 < number == len(plan) - 1:
                    penalties[row] = toll * math.sqrt(dot(residuals, first + place, residuals, first + place))
                for slot in range(size):
                    gains[slot] = rough_dot(atoms, pool[slot], row_bytes) / scale - penalties[row]
                for member in range(active):
                    for slot in range(size):
                        gains[slot] += values[row, member] * gram[member, slot]
                least = max(NOISE * LENGTH / float(scale), NEGLIGIBLE)
                count = _choose(gram, gains, size, least, factor, members[row, :kept], values[row])
                for slot in range(count):
                    members[row, slot] = pool[members[row, slot]]
                _subtract_atoms(atoms.exact, members[row, :count], values[row], units[row], residuals[row])
                for _ in range(SWEEPS if number == len(plan) - 1 and tolerance < 1 else 0):
                    chosen = members[row, :count]
                    if _settle(atoms.exact, chosen, penalties[row], values[row], residuals, first + place) <= tolerance:
                        is_settled[row] = True
                        break


@kernel(fastmath=True)
def _choose(gram: Floats, gains: Floats, size: int, least: float, factor: Floats, chosen: Ints, values: Floats) -> int:
    """Choose among the first `size` slots, growing a Cholesky factor. Give them their values, and return how many.

    Each must explain more than `least`.
    """
    width, count = len(gram), 0
    # The squared length of each atom outside the span of those chosen.
    outside, merits = np.empty(size, np.float32), np.empty(size, np.float32)
    for slot in range(size):
        outside[slot] = gram[slot, slot]
    values[:] = 0
    while count < len(chosen):
        for slot in range(size):
            merits[slot] = gains[slot] * abs(gains[slot]) / outside[slot] if outside[slot] > INDEPENDENCE else 0
        best, merit = -1, np.float32(least**2)
        for slot in range(size):
            if merits[slot] > merit:
                best, merit = slot, merits[slot]
        if best < 0:
            break
        shrink = np.float32(1 / math.sqrt(outside[best]))
        for start in range(0, size, LANES):
            lanes = load(gram, best * width + start)
            for earlier in range(count):
                lanes = minus_scaled(lanes, factor[earlier, np.uint64(best)], load(factor, earlier * width + start))
            store(factor, count * width + start, minus_scaled(zero_floats(), -shrink, lanes))
        step = values[count] = gains[best] * shrink
        for slot in range(size):
            gains[slot] -= step * factor[count, slot]
            outside[slot] -= factor[count, slot] ** 2
        chosen[count], outside[best] = best, 0
        count += 1
    for last in range(count - 1, -1, -1):
        column = np.uint64(chosen[last])
        values[last] = max(values[last] / factor[last, column], 0)
        for earlier in range(last):
            values[earlier] -= values[last] * factor[earlier, column]
    return count


@kernel()
def _subtract_atoms(atoms: Floats, members: Ints, values: Floats, row: Floats, residual: Floats) -> None:
    """Write what the members leave of a row."""
    width = len(row)
    for start in range(0, width, LANES):
        store(residual, start, load(row, start))
    for slot, atom in enumerate(members):
        value = values[slot]
        for start in range(0, width, LANES):
            store(residual, start, minus_scaled(load(residual, start), value, load(atoms, atom * width + start)))


@kernel()
def _settle(atoms: Floats, members: Ints, penalty: float, values: Floats, residuals: Floats, row: int) -> float:
    """Minimise along each member in turn, exactly, and return the longest step."""
    residual, width, longest = residuals[row], residuals.shape[1], np.float32(0)
    for slot, atom in enumerate(members):
        step = max(dot(atoms, atom, residuals, row) - penalty, -values[slot])
        values[slot] += step
        longest = max(longest, abs(step))
        for start in range(0, width, LANES):
            store(residual, start, minus_scaled(load(residual, start), step, load(atoms, atom * width + start)))
    return float(longest)
