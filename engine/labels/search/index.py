"""For each term on each side, the bases that are known by it, and how far."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Sparse, damaged, map_array
from engine.files.output import new_files
from engine.labels.search.terms import SIDES, Side, forms, is_word, tokens

Key = tuple[Side, str]
# A base, a term on a side, and a weight.
Entry = tuple[int, Key, float]
# Some terms, some sides, and a matrix with a row for each of those sides of each term and a column for each base.
Part = tuple[Sequence[str], Sequence[Side], Sparse]

_PARTS = {"data": np.float32, "indices": np.int32, "indptr": np.int32}
_PREFIX = "search-"
_SIDE_NUMBERS = {side: number for number, side in enumerate(SIDES)}


def text_entries(base: int, side: Side, text: str, weight: float, is_english: bool) -> Iterator[Entry]:
    found = tokens(text)
    # Marks count only where they stand alone.
    for token in list(filter(is_word, found)) or found:
        for form in forms(token, is_english):
            yield base, (side, form), weight


class Index:
    def __init__(self, terms: Sequence[str], matrix: Sparse) -> None:
        """The matrix has a row for each side of each term, one term after another, and a column for each base."""
        self.terms, self.matrix = terms, matrix
        # Each base's highest code on any word, where that is known.
        self.peaks: Floats = np.empty(0, np.float32)
        self._numbers = dict(zip(terms, count(), strict=False))

    @classmethod
    def of(cls, entries: Iterable[Entry], bases: int) -> Self:
        """Of entries for one base and key, the heaviest counts."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        heaviest: dict[tuple[int, int], float] = {}
        for base, (side, term), weight in entries:
            if weight > heaviest.get(place := (numbers[term] * len(SIDES) + _SIDE_NUMBERS[side], base), 0):
                heaviest[place] = weight
        places, weights = np.array(list(heaviest), int).reshape(-1, 2), np.fromiter(heaviest.values(), np.float32)
        return cls(list(numbers), sparse.csr_array((weights, tuple(places.T)), (len(numbers) * len(SIDES), bases)))

    @classmethod
    def sum(cls, parts: Iterable[Part], bases: int) -> Self:
        numbers: dict[str, int] = defaultdict(count().__next__)
        rows, columns, weights = [], [], []
        for terms, sides, matrix in parts:
            entries = matrix.tocoo()
            used, places = np.unique(entries.row // len(sides), return_inverse=True)
            firsts = np.array([numbers[terms[term]] for term in used.tolist()], int) * len(SIDES)
            rows.append(firsts[places] + np.array([_SIDE_NUMBERS[side] for side in sides])[entries.row % len(sides)])
            columns.append(entries.col)
            weights.append(entries.data)
        together = np.concatenate(weights, dtype=np.float32), (np.concatenate(rows), np.concatenate(columns))
        return cls(list(numbers), sparse.csr_array(together, (len(numbers) * len(SIDES), bases)))

    def as_part(self) -> Part:
        return self.terms, SIDES, self.matrix

    def __contains__(self, term: str) -> bool:
        return term in self._numbers

    def __getitem__(self, keys: Sequence[Key]) -> Sparse:
        """Keys × bases. Every term must be in the index."""
        rows = [self._numbers[term] * len(SIDES) + _SIDE_NUMBERS[side] for side, term in keys]
        return self.matrix[np.array(rows, int)]

    def save(self, folder: Path) -> str:
        """Take the place of any other index in the folder. The name that it returns follows from the content."""
        terms = json.dumps(self.terms).encode()
        arrays = [self.peaks, *(getattr(self.matrix, part).astype(kind) for part, kind in _PARTS.items())]
        paths = _paths(folder, name := sha256(terms + b"".join(each.tobytes() for each in arrays)).hexdigest()[:12])
        others = [path for path in folder.glob(f"{_PREFIX}*") if path not in paths]
        with new_files(paths, overwrite=True, stale=others) as temporaries:
            for path, array in zip(temporaries, [np.frombuffer(terms, np.uint8), *arrays], strict=True):
                np.save(path, array)
        return name

    @classmethod
    def load(cls, folder: Path, name: str, bases: int) -> Self:
        terms, peaks, *parts = map(map_array, paths := _paths(folder, name))
        try:
            listed = json.loads(terms.tobytes())
            index = cls(listed, sparse.csr_array(tuple(parts), (len(listed) * len(SIDES), bases)))
        except ValueError as error:
            raise damaged(paths[0]) from error
        index.peaks = peaks
        return index


def _paths(folder: Path, name: str) -> list[Path]:
    return [folder / f"{_PREFIX}{name}-{part}.npy" for part in ("terms", "peaks", *_PARTS)]
