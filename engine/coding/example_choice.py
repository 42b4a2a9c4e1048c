"""Choosing each base's examples, in two passes over codes that may be far larger than memory."""

import numpy as np

from engine.coding.examples import BANDS, ROWS_PER_BAND, TOP_ROWS, Examples
from engine.core.arrays import Bools, Floats, Ints, Sparse
from engine.core.kernels import kernel


def choose_examples(codes: Sparse, is_usable: Bools) -> Examples:
    bases = codes.shape[1]
    top_rows, top_values = np.full((bases, TOP_ROWS), -1, np.int32), np.zeros((bases, TOP_ROWS), np.float32)
    band_rows, counts = np.full((bases, BANDS, ROWS_PER_BAND), -1, np.int32), np.zeros((bases, BANDS), np.int32)
    _choose(codes.indptr, codes.indices, codes.data, is_usable, top_rows, top_values, band_rows, counts)
    return Examples(top_rows, top_values, band_rows, counts)


@kernel()
def _choose(
    starts: Ints,
    bases: Ints,
    values: Floats,
    is_usable: Bools,
    top_rows: Ints,
    top_values: Floats,
    band_rows: Ints,
    counts: Ints,
) -> None:
    for row in range(len(is_usable)):
        for entry in range(starts[row], starts[row + 1] if is_usable[row] else 0):
            base, place = bases[entry], top_rows.shape[1] - 1
            if values[entry] > top_values[base, place]:
                while place and values[entry] > top_values[base, place - 1]:
                    top_rows[base, place] = top_rows[base, place - 1]
                    top_values[base, place] = top_values[base, place - 1]
                    place -= 1
                top_rows[base, place], top_values[base, place] = row, values[entry]
    state, (_, bands, kept) = 1, band_rows.shape
    for row in range(len(is_usable)):
        for entry in range(starts[row], starts[row + 1] if is_usable[row] else 0):
            base = bases[entry]
            band = min(int(bands * (1 - values[entry] / top_values[base, 0])), bands - 1)
            seen = counts[base, band]
            counts[base, band] += 1
            # Reservoir sampling, with Lehmer's generator.
            state = state * 48_271 % 2_147_483_647
            place = seen if seen < kept else state % (seen + 1)
            if place < kept:
                band_rows[base, band, place] = row
