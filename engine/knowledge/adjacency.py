"""Every term's edges side by side, in arrays that searches map into memory."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from engine.core.arrays import Floats, Ints, damaged, map_array
from engine.core.threads import blocks
from engine.files.output import new_file
from engine.knowledge.edges import Edges

_PARTS = ("offsets", "neighbours", "kinds", "weights")
_TERMS_PER_BLOCK = 1 << 16


@dataclass(frozen=True)
class Adjacency:
    """Each edge appears at both its ends. Those of term i lie at `offsets[i]:offsets[i + 1]`, sorted by neighbour."""

    offsets: Ints
    neighbours: Ints
    # Twice the relation, plus one if the edge points at the term instead of leaving it.
    kinds: Ints
    weights: Floats

    @classmethod
    def build(cls, edges: Edges, term_count: int) -> Self:
        """Merge edges that are sorted by start, end and relation with their mirror images."""
        # An edge's number rides in the low half, since sorting values is much quicker than sorting indices.
        by_end = edges.end.astype(np.int64) << 32
        by_end += np.arange(len(edges), dtype=np.int32)
        by_end.sort()
        numbers = by_end.astype(np.uint32)
        del by_end
        leaving, arriving = (_offsets(terms, term_count) for terms in (edges.start, edges.end))
        offsets = leaving + arriving
        size = 2 * len(edges)
        neighbours, kinds, weights = np.empty(size, np.int32), np.empty(size, np.uint16), np.empty(size, np.float32)
        for block in blocks(term_count, _TERMS_PER_BLOCK):
            out = edges[leaving[block.start] : leaving[block.stop]]
            into = edges[numbers[arriving[block.start] : arriving[block.stop]]]
            others = np.concatenate([out.end, into.start])
            order = np.argsort(np.concatenate([out.start, into.end], dtype=np.int64) << 32 | others, kind="stable")
            place = slice(offsets[block.start], offsets[block.stop])
            neighbours[place] = others[order]
            kinds[place] = np.concatenate([2 * out.relation, 2 * into.relation + 1])[order]
            weights[place] = np.concatenate([out.weight, into.weight])[order]
        arrays: tuple[Any, ...] = offsets, neighbours, kinds, weights
        for array in arrays:
            array.flags.writeable = False  # As when mapped, so that kernels need one signature.
        return cls(*arrays)

    def save(self, folder: Path) -> None:
        for part in _PARTS:
            with new_file(_path(folder, part), overwrite=True) as path:
                np.save(path, getattr(self, part))

    @classmethod
    def load(cls, folder: Path) -> Self:
        loaded = cls(*(map_array(_path(folder, part)) for part in _PARTS))
        if not loaded.offsets[-1] == len(loaded.neighbours) == len(loaded.kinds) == len(loaded.weights):
            raise damaged(_path(folder, "offsets"))
        return loaded

    def span(self, term: int) -> slice:
        return slice(self.offsets[term], self.offsets[term + 1])

    def degrees_in(self, terms: range) -> Ints:
        return np.diff(self.offsets[terms.start : terms.stop + 1])

    def edges_at(self, terms: Ints) -> Edges:
        """Every edge that touches these terms, each turned to start at the term."""
        counts = self.offsets[terms + 1] - self.offsets[terms]
        places = np.repeat(self.offsets[terms + 1] - np.cumsum(counts), counts) + np.arange(counts.sum())
        return Edges(np.repeat(terms, counts), self.neighbours[places], self.kinds[places] >> 1, self.weights[places])

    def edges_among(self, terms: range) -> Edges:
        first, last = self.offsets[terms.start], self.offsets[terms.stop]
        starts = np.repeat(np.arange(terms.start, terms.stop, dtype=np.int32), self.degrees_in(terms))
        ends, kinds = self.neighbours[first:last], self.kinds[first:last]
        kept = np.flatnonzero((kinds & 1 == 0) & (ends >= terms.start) & (ends < terms.stop))
        return Edges(starts[kept], ends[kept], (kinds[kept] >> 1).astype(np.int16), self.weights[first:last][kept])


def _offsets(terms: Ints, term_count: int) -> Ints:
    offsets = np.zeros(term_count + 1, np.int32)
    np.cumsum(np.bincount(terms, minlength=term_count), out=offsets[1:])
    return offsets


def _path(folder: Path, part: str) -> Path:
    return folder / f"adjacency-{part}.npy"
