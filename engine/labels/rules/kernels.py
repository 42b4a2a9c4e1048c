"""The loops that let a rule be fitted on the few rows that matter to it. A matrix is the three arrays of a CSR one."""

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.kernels import kernel

Matrix = tuple[Ints, Ints, Floats]


def parts_of(matrix: Sparse) -> Matrix:
    matrix.sort_indices()
    return matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data.astype(np.float32)


@kernel(fastmath=True)
def add_rows(matrix: Matrix, rows: Ints, factors: Floats, is_squared: bool, sums: Floats) -> None:
    """Add these rows of the matrix, or of its entries' squares, each times its factor."""
    starts, columns, values = matrix
    for place in range(len(rows)):
        factor = factors[place]
        if factor != 0:
            for entry in range(starts[rows[place]], starts[rows[place] + 1]):
                sums[np.uint32(columns[entry])] += factor * values[entry] * (values[entry] if is_squared else 1)


@kernel(fastmath=True)
def pursue(
    items: Matrix, by_piece: Matrix, products: Floats, norms: Floats, item_norms: Floats, costs: Floats, count: int
) -> Ints:
    """Matching pursuit: up to `count` items, each gaining most for its cost on what the earlier ones left.

    For each piece, `products` sums what is to be explained where it stands, and `norms` counts those places.
    """
    starts, members, shares = by_piece
    sums, literal = np.zeros(len(costs), np.float32), np.zeros(len(costs), np.float32)
    for piece in range(len(products)):
        if products[piece] != 0:
            for entry in range(starts[piece], starts[piece + 1]):
                sums[np.uint32(members[entry])] += products[piece] * shares[entry]
                if shares[entry] == 1:
                    literal[members[entry]] += products[piece]
    # A word must fire itself. Its neighbours would otherwise bring in any oddity that lies among them.
    open_items, found = np.flatnonzero(literal > 0), np.empty(count, np.int64)
    for pick in range(count):
        best, best_gain = -1, 0.0
        for item in open_items:
            if sums[item] > 0 and sums[item] ** 2 > best_gain * item_norms[item] * costs[item]:
                best, best_gain = item, sums[item] ** 2 / (item_norms[item] * costs[item])
        if best < 0 or best_gain == 0:
            return found[:pick]
        found[pick], entries = best, slice(items[0][best], items[0][best + 1])
        pieces = items[1][entries].astype(np.int64)
        add_rows(by_piece, pieces, -sums[best] / item_norms[best] * items[2][entries] * norms[pieces], False, sums)
        sums[best] = 0
    return found


@kernel()
def raise_chances(rows_of: Matrix, chances: Floats, highest: Floats) -> None:
    """Rows are in a random order, so a piece with this chance draws those of its rows that are in that first share.

    `highest` keeps, for each drawn row, the chance that it had.
    """
    starts, rows, _ = rows_of
    for piece in range(len(chances)):
        if chances[piece] > 0:
            for entry in range(starts[piece], starts[piece + 1]):
                if rows[entry] >= chances[piece] * len(highest):
                    break
                highest[rows[entry]] = max(highest[rows[entry]], min(chances[piece], 1))


@kernel(fastmath=True)
def item_values(sites: Matrix, rows: Ints, items: Matrix, chosen: Ints, piece_count: int) -> Floats:
    """Rows × chosen items: how far each item is found at each row."""
    places, used = np.zeros(piece_count, np.int32), 1
    for item in chosen:
        for entry in range(items[0][item], items[0][item + 1]):
            if places[items[1][entry]] == 0:
                places[items[1][entry]] = used
                used += 1
    table = np.zeros((used, len(chosen)), np.float32)
    found = np.zeros((len(rows), len(chosen)), np.float32)
    for column, item in enumerate(chosen):
        for entry in range(items[0][item], items[0][item + 1]):
            table[places[items[1][entry]], column] = items[2][entry]
    for place, row in enumerate(rows):
        for entry in range(sites[0][row], sites[0][row + 1]):
            known = places[sites[1][entry]]
            if known > 0:
                for column in range(len(chosen)):
                    found[place, column] += sites[2][entry] * table[known, column]
    return found
