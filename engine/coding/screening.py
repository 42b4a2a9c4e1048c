"""Rough inner products, in bytes: about four times as fast as float32, and close enough to choose atoms by.

A vector is scaled to a length of about 170 and rounded, so that the product of two fits 16 bits however the sum wraps
on the way. Their cosine is then off by about 0.0025. One side must be unsigned, so it carries an offset, whose part in
the product is taken out again.

Vectors with many equal values, such as binary ones, would be rounded the same way throughout. So a fixed random dither
is added before rounding, and its part is taken out too. That makes the errors independent, whatever the data.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.coding.simd import (
    LANES,
    aligned_zeros,
    bit_count,
    bits_above,
    larger,
    largest,
    load,
    load_wide,
    lowest_bit,
    minus_scaled,
    plus,
    plus_byte_products,
    repeated,
    repeated_wide,
    rounded_up,
    store,
    total,
    zero_floats,
)
from engine.core.arrays import Floats, Ints, row_lengths
from engine.core.kernels import inner_kernel, kernel

LENGTH, LARGEST, OFFSET = 170, 62, 64
SHORT_MAX = 32_767
# Five standard deviations of a rough product's error, each at most LENGTH / √6.
MARGIN = 350
# Bytes in a vector register, and atoms that are multiplied side by side.
PANEL = 2 * LANES
# Rows that are multiplied side by side, and rows whose products are held at once.
TILE, CHUNK = 4, 32


class RoughAtoms(NamedTuple):
    """Atoms of length 1 or 0, padded with zeros to whole panels both ways. Each int16 of bytes holds two."""

    exact: Floats
    signed: Ints
    unsigned: Ints
    # What each atom was multiplied by, and what the offset adds to a product with it, negated.
    scales: Floats
    corrections: Ints
    # The bytes again, at one scale for all atoms, in the order in which `steepest` reads them.
    panels: Ints
    panel_corrections: Ints
    panel_scale: float
    # What is added before rounding: to rows, to the panels, and where rough choices do no harm, nothing.
    row_dither: Floats
    panel_dither: Floats
    no_dither: Floats


def unit_copy(rows: Floats, height: int = 1) -> tuple[Floats, Floats]:
    """The rows at length 1, which keeps every square within float32, and their lengths.

    Zeros pad the copy to whole panels, and to a multiple of `height` rows.
    """
    lengths = row_lengths(rows)
    units: Floats = aligned_zeros(rounded_up(len(rows), height), rounded_up(rows.shape[1], PANEL))
    divisors = np.where(lengths > 0, lengths, 1).astype(np.float32)[:, None]
    np.divide(rows, divisors, out=units[: len(rows), : rows.shape[1]])
    return units, lengths


def rough_directions(dictionary: Floats) -> tuple[RoughAtoms, Floats]:
    """The atoms' directions, and their lengths."""
    exact, lengths = unit_copy(dictionary, PANEL)
    signed, unsigned, panels = (aligned_zeros(len(exact), exact.shape[1] // 2, np.int16) for _ in range(3))
    scales, (corrections, panel_corrections) = np.empty(len(exact), np.float32), np.empty((2, len(exact)), np.int16)
    scale = 126 / max(126 / LENGTH, float(exact.max()), -float(exact.min()))
    dithers = np.random.default_rng(0).uniform(-0.5, 0.5, (3, exact.shape[1])).astype(np.float32)
    dithers[2] = 0
    rough = RoughAtoms(exact, signed, unsigned, scales, corrections, panels, panel_corrections, scale, *dithers)
    _roughen(rough)
    return rough, lengths.astype(np.float32)


@kernel()
def _roughen(atoms: RoughAtoms) -> None:
    pairs = atoms.signed.shape[1]
    panels, wide = atoms.panels.reshape(-1, pairs, PANEL), np.zeros(pairs, np.int16)
    for atom in range(len(atoms.exact)):
        signed, unsigned = atoms.signed[atom].view(np.int8), atoms.unsigned[atom].view(np.int8)
        atoms.scales[atom] = to_bytes(atoms.exact[atom], atoms.no_dither, unsigned)
        for index in range(len(signed)):
            signed[index] = unsigned[index] - OFFSET
        atoms.corrections[atom] = -OFFSET * signed.sum()
        _round(atoms.exact[atom], np.float32(atoms.panel_scale), atoms.panel_dither, np.int32(0), wide.view(np.int8))
        atoms.panel_corrections[atom] = -OFFSET * wide.view(np.int8).sum() - _weighed(
            wide.view(np.int8), 0, atoms.row_dither
        )
        for pair in range(pairs):
            panels[atom // PANEL, pair, atom % PANEL] = wide[pair]


@kernel(fastmath=True)
def _weighed(values: Ints, offset: int, dither: Floats) -> int:
    """What one side's dither adds to a product with the other side's bytes."""
    result = np.float32(0)
    for index in range(len(values)):
        result += (np.float32(values[index]) - np.float32(offset)) * dither[index]
    return round(result)


@kernel(fastmath=True)
def _round(vector: Floats, scale: np.float32, dither: Floats, offset: np.int32, target: Ints) -> np.float32:
    """Write the scaled vector as bytes, and return their squared length."""
    square = np.float32(0)
    for index in range(len(vector)):
        value = np.rint(vector[index] * scale + dither[index])
        target[index] = np.int32(value) + offset
        square += value * value
    return square


@kernel(fastmath=True)
def to_bytes(vector: Floats, dither: Floats, unsigned: Ints) -> np.float32:
    """Write a vector as bytes with the offset, and return what it was multiplied by."""
    square, highest = np.float32(1e-30), np.int32(1)
    # Positive floats are ordered as their bits are, and a maximum of integers vectorises.
    bits = vector.view(np.int32)
    for index in range(len(vector)):
        square += vector[index] * vector[index]
        highest = np.maximum(highest, np.int32(bits[index] & 0x7FFFFFFF))
    tallest = float(np.int32(highest).view(np.float32)) + 1e-30
    scale = np.float32(min(LENGTH / math.sqrt(square), LARGEST / tallest))
    while _round(vector, scale, dither, np.int32(OFFSET), unsigned) > SHORT_MAX:
        scale *= np.float32(0.9)
    return scale


@kernel()
def rough_products(atoms: RoughAtoms, vectors: Floats, rows: Ints, products: Ints, scales: Floats) -> None:
    """Fill a row of `products` for each of up to `CHUNK` rows. Times its entry in `scales`, it is the real thing."""
    pairs, width = atoms.signed.shape[1], len(atoms.exact)
    doubled, one = np.zeros((CHUNK // TILE, pairs, TILE), np.int32), np.empty(pairs, np.uint16)
    shifts = np.zeros(CHUNK, np.int16)
    for place in range(len(rows)):
        scales[place] = 1 / (to_bytes(vectors[rows[place]], atoms.row_dither, one.view(np.int8)) * atoms.panel_scale)
        shifts[place] = -_weighed(one.view(np.int8), OFFSET, atoms.panel_dither)
        for pair in range(pairs):
            doubled[place // TILE, pair, place % TILE] = one[pair] * 0x10001
    panels, flat = atoms.panels, doubled.ravel()
    for first in range(0, width, PANEL):
        for place in range(0, len(rows), TILE):
            a = b = c = d = load_wide(atoms.panel_corrections, first)
            for pair in range(pairs):
                at, panel = np.uint64(place * pairs + TILE * pair), load_wide(panels, first * pairs + PANEL * pair)
                a = plus_byte_products(a, repeated_wide(flat[at]), panel)
                b = plus_byte_products(b, repeated_wide(flat[at + np.uint64(1)]), panel)
                c = plus_byte_products(c, repeated_wide(flat[at + np.uint64(2)]), panel)
                d = plus_byte_products(d, repeated_wide(flat[at + np.uint64(3)]), panel)
            for offset, sums in enumerate((a, b, c, d)):
                store(products, (place + offset) * width + first, plus(sums, shifts[place + offset]))


@inner_kernel()
def steepest(products: Ints, floor: int, chosen: Ints, wanted: int, maxima: Ints) -> int:
    """List the places of up to `wanted` largest products above the floor, and return how many there are.

    `maxima` is scratch space, with `LANES` numbers for each one wanted.
    """
    # The wanted-th largest among the maxima of many groups is a level that few more than `wanted` products reach.
    groups, highest = min(len(products), (wanted // 4 + 1) * LANES), load(products, 0)
    for start in range(0, groups, LANES):
        lanes = load(products, start)
        for later in range(start + groups, len(products), groups):
            lanes = larger(lanes, load(products, later))
        store(maxima, start, lanes)
        highest = larger(highest, lanes)
    level, middle, high = floor, floor, largest(highest)
    while middle < high:
        count = 0
        for start in range(0, groups, LANES):
            count += bit_count(bits_above(load(maxima, start), middle))
        level, high = (middle, high) if count >= wanted else (level, middle)
        middle = high if count == wanted else (level + high + 1) // 2
    count = 0
    for start in range(0, len(products), LANES):
        bits = bits_above(load(products, start), level)
        while bits:
            atom = start + lowest_bit(bits)
            bits &= bits - 1
            if count < wanted:
                chosen[count], maxima[count] = atom, products[atom]
                count += 1
                continue
            weakest = 0
            for slot in range(wanted):
                weakest = slot if maxima[slot] < maxima[weakest] else weakest
            if products[atom] > maxima[weakest]:
                chosen[weakest], maxima[weakest] = atom, products[atom]
    return count


@inner_kernel()
def rough_dot(atoms: RoughAtoms, atom: int, unsigned: Ints) -> np.float32:
    """The product of an atom with a vector that `to_bytes` wrote, and at its scale."""
    pairs, sums = len(unsigned), repeated(0)
    for start in range(0, pairs, LANES):
        sums = plus_byte_products(sums, load(unsigned, start), load(atoms.signed, atom * pairs + start))
    product: np.float32 = np.float32(np.int16(total(sums) + atoms.corrections[atom])) / atoms.scales[atom]
    return product


@kernel(fastmath=True)
def rough_gram(atoms: RoughAtoms, members: Ints, size: int, gram: Floats) -> None:
    """Fill in the Gram matrix of the first `size` members. Both have room for `TILE` more."""
    pairs, signed, unsigned = atoms.signed.shape[1], atoms.signed, atoms.unsigned
    shrink = np.empty(size + TILE, np.float32)
    for slot in range(size + TILE):
        shrink[slot] = 1 / atoms.scales[members[slot]]
    for new in range(0, size, TILE):
        a, b, c, d = members[new] * pairs, members[new + 1] * pairs, members[new + 2] * pairs, members[new + 3] * pairs
        for old in range(0, min(size, new + TILE), 2):
            first, second = members[old] * pairs, members[old + 1] * pairs
            a0 = b0 = c0 = d0 = a1 = b1 = c1 = d1 = repeated(0)
            for start in range(0, pairs, LANES):
                low, high = load(signed, first + start), load(signed, second + start)
                row = load(unsigned, a + start)
                a0, a1 = plus_byte_products(a0, row, low), plus_byte_products(a1, row, high)
                row = load(unsigned, b + start)
                b0, b1 = plus_byte_products(b0, row, low), plus_byte_products(b1, row, high)
                row = load(unsigned, c + start)
                c0, c1 = plus_byte_products(c0, row, low), plus_byte_products(c1, row, high)
                row = load(unsigned, d + start)
                d0, d1 = plus_byte_products(d0, row, low), plus_byte_products(d1, row, high)
            tile = (total(a0), total(b0), total(c0), total(d0), total(a1), total(b1), total(c1), total(d1))
            for index in range(2 * TILE):
                left, right = np.uint64(new + index % TILE), np.uint64(old + index // TILE)
                product = np.float32(np.int16(tile[index] + atoms.corrections[members[right]]))
                gram[left, right] = gram[right, left] = product * shrink[left] * shrink[right]


@inner_kernel()
def dot(first: Floats, row: int, second: Floats, other: int) -> np.float32:
    """The exact product of a row of each of two matrices that are padded to whole panels."""
    width = first.shape[1]
    low = high = zero_floats()
    for start in range(0, width, 2 * LANES):
        left, right = row * width + start, other * width + start
        low = minus_scaled(low, load(first, left), load(second, right))
        high = minus_scaled(high, load(first, left + LANES), load(second, right + LANES))
    product: np.float32 = -total(minus_scaled(low, -1, high))
    return product
