"""The rows that a dictionary is tested on. They depend on the vector set alone, so its runs share them."""

from zlib import crc32

import numpy as np

from engine.core.arrays import Ints
from engine.store.run import Run
from engine.vectors.occurrences import Occurrences

# One usable row in ten is a test row, up to this many.
TEST_ROWS, ROWS_PER_TEST_ROW = 2_000, 10
# A long text is held out in stretches of so many characters, so that the test is not of one document.
STRETCH = 500
# Odd, and near 2³² over the golden ratio, so that its multiples lie far apart.
_SCATTER = 0x9E3779B9


def has_rows_to_spare(run: Run) -> bool:
    return len(run.usable_rows) >= TEST_ROWS * ROWS_PER_TEST_ROW


def held_out_rows(run: Run) -> Ints:
    """In a random order. A stretch of text is held out whole, and with every copy of it. So are equal word vectors."""
    keys = _keys(run)[run.usable_rows]
    order = np.argsort(keys, kind="stable")
    last = keys[order[min(TEST_ROWS, len(keys) // ROWS_PER_TEST_ROW)]]
    return run.usable_rows[order[: np.count_nonzero(keys < last) or np.count_nonzero(keys == last)]]


def stretches_of(occurrences: Occurrences, rows: Ints) -> list[str]:
    """The distinct stretches of text that these rows are in."""
    sentences, starts = occurrences.places[0][rows], occurrences.places[1][rows] // STRETCH * STRETCH
    places = dict.fromkeys(zip(sentences.tolist(), starts.tolist(), strict=True))
    return list(dict.fromkeys(occurrences.sentence(number)[start : start + STRETCH] for number, start in places))


def _keys(run: Run) -> Ints:
    """A hash for each row, of what it was made from."""
    if not (occurrences := run.occurrences):
        weights = np.random.default_rng(0).integers(2**32, size=run.rows.shape[1], dtype=np.uint32) | 1
        return np.asarray(np.einsum("ij,j->i", run.rows.view(np.uint32), weights))
    sentences, starts = occurrences.places[:2]
    texts = np.array([crc32(occurrences.sentence(number).encode()) for number in range(sentences[-1] + 1)], np.uint32)
    return np.asarray((texts[sentences] + (starts // STRETCH).astype(np.uint32)) * np.uint32(_SCATTER))
