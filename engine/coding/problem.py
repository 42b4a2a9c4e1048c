"""What a dictionary method is given, and what it returns."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.coding.penalty import Sparsity
from engine.coding.transform import Transform
from engine.core.arrays import Floats, Ints, row_lengths, unit_rows

# Gives the rows of so many of the commonest words, one word after another, and the bounds between words.
CommonWords = Callable[[int], tuple[Ints, Ints]]


@dataclass(frozen=True)
class Problem:
    """Make `bases` atoms for these rows of the matrix, which may be far larger than memory."""

    matrix: Floats
    rows: Ints
    transform: Transform
    bases: int
    sparsity: Sparsity
    seed: int
    of_common_words: CommonWords | None = None

    def read(self, rows: Ints) -> Floats:
        return self.transform.apply(self.matrix[rows])

    def batches(self, size: int) -> Iterator[Floats]:
        """Endless random batches of up to `size` different training words."""
        random = np.random.default_rng(self.seed)
        while True:
            order = random.permutation(self.rows)
            for start in range(0, max(1, len(order) - size + 1), size):
                yield self.read(order[start : start + size])

    def sample(self, size: int) -> Floats:
        return next(self.batches(size))

    def probe(self, size: int) -> Floats:
        """Words to measure on, drawn apart from the sample that first atoms come from."""
        return replace(self, seed=self.seed + 1).sample(size)

    def first_atoms(self) -> Floats:
        """Random words, less the direction that they all share."""
        words = self.sample(self.bases) / np.float32(self.scale)
        return unit_rows(words - words.mean(axis=0) if len(words) > 1 else words)

    def word_means(self, count: int, most: int) -> Floats:
        """Of up to so many of the commonest words, each over the first `most` of its rows that may be learned from."""
        if not self.of_common_words:
            return self.read(self.rows[:0])
        rows, bounds = self.of_common_words(count)
        is_known = np.isin(rows, self.rows)
        own = (rows[start:end][is_known[start:end]][:most] for start, end in pairwise(bounds))
        means = [self.read(each).mean(axis=0) for each in own if len(each)]
        return np.array(means, np.float32).reshape(-1, self.matrix.shape[1])

    @cached_property
    def scale(self) -> float:
        """A power of two near the words' length. Dividing by it is exact, and keeps squares within float32."""
        return math.ldexp(1, math.frexp(row_lengths(self.sample(1_000)).mean())[1])


@dataclass(frozen=True)
class Atoms:
    dictionary: Floats
    # The row of the matrix that each atom is, where atoms are words.
    rows: Ints | None = None
