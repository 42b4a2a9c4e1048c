"""How well a dictionary and its codes fit the vectors, and how its atoms lie. No figure depends on an atom's length."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse, unit_rows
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
class Reconstruction:
    error: float
    # None where the vectors do not vary.
    explained_variance: float | None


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


def usage(codes: Sparse, rows: Ints) -> Usage:
    rates = firing_rates(codes, rows)
    return Usage(float(rates.sum()), int((rates == 0).sum()), int((rates > DENSE_SHARE).sum()))


def reconstruction(read: Reader, codes: Sparse, dictionary: Floats, rows: Ints) -> Reconstruction:
    def sums(block: slice) -> Floats:
        dense = read(rows[block]).astype(np.float64)
        residual = dense - codes[rows[block]] @ dictionary
        return np.concatenate([[np.vdot(residual, residual), np.vdot(dense, dense)], dense.sum(axis=0)])

    totals = sum(parallel_map(sums, blocks(len(rows), _BLOCK_ROWS)), np.zeros(2 + dictionary.shape[1]))
    variation = totals[1] - totals[2:] @ totals[2:] / max(1, len(rows))
    # What is left of a single row's variation is rounding.
    varies = variation > 1e-12 * totals[1]
    return Reconstruction(float(totals[0] ** 0.5), float(1 - totals[0] / variation) if varies else None)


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
