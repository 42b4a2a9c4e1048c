"""The examples that a run keeps: all of a small file, and windows from a sample of a large one."""

from collections.abc import Iterator
from zlib import crc32

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, Sparse

# A bound on time and memory.
MOST_TOKENS = 32_000_000
# The longest window and the most examples of a feature. The first that meets the bound is used; the last always does.
_STEPS = ((1_024, MOST_TOKENS), (128, 1_000), (64, 100), (32, 50), (32, 30), (24, 20), (16, 15))
# What comes before a token decides its activation, so a window has only this share after its peak.
_AFTER = 1 / 4


class KeptExamples:
    """Repeats are kept once. Which are kept does not depend on their order."""

    def __init__(self) -> None:
        # By feature, the bytes of each example's int32 pieces and of its float32 values.
        self._examples: dict[int, dict[bytes, bytes]] = {}
        self._step = self.tokens = 0
        self.is_cut = False

    @property
    def limits(self) -> tuple[int, int]:
        return _STEPS[self._step]

    def add(self, feature: int, pieces: Ints, values: Floats) -> None:
        self._keep(feature, pieces, values)
        if self.tokens > 1.25 * MOST_TOKENS:
            self.thin()

    def thin(self) -> None:
        """Call it after the last example."""
        while True:
            self.tokens = 0
            for feature, examples in self._examples.items():
                self._examples[feature] = {}
                drawn = sorted(map(_arrays, examples.items()), key=_lot)
                self.is_cut |= len(drawn) > self.limits[1]
                for pieces, values in drawn[: self.limits[1]]:
                    self._keep(feature, pieces, values)
            if self.tokens <= MOST_TOKENS or self._step == len(_STEPS) - 1:
                return
            self._step += 1

    def _keep(self, feature: int, pieces: Ints, values: Floats) -> None:
        if len(pieces) > (size := self.limits[0]):
            end = min(max(int(values.argmax() + 1 + size * _AFTER), size), len(pieces))
            pieces, values, self.is_cut = pieces[end - size : end], values[end - size : end], True
        examples = self._examples.setdefault(feature, {})
        if (key := pieces.tobytes()) not in examples:
            examples[key] = values.tobytes()
            self.tokens += len(pieces)

    @property
    def bases(self) -> Ints:
        """The feature of each example, ascending."""
        features = sorted(self._examples)
        return np.repeat(np.array(features, np.int32), [len(self._examples[each]) for each in features])

    def pieces(self) -> Iterator[list[int]]:
        for feature in sorted(self._examples):
            yield from (np.frombuffer(each, np.int32).tolist() for each in self._examples[feature])

    def codes(self) -> Sparse:
        """A row for each token, which holds the value of its example's feature."""
        parts = [b"".join(self._examples[feature].values()) for feature in sorted(self._examples)]
        values, ends = np.frombuffer(b"".join(parts), np.float32), np.cumsum(list(map(len, parts))) // 4
        rows = np.flatnonzero(values)
        features = np.array(sorted(self._examples))[ends.searchsorted(rows, "right")]
        return sparse.csr_array((values[rows], (rows, features)), shape=(len(values), max(self._examples) + 1))


def _lot(example: tuple[Ints, Floats]) -> int:
    """A random number, from the part that every window keeps."""
    pieces, values = example
    peak = int(values.argmax())
    return crc32(pieces[max(peak - 8, 0) : peak + 1].tobytes() + values[peak].tobytes())


def _arrays(example: tuple[bytes, bytes]) -> tuple[Ints, Floats]:
    return np.frombuffer(example[0], np.int32), np.frombuffer(example[1], np.float32)
