"""The loops that let a rule be fitted on the few rows that matter to it.

A matrix is the three arrays of a CSR one. Indices are made unsigned where that spares a test for negative ones.
"""

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.kernels import kernel

Matrix = tuple[Ints, Ints, Floats]

# Of a base's highest activation. Most pieces have less to explain, and passing over them saves most of the time.
NEGLIGIBLE = 0.15
# A word may explain only so many times more through any one other word than by itself, or “THE” would mean “the”.
MOST_BORROWED = 8


def parts_of(matrix: Sparse) -> Matrix:
    matrix.sort_indices()
    return (
        np.asarray(matrix.indptr, np.int32),
        np.asarray(matrix.indices, np.int32),
        np.asarray(matrix.data, np.float32),
    )


@kernel(fastmath=True)
def add_rows(matrix: Matrix, rows: Ints, factors: Floats, is_squared: bool, sums: Floats) -> None:
    """Add these rows of the matrix, or of its entries' squares, each times its factor."""
    starts, columns, values = matrix
    for place in range(len(rows)):
        factor = factors[place]
        if factor != 0:
            for entry in range(np.uint32(starts[rows[place]]), np.uint32(starts[rows[place] + 1])):
                sums[np.uint32(columns[entry])] += factor * values[entry] * (values[entry] if is_squared else 1)


@kernel(fastmath=True)
def pursue(
    items: Matrix,
    by_piece: Matrix,
    pieces: tuple[Floats, Floats],
    norms: Floats,
    costs: Floats,
    needs: Ints,
    count: int,
) -> Ints:
    """Matching pursuit: up to `count` items, each gaining most for its cost on what the earlier ones left.

    `pieces` has, for each piece, the sum of what is to be explained where it stands, and how many such places there
    are. An item must stand fully for as many pieces with something to explain as it `needs`.
    """
    (starts, members, shares), (products, piece_norms) = by_piece, pieces
    sums, support = np.zeros(len(costs), np.float32), np.zeros(len(costs), np.int32)
    own, borrowed = np.zeros(len(costs), np.float32), np.zeros(len(costs), np.float32)
    for piece in range(len(products)):
        product = products[piece]
        if abs(product) > NEGLIGIBLE:
            for entry in range(np.uint32(starts[piece]), np.uint32(starts[piece + 1])):
                item = np.uint32(members[entry])
                sums[item] += product * shares[entry]
                if shares[entry] == 1 and product > 0:
                    support[item] += 1
                    own[item] += product
                else:
                    borrowed[item] = max(borrowed[item], product * shares[entry])
    open_items = np.flatnonzero((support >= needs) & (borrowed <= MOST_BORROWED * own)).astype(np.uint32)
    found = np.empty(count, np.int64)
    worths = 1 / (norms[open_items] * costs[open_items])
    for pick in range(count):
        best, best_gain = np.int64(0), np.float32(0)
        for place in range(len(open_items)):
            gain = sums[open_items[place]] * abs(sums[open_items[place]]) * worths[place]
            if gain > best_gain:
                best, best_gain = np.int64(open_items[place]), gain
        if best_gain == 0:
            return found[:pick]
        found[pick], entries = best, slice(items[0][best], items[0][best + 1])
        meant = items[1][entries].astype(np.int64)
        taken = sums[best] / norms[best] * items[2][entries] * piece_norms[meant]
        add_rows(by_piece, meant, np.where(taken > NEGLIGIBLE, -taken, np.float32(0)), False, sums)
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
    """Chosen items × rows: how far each item is found at each row."""
    size = 0
    for row in rows:
        size += sites[0][row + 1] - sites[0][row]
    # The rows' entries are gathered once, since they lie all over memory.
    pieces, places, shares = np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size, np.float32)
    size = 0
    for place, row in enumerate(rows):
        for entry in range(np.uint32(sites[0][row]), np.uint32(sites[0][row + 1])):
            pieces[size], places[size], shares[size] = sites[1][entry], place, sites[2][entry]
            size += 1
    meaning, found = np.zeros(piece_count, np.float32), np.zeros((len(chosen), len(rows)), np.float32)
    for number, item in enumerate(chosen):
        entries, values = range(np.uint32(items[0][item]), np.uint32(items[0][item + 1])), found[number]
        for entry in entries:
            meaning[np.uint32(items[1][entry])] = items[2][entry]
        for place in range(size):
            values[places[place]] += shares[place] * meaning[pieces[place]]
        for entry in entries:
            meaning[np.uint32(items[1][entry])] = 0
    return found
