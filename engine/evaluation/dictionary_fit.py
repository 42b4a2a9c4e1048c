"""How well a dictionary and its codes fit the vectors, and how its atoms lie."""

from typing import Any

import numpy as np

from engine.core.arrays import Floats, unit_rows
from engine.core.threads import blocks, parallel_map
from engine.store.run import Run

BINS = 40
OVERLAP_SAMPLE = 5_000
_BLOCK_ROWS = 1_024


def measure(run: Run) -> dict[str, Any]:
    """Imported codes have no dictionary, so only their counts are given."""
    usage = np.zeros(run.codes.shape[1], bool)
    usage[run.codes.indices] = True
    counts = {"dead": int(np.count_nonzero(~usage))}
    if run.dictionary is None:
        return counts
    return counts | _reconstruction(run, run.dictionary) | _atom_pairs(run.dictionary) | _overlap(run, run.dictionary)


def _histogram(values: Floats) -> Floats:
    return np.histogram(values.clip(-1, 1), BINS, (-1, 1))[0].astype(float)


def _shares(counts: Any) -> list[float]:
    shares: list[float] = (counts / max(1, counts.sum())).tolist()
    return shares


def _reconstruction(run: Run, dictionary: Floats) -> dict[str, Any]:
    def sums(block: slice) -> Floats:
        dense = run.dense(block).astype(np.float64)
        residual = dense - run.codes[block] @ dictionary
        return np.concatenate([[np.vdot(residual, residual), np.vdot(dense, dense)], dense.sum(axis=0)])

    words = run.codes.shape[0]
    totals = np.sum(list(parallel_map(sums, blocks(words, _BLOCK_ROWS))), axis=0)
    variation = totals[1] - totals[2:] @ totals[2:] / words
    return {"error": totals[0] ** 0.5, "explained_variance": 1 - totals[0] / variation if variation > 0 else None}


def _atom_pairs(dictionary: Floats) -> dict[str, Any]:
    counts, largest = np.zeros(BINS), -np.inf
    for block in blocks(len(dictionary), _BLOCK_ROWS):
        products = dictionary[block] @ dictionary[block.start :].T
        pairs = products[np.triu(np.ones(products.shape, bool), 1)]
        counts += _histogram(pairs)
        largest = max(largest, float(pairs.max(initial=-np.inf)))
    return {"incoherence": largest / len(dictionary) ** 0.5 if counts.any() else None, "atoms": _shares(counts)}


def _overlap(run: Run, dictionary: Floats) -> dict[str, Any]:
    sample = np.sort(np.random.default_rng(0).permutation(run.codes.shape[0])[:OVERLAP_SAMPLE])
    atoms, active, inactive = unit_rows(dictionary), np.zeros(BINS), np.zeros(BINS)
    for block in blocks(len(sample), _BLOCK_ROWS):
        cosines, is_active = unit_rows(run.dense(sample[block])) @ atoms.T, run.codes[sample[block]].toarray() > 0
        active += _histogram(cosines[is_active])
        inactive += _histogram(cosines[~is_active])
    return {"active": _shares(active), "inactive": _shares(inactive)}
