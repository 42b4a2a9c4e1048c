"""An autoencoder's codes by way of rough products. Only the features that could be active are worked out exactly."""

import heapq

import numpy as np

from engine.coding.screening import CHUNK, MARGIN, RoughAtoms, dot, rough_products, unit_copy
from engine.coding.simd import aligned_zeros
from engine.core.arrays import Floats, Ints
from engine.core.kernels import kernel

# With more than one feature in this many to work out, a plain matrix product is faster.
WORTHWHILE = 24
GROUP_SIZE = 32


def screen_features(
    directions: RoughAtoms, lengths: Floats, bias: Floats, threshold: Floats, top_k: int, rows: Floats
) -> tuple[Floats, Ints, Ints] | None:
    """The value, row and number of each feature that passes its threshold and could be in the `top_k`.

    A feature's weights are its direction times its length. Gives None if too many would have to be worked out.
    """
    units, row_lengths = unit_copy(rows)
    room = len(rows) * (len(bias) // WORTHWHILE)
    found = np.empty(room, np.float32), np.empty(room, np.int32), np.empty(room, np.int32)
    products = aligned_zeros(CHUNK, len(directions.exact), np.int16)
    count = _screen(directions, lengths, bias, threshold, top_k, units, row_lengths, products, *found)
    return (found[0][:count], found[1][:count], found[2][:count]) if count >= 0 else None


@kernel()
def _screen(
    directions: RoughAtoms,
    lengths: Floats,
    bias: Floats,
    threshold: Floats,
    top_k: int,
    units: Floats,
    row_lengths: Floats,
    products: Ints,
    values: Floats,
    rows: Ints,
    features: Ints,
) -> int:
    scales, candidates, exact = np.empty(CHUNK, np.float32), np.empty(len(bias) + 1, np.int32), directions.exact
    count = tried = 0
    for row in range(len(units)):
        place = row % CHUNK
        if place == 0:
            rough_products(directions, units, np.arange(row, min(row + CHUNK, len(units))), products, scales)
        unit = np.float32(scales[place] * row_lengths[row])
        listed = _list_candidates(products[place], unit, lengths, bias, threshold, top_k, candidates)
        tried += listed
        if tried * len(units) > len(values) * min(row + CHUNK, len(units)):
            return -1
        for feature in candidates[:listed]:
            values[count] = dot(exact, feature, units, row) * row_lengths[row] * lengths[feature] + bias[feature]
            rows[count], features[count] = row, feature
            count += values[count] > threshold[feature]
    return count


@kernel()
def _list_candidates(
    rough: Ints, unit: np.float32, lengths: Floats, bias: Floats, threshold: Floats, top_k: int, candidates: Ints
) -> int:
    """List the features of one row that could be active, and return how many there are."""
    # A group is every so-manyth feature, so that its bounds are found in vectors. The odd stride spares the cache.
    groups = min(len(bias), max(len(bias) // GROUP_SIZE, 4 * top_k) + 48)
    # The highest value that one of a group's features surely has, and the highest that an active one may have.
    least, most = np.zeros(groups, np.float32), np.zeros(groups, np.float32)
    margin = np.float32(MARGIN)
    for start in range(0, len(bias), groups):
        for group in range(min(groups, len(bias) - start)):
            feature = np.uint64(start + group)
            step, product = unit * lengths[feature], np.float32(rough[feature])
            low, high = (product - margin) * step + bias[feature], (product + margin) * step + bias[feature]
            least[group] = max(least[group], low)
            most[group] = max(most[group], high if high > threshold[feature] else np.float32(0))
    floor, count = _kth_largest(least, top_k) if top_k else np.float32(0), 0
    for hopeful in np.flatnonzero((most >= floor) & (most > 0)):
        for member in range(hopeful, len(bias), groups):
            high = (np.float32(rough[member]) + margin) * (unit * lengths[member]) + bias[member]
            candidates[count] = member
            count += (high >= floor) & (high > threshold[member])
    return count


@kernel()
def _kth_largest(values: Floats, k: int) -> np.float32:
    """Or 0, if that is more."""
    heap, lowest = [np.float32(0)] * k, np.float32(0)
    for index in range(len(values)):
        if values[index] > lowest:
            heapq.heapreplace(heap, values[index])
            lowest = heap[0]
    return lowest
