"""How alike the bases of two runs are, judged by the cosine of their coefficients over the words of both."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.kernels import kernel
from engine.core.threads import blocks

# Past this many pairs of bases, the table of all cosines would take gigabytes.
MAX_DENSE_PAIRS = 64_000_000
CANDIDATES = 16
_BLOCK_CELLS = 4_000_000


class Matches(NamedTuple):
    ours: Ints
    theirs: Ints
    cosines: Floats


class Profiles(NamedTuple):
    """The codes of two runs. Neither is copied, so that many runs can be compared in little memory."""

    # CSR, bases × words.
    ours: Sparse
    # CSR, rows × bases.
    theirs: Sparse
    # For each of our words its row of `theirs`, or -1.
    their_rows: Ints

    def cosines(self) -> Iterator[Floats]:
        """Our bases × theirs, some of ours at a time."""
        ours, theirs = _parts(self.ours), _parts(self.theirs)
        scale = _inverse_lengths(*theirs, self.their_rows, self.theirs.shape[1])
        for block in blocks(self.ours.shape[0], max(1, _BLOCK_CELLS // len(scale))):
            yield _cosines(block.start, block.stop, *ours, *theirs, self.their_rows, scale)


def _parts(matrix: Sparse) -> tuple[Ints, Ints, Floats]:
    # Unsigned indices spare the kernels a test for negative ones. Mapped files are read-only, so all are made so,
    # and one compiled version serves.
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    parts = matrix.indptr.astype(np.uint64), indices, matrix.data.astype(np.float32, copy=False).view()
    for part in parts:
        part.flags.writeable = False
    return parts


@kernel()
def _inverse_lengths(starts: Ints, bases: Ints, values: Floats, rows: Ints, count: int) -> Floats:
    squares = np.zeros(count)
    for row in rows[rows >= 0]:
        for at in range(starts[row], starts[row + 1]):
            squares[bases[at]] += np.float64(values[at]) ** 2
    return np.where(squares > 0, squares**-0.5, 0)


@kernel(fastmath=True)
def _cosines(
    first: int,
    last: int,
    our_starts: Ints,
    our_words: Ints,
    our_values: Floats,
    starts: Ints,
    bases: Ints,
    values: Floats,
    their_rows: Ints,
    scale: Floats,
) -> Floats:
    cosines, squares = np.zeros((last - first, len(scale)), np.float32), np.zeros(last - first)
    places = our_starts[first:last].copy()
    # A thousand words at a time, so that their codes stay in the cache while every base passes over them.
    for limit in range(1_000, len(their_rows) + 1_000, 1_000):
        for base in range(last - first):
            sums, place, end = cosines[base], places[base], our_starts[first + base + 1]
            while place < end and our_words[place] < limit:
                row, weight = their_rows[our_words[place]], our_values[place]
                place += np.uint64(1)
                if row >= 0:
                    squares[base] += np.float64(weight) ** 2
                    for at in range(starts[row], starts[row + 1]):
                        sums[bases[at]] += weight * values[at]
            places[base] = place
    for base in range(last - first):
        inverse = squares[base] ** -0.5 if squares[base] else 0.0
        for other in range(len(scale)):
            cosines[base, other] *= inverse * scale[other]
    return cosines


def best_matches(profiles: Profiles) -> Matches:
    """For each of our bases the most like it, which others may have too."""
    best = [(block.argmax(axis=1), block.max(axis=1)) for block in profiles.cosines()]
    theirs, cosines = map(np.concatenate, zip(*best, strict=True))
    return Matches(np.arange(len(theirs)), theirs, cosines)


def match_bases(profiles: Profiles) -> Matches:
    """Pair the bases one to one for the largest sum of cosines."""
    from scipy.optimize import linear_sum_assignment  # Slow to load, and `best_matches` does without.

    if profiles.ours.shape[0] * profiles.theirs.shape[1] > MAX_DENSE_PAIRS:
        return _match_among_candidates(profiles)
    cosines = np.vstack(list(profiles.cosines()))
    ours, theirs = linear_sum_assignment(cosines, maximize=True)
    return Matches(ours, theirs, cosines[ours, theirs])


def _match_among_candidates(profiles: Profiles) -> Matches:
    """A base may pair only with one of the few most like it. Those left over pair up at a cosine of 0."""
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    count, width, parts = profiles.ours.shape[0], profiles.theirs.shape[1], []
    for block in profiles.cosines():
        least = np.partition(block, -CANDIDATES, axis=1)[:, -CANDIDATES, None]
        parts.append(sparse.csr_array(np.where(block >= least, block, 0)))
    cosines = sparse.vstack(parts, format="csr")
    # Whole-number costs, as the solver can cycle on rounding. Each base also has a column for staying unpaired.
    costs = sparse.hstack([cosines, 1e-9 * sparse.eye_array(count)], format="csr", dtype=np.float64)
    costs.data = np.rint(1e6 * (2 - costs.data))
    ours, theirs = min_weight_full_bipartite_matching(costs)
    ours, theirs = ours[theirs < width], theirs[theirs < width]
    spare = min(count, width) - len(ours)
    ours = np.r_[ours, np.setdiff1d(np.arange(count), ours)[:spare]]
    theirs = np.r_[theirs, np.setdiff1d(np.arange(width), theirs)[:spare]]
    return Matches(ours, theirs, cosines[ours, theirs])
