"""Many rows' nearest rows, without a matrix of all distances."""

from itertools import product

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, unit_rows
from engine.core.kernels import kernel
from engine.core.progress import Progress
from engine.core.threads import blocks, parallel_map
from engine.enrich.block_algebra import fill

# Up to this many rows the search is exact. Beyond it, a row meets only the rows of the cells nearest to it.
EXACT_ROWS = 60_000
# These three trade the search's time against the share of true neighbours that it finds.
CELL_ROWS = 500
PROBED_CELLS = 24
_CELL_ROUNDS = 4
# Bounds the memory: cosines are made so many by so many at a time.
_TILE = 1024


def nearest_rows(rows: Floats, count: int, seed: int, progress: Progress) -> Ints:
    """The `count` others nearest to each row of length 1, nearest first, or -1 for want of any. Zero rows are none."""
    if len(rows) <= EXACT_ROWS:
        return exact_nearest(rows, np.arange(len(rows)), count, progress)
    return _nearest_in_cells(rows, count, seed, progress)


def best_among(
    queries: Floats, candidates: Floats, count: int, asking: Ints | None = None, offered: Ints | None = None
) -> tuple[Ints, Floats]:
    """Each query's largest inner products, and whose they are: candidates' places, or their numbers in `offered`.

    A query never takes the number that it has in `asking`, nor a candidate that is offered as -1.
    """
    asking = np.full(len(queries), -1) if asking is None else asking
    offered = np.arange(len(candidates)) if offered is None else offered
    found, cosines = _nothing_found(len(queries), count)
    for part, tile in product(blocks(len(queries), _TILE), blocks(len(candidates), _TILE)):
        _keep_best(queries[part] @ candidates[tile].T, asking[part], offered[tile], found[part], cosines[part])
    return found, cosines


def exact_nearest(rows: Floats, queries: Ints, count: int, progress: Progress) -> Ints:
    """As `nearest_rows` for some of the rows, by comparing them with all."""
    offered, found = _offered(rows), np.empty((len(queries), count), np.int64)
    progress.stage("Finding nearest words", len(queries))
    fill(found, lambda block: best_among(rows[queries[block]], rows, count, queries[block], offered)[0], progress)
    return found


def _nearest_in_cells(rows: Floats, count: int, seed: int, progress: Progress) -> Ints:
    progress.stage("Sorting words into cells")
    centres, offered = _cell_centres(rows, seed), _offered(rows)
    probes, _ = _nothing_found(len(rows), min(PROBED_CELLS, len(centres)))
    fill(probes, lambda block: best_among(rows[block], centres, probes.shape[1])[0])
    members, visitors = (_rows_by_cell(cells, len(centres)) for cells in (probes[:, :1], probes))

    def search(cell: int) -> tuple[Ints, Floats]:
        return best_among(rows[visitors[cell]], rows[members[cell]], count, visitors[cell], offered[members[cell]])

    progress.stage("Finding nearest words", len(centres))
    best, best_cosines = _nothing_found(len(rows), count)
    for asking, (found, cosines) in zip(visitors, parallel_map(search, range(len(centres))), strict=True):
        better = cosines[:, 0] > best_cosines[asking, -1]
        asking = asking[better]
        found, cosines = np.hstack([best[asking], found[better]]), np.hstack([best_cosines[asking], cosines[better]])
        order = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
        best[asking], best_cosines[asking] = np.take_along_axis(found, order, 1), np.take_along_axis(cosines, order, 1)
        progress.advance()
    return best


def _cell_centres(rows: Floats, seed: int) -> Floats:
    """A few rounds of spherical k-means on a sample."""
    sample = rows[np.random.default_rng(seed).permutation(len(rows))[: max(1, len(rows) // 8)]]
    centres = sample[: max(1, len(rows) // CELL_ROWS)].copy()
    cells = np.empty((len(sample), 1), dtype=np.int64)
    for _ in range(_CELL_ROUNDS):
        fill(cells, lambda block: best_among(sample[block], centres, 1)[0])
        entries = (np.ones(len(sample), np.float32), (cells[:, 0], np.arange(len(sample))))
        centres[:] = unit_rows(sparse.csr_array(entries, shape=(len(centres), len(sample))) @ sample)
    return centres


def _rows_by_cell(cells: Ints, cell_count: int) -> list[Ints]:
    order = np.argsort(cells.ravel(), kind="stable")
    return np.split(order // cells.shape[1], np.cumsum(np.bincount(cells.ravel(), minlength=cell_count))[:-1])


def _offered(rows: Floats) -> Ints:
    """Each row's number, or -1 for a zero row."""
    return np.where(rows.any(axis=1), np.arange(len(rows)), -1)


def _nothing_found(rows: int, count: int) -> tuple[Ints, Floats]:
    return np.full((rows, count), -1), np.full((rows, count), -np.inf, dtype=np.float32)


@kernel()
def _keep_best(products: Floats, asking: Ints, offered: Ints, found: Ints, cosines: Floats) -> None:
    """Insert a tile's candidates into each row's sorted best. A row never takes itself, nor a candidate of -1."""
    last = found.shape[1] - 1
    for row in range(len(asking)):
        worst = cosines[row, last]
        for column in range(len(offered)):
            cosine = products[row, column]
            if cosine > worst and offered[column] >= 0 and offered[column] != asking[row]:
                place = last
                while place > 0 and cosines[row, place - 1] < cosine:
                    found[row, place], cosines[row, place] = found[row, place - 1], cosines[row, place - 1]
                    place -= 1
                found[row, place], cosines[row, place] = offered[column], cosine
                worst = cosines[row, last]
