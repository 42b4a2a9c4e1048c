"""DLSC: online dictionary learning, with one pass of block coordinate descent over the atoms for each batch."""

from itertools import repeat

import numpy as np

from engine.coding.alternation import Update, alternate
from engine.coding.problem import Atoms, Problem
from engine.coding.simd import LANES, aligned_zeros, load, minus_scaled, store
from engine.core.arrays import Floats, Ints, Sparse, unit_rows
from engine.core.blockwise import map_blocks
from engine.core.kernels import kernel
from engine.core.progress import Progress

STEPS = 40
# Smaller batches than this for each base make the atoms jitter more than they learn.
WORDS_PER_BASE = 8
SMALLEST_BATCH, LARGEST_BATCH = 4_000, 48_000
# Steps start at this multiple of the batch's own best step, and shrink to nothing. At 2 they would diverge.
OVERSHOOT = 1.9
MEMORY = 0.8
# Where one batch holds every word, in up to this many numbers, there is no noise to average out. Then fewer steps do,
# with momentum, and they shrink only to this share.
LARGEST_WHOLE, WHOLE_STEPS = 50_000_000, 15
MOMENTUM, LAST_STEP = 0.65, 0.35


def learn(problem: Problem, progress: Progress) -> Atoms:
    wanted = max(WORDS_PER_BASE * problem.bases, SMALLEST_BATCH)
    if SMALLEST_BATCH < len(problem.rows) <= min(wanted, LARGEST_WHOLE // problem.matrix.shape[1]):
        return alternate(problem, repeat(problem.sample(wanted)), WHOLE_STEPS, _with_momentum(_Update()), progress)
    return alternate(problem, problem.batches(min(wanted, LARGEST_BATCH)), STEPS, _Update(), progress)


def _with_momentum(update: Update) -> Update:
    """Carry each atom on in the direction of its last move. That pays only if all batches are the same."""
    stepped = carried = None

    def accelerated(atoms: Floats, batch: Floats, codes: Sparse, penalty: float, left: float) -> Floats:
        nonlocal stepped, carried
        before, stepped = stepped, update(atoms, batch, codes, penalty, LAST_STEP + (1 - LAST_STEP) * left)
        if before is None or left < 1.5 / WHOLE_STEPS:
            carried = stepped
        else:
            was_kept = (atoms == carried).all(axis=1, keepdims=True)
            carried = unit_rows(stepped + np.float32(MOMENTUM) * was_kept * (stepped - before))
        return carried.copy()

    return accelerated


class _Update:
    def __init__(self) -> None:
        # A fading mean of each atom's squared coefficients. A single batch's would bias the steps.
        self._curvatures: Floats | None = None

    def __call__(self, atoms: Floats, batch: Floats, codes: Sparse, penalty: float, left: float) -> Floats:
        squares = codes.power(2).sum(axis=0)
        before = squares if self._curvatures is None else self._curvatures
        self._curvatures = MEMORY * before + (1 - MEMORY) * squares
        # At optimal codes this is how hard the words pull an atom outwards, which its unit length cancels. Knowing it
        # beforehand makes the dimensions independent, so that they can be split among threads.
        outward = (penalty * codes.sum(axis=0, dtype=np.float64)).astype(np.float32)
        resistance = np.maximum(self._curvatures / (OVERSHOOT * left) + outward, squares / OVERSHOOT)
        rates = (1 / np.maximum(resistance, 1e-30)).astype(np.float32)
        starts, words = codes.indptr.astype(np.intp), codes.indices.astype(np.uint32)

        def move(columns: slice) -> Floats:
            width = columns.stop - columns.start
            strip, residuals = aligned_zeros(len(atoms), LANES), aligned_zeros(len(batch), LANES)
            strip[:, :width], residuals[:, :width] = atoms[:, columns], batch[:, columns]
            _move_strip(strip, residuals, starts, words, codes.data, outward, rates)
            return strip[:, :width]

        return unit_rows(np.hstack(list(map_blocks(move, atoms.shape[1], LANES))))


@kernel()
def _move_strip(
    strip: Floats, residuals: Floats, starts: Ints, words: Ints, values: Floats, outward: Floats, rates: Floats
) -> None:
    """Move `LANES` dimensions of each atom in turn down its gradient. `residuals` arrives holding the words."""
    for atom in range(len(strip)):
        _subtract(residuals, starts, words, values, atom, np.float32(1), load(strip, atom * LANES))
    for atom in range(len(strip)):
        position = load(strip, atom * LANES)
        gradient = minus_scaled(position, 1 - outward[atom], position)
        for entry in range(np.uint64(starts[atom]), np.uint64(starts[atom + 1])):
            gradient = minus_scaled(gradient, values[entry], load(residuals, words[entry] * LANES))
        store(strip, atom * LANES, minus_scaled(position, rates[atom], gradient))
        _subtract(residuals, starts, words, values, atom, -rates[atom], gradient)


@kernel(forceinline=True)
def _subtract(
    residuals: Floats, starts: Ints, words: Ints, values: Floats, atom: int, scale: np.float32, direction: object
) -> None:
    """Take a direction from the residual of each word that uses the atom, in proportion to its coefficient."""
    for entry in range(np.uint64(starts[atom]), np.uint64(starts[atom + 1])):
        start = words[entry] * LANES
        store(residuals, start, minus_scaled(load(residuals, start), scale * values[entry], direction))
