"""How alike the bases of two runs are, judged by the words that use them."""

import numpy as np
from scipy import sparse

from engine.core.arrays import Sparse
from engine.core.threads import blocks, parallel_map
from engine.store.run import Run


def profiles(first: Run, second: Run) -> tuple[Sparse, Sparse]:
    """For each run, bases × the words of both vocabularies, with rows of length 1. Their products are cosines."""
    places = dict(zip(second.vocabulary.terms, second.vocabulary.rows.tolist(), strict=True))
    shared = [
        (row, places[term])
        for term, row in zip(first.vocabulary.terms, first.vocabulary.rows, strict=True)
        if term in places
    ]
    rows = np.array(shared, np.int64).reshape(-1, 2)
    return _unit_bases(first.codes[rows[:, 0]]), _unit_bases(second.codes[rows[:, 1]])


def match_bases(first: Run, second: Run) -> list[tuple[int, int, float]]:
    """Pair the bases one to one for the largest sum of cosines, giving both numbers and the cosine."""
    from scipy.optimize import linear_sum_assignment  # Slow to load, and the explorer does without.

    ours, theirs = profiles(first, second)
    theirs = theirs.T.tocsr()
    cosines = np.vstack(list(parallel_map(lambda rows: (ours[rows] @ theirs).toarray(), blocks(ours.shape[0], 128))))
    rows, columns = linear_sum_assignment(cosines, maximize=True)
    return list(zip(rows.tolist(), columns.tolist(), cosines[rows, columns].tolist(), strict=True))


def _unit_bases(codes: Sparse) -> Sparse:
    lengths = np.sqrt(np.bincount(codes.indices, codes.data.astype(np.float64) ** 2, codes.shape[1]))
    scaled = (codes.data / lengths[codes.indices]).astype(np.float32)
    return sparse.csr_array((scaled, codes.indices, codes.indptr), shape=codes.shape).T.tocsr()
