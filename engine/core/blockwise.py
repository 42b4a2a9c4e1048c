"""Work done a block of rows at a time, and its codes joined."""

from array import array
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy import sparse

from engine.core.arrays import Sparse
from engine.core.progress import Progress
from engine.core.threads import Result, blocks, parallel_map


def map_blocks(function: Callable[[slice], Result], count: int, size: int) -> Iterator[Result]:
    """Results for each block in order. Starting threads would take longer than a single block does."""
    return parallel_map(function, blocks(count, size)) if count > size else map(function, blocks(count, size))


def stack(parts: Iterable[Sparse], width: int = 0, progress: Progress | None = None) -> Sparse:
    """Join float32 CSR arrays as they come, advancing by one a row. `sparse.vstack` would hold them all twice."""
    values, atoms, counts = array("f"), array("i"), array("i", [0])
    for part in parts:
        values.frombytes(part.data.tobytes())
        atoms.frombytes(part.indices.astype(np.intc).tobytes())
        counts.frombytes(np.diff(part.indptr).astype(np.intc).tobytes())
        width = part.shape[1]
        if progress:
            progress.advance(part.shape[0])
    starts = np.cumsum(counts, dtype=sparse.get_index_dtype(maxval=len(values)))
    return sparse.csr_array((np.asarray(values), np.asarray(atoms), starts), shape=(len(counts) - 1, width))
