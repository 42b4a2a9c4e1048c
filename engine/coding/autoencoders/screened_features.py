"""An autoencoder's codes by way of rough products. Only the features that could be active are worked out exactly."""

import heapq

import numpy as np

from engine.coding.screening import CHUNK, MARGIN, RoughAtoms, dot, rough_products, unit_copy
from engine.coding.simd import aligned_zeros
from engine.core.arrays import Floats, Ints
from engine.core.kernels import kernel

# With more than one feature in this many to work out, a plain matrix product is faster.
WORTHWHILE = 24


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
    scales, (least, most) = np.empty(CHUNK, np.float32), np.empty((2, len(bias)), np.float32)
    count = tried = 0
    for row in range(len(units)):
        place = row % CHUNK
        if place == 0:
            rough_products(directions, units, np.arange(row, min(row + CHUNK, len(units))), products, scales)
        unit, rough = np.float32(scales[place] * row_lengths[row]), products[place]
        for feature in range(len(bias)):
            step, product = unit * lengths[feature], np.float32(rough[feature])
            least[feature] = (product - np.float32(MARGIN)) * step + bias[feature]
            most[feature] = (product + np.float32(MARGIN)) * step + bias[feature]
        floor = _kth_largest(least, top_k) if top_k else np.float32(0)
        for feature in range(len(bias)):
            if most[feature] >= floor and most[feature] > threshold[feature]:
                tried += 1
                if tried * len(units) > len(values) * min(row + CHUNK, len(units)):
                    return -1
                product = dot(directions.exact, feature, units, row)
                values[count] = product * row_lengths[row] * lengths[feature] + bias[feature]
                rows[count], features[count] = row, feature
                count += values[count] > threshold[feature]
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
