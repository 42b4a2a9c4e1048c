"""How well a dictionary and its codes fit the vectors, and how its atoms lie. No figure depends on an atom's length."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse, row_lengths, unit_rows
from engine.core.threads import blocks, parallel_map

BINS = 40
OVERLAP_SAMPLE = 5_000
# A base that is active in more than this share of the rows is dense.
DENSE_SHARE = 0.1
# A wider dictionary has its histograms drawn from this many atoms.
ATOM_SAMPLE = 4_096
# Incoherence needs every pair of atoms, which would take many minutes for more than this.
MOST_PAIRED = 32_768
_BLOCK_ROWS, _COUNTED_ROWS = 1_024, 32_768

# The vectors of some rows, as they were encoded.
Reader = Callable[[Ints], Floats]


@dataclass(frozen=True)
class Usage:
    # Active bases a row, on average.
    nonzeros: float
    dead: int
    dense: int


@dataclass(frozen=True)
class Geometry:
    # None for a single atom, and for very many.
    incoherence: float | None
    # Histograms of cosines, as shares: of two atoms, and of a row with the atoms that it uses or does not use.
    atoms: list[float]
    active: list[float]
    inactive: list[float]


def firing_rates(codes: Sparse, rows: Ints) -> Floats:
    """The share of these rows that each base is active in."""
    counts = np.zeros(codes.shape[1], np.int64)
    for block in blocks(len(rows), _COUNTED_ROWS):
        counts += np.bincount(codes[rows[block]].indices, minlength=len(counts))
    return counts / max(1, len(rows))


def usage(codes: Sparse, rows: Ints, known: int | None = None) -> Usage:
    """Where only so many bases are `known`, the others are empty but not dead."""
    rates = firing_rates(codes, rows)
    dead = (known or len(rates)) - int(np.count_nonzero(rates))
    return Usage(float(rates.sum()), dead, int((rates > DENSE_SHARE).sum()))


def error(read: Reader, codes: Sparse, dictionary: Floats, rows: Ints) -> float:
    def squared(block: slice) -> float:
        return float((row_lengths(read(rows[block]) - codes[rows[block]] @ dictionary) ** 2).sum())

    return math.sqrt(sum(parallel_map(squared, blocks(len(rows), _BLOCK_ROWS))))


def geometry(read: Reader, codes: Sparse, dictionary: Floats, rows: Ints) -> Geometry:
    """Atoms of length 0 have no direction, and are left out."""
    directed = np.flatnonzero(dictionary.any(axis=1))
    atoms, random = unit_rows(dictionary[directed]), np.random.default_rng(0)
    rows = np.sort(random.permutation(rows)[:OVERLAP_SAMPLE])
    drawn = np.sort(random.permutation(len(atoms))[:ATOM_SAMPLE])
    few = atoms[drawn]
    pairs = sum(_histogram(_later_cosines(few, block)) for block in blocks(len(few), _BLOCK_ROWS))
    active, everything = np.zeros(BINS), np.zeros(BINS)
    for block in blocks(len(rows), _BLOCK_ROWS):
        cosines = unit_rows(read(rows[block])) @ few.T
        active += _histogram(cosines[codes[rows[block]][:, directed[drawn]].nonzero()])
        everything += _histogram(cosines)
    incoherence = _largest_cosine(atoms) / len(dictionary) ** 0.5 if 1 < len(atoms) <= MOST_PAIRED else None
    return Geometry(incoherence, _shares(np.zeros(BINS) + pairs), _shares(active), _shares(everything - active))


def _later_cosines(atoms: Floats, block: slice) -> Floats:
    cosines = atoms[block] @ atoms[block.start :].T
    return np.asarray(cosines[np.triu(np.ones(cosines.shape, bool), 1)])


def _largest_cosine(atoms: Floats) -> float:
    def with_earlier(block: slice) -> float:
        within = _later_cosines(atoms[block], slice(0, _BLOCK_ROWS)).max(initial=-1)
        return float(
            max([within, *((atoms[block] @ atoms[part].T).max() for part in blocks(block.start, _BLOCK_ROWS))])
        )

    return min(1.0, max(parallel_map(with_earlier, blocks(len(atoms), _BLOCK_ROWS))))


def _histogram(cosines: Floats) -> Floats:
    bins = ((cosines.ravel() + 1) * (BINS / 2)).astype(np.intp).clip(0, BINS - 1)
    return np.bincount(bins, minlength=BINS).astype(float)


def _shares(counts: Floats) -> list[float]:
    shares: list[float] = (counts / max(1.0, float(counts.sum()))).tolist()
    return shares
