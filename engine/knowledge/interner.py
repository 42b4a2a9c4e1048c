"""Numbers distinct texts as they stream past. A `dict` of ConceptNet's terms would take 2 GB and hold the GIL."""

import numpy as np

from engine.core.arrays import Ints
from engine.core.kernels import inner_kernel, kernel, prefetch

_FNV_PRIME = np.uint64(0x100000001B3)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_LOW_HALF = 0xFFFFFFFF
# So many rows pass while a part of the table comes from memory.
_LEAD = 8


class Interner:
    """A hash table with linear probing. A slot holds 31 bits of hash above the text's number plus one, or 0."""

    def __init__(self) -> None:
        self._count = 0
        self._slots = np.zeros(2, np.int64)
        self._offsets: Ints = np.zeros(1, np.int64)
        self._bytes: Ints = np.zeros(1, np.uint8)

    def __len__(self) -> int:
        return self._count

    def add(self, block: bytes, spans: Ints) -> Ints:
        """The number of the text in each span (rows × 2). New texts are numbered in the order in which they come."""
        self._reserve(self._count + len(spans), self._offsets[self._count] + (spans[:, 1] - spans[:, 0]).sum())
        numbers, hashes = np.empty(len(spans), np.int32), np.empty(len(spans), np.int64)
        text, spans = np.frombuffer(block, np.uint8), np.ascontiguousarray(spans)
        self._count = _add(text, spans, hashes, numbers, self._slots, self._offsets, self._bytes, self._count)
        return numbers

    def add_texts(self, texts: list[str]) -> Ints:
        """As `add`, for texts that hold no NUL."""
        block = "\0".join([*texts, ""]).encode()
        stops = np.flatnonzero(np.frombuffer(block, np.uint8) == 0)
        return self.add(block, np.stack([np.append(0, stops + 1)[:-1], stops], axis=1).astype(np.int32))

    def texts(self, numbers: Ints | None = None) -> list[str]:
        """The texts with these numbers, or all."""
        numbers = np.arange(self._count, dtype=np.int32) if numbers is None else numbers
        joined = np.zeros(int((self._offsets[numbers + 1] - self._offsets[numbers]).sum()) + len(numbers), np.uint8)
        _gather(numbers, self._offsets, self._bytes, joined)
        return joined.tobytes().decode().split("\0")[:-1]

    def check_text(self, first: int) -> None:
        """Raise `UnicodeDecodeError` unless the texts from number `first` on are UTF-8."""
        offsets = self._offsets[first : self._count + 1]
        self._bytes[offsets[0] : offsets[-1]].tobytes().decode()
        # Two broken texts could make one whole character between them.
        starts = offsets[:-1][offsets[:-1] < offsets[-1]]
        self._bytes[starts[self._bytes[starts] >> 6 == 2]].tobytes().decode()

    def alphabetical(self, numbers: Ints) -> Ints:
        """Sort numbers by their texts, in place. No text can be added afterwards, as the hash table is freed."""
        self._slots = self._slots[:0].copy()
        # A round sorts the texts that still tie, by their run of ties and as many more bytes as fit in a number.
        places, runs, depth = np.arange(len(numbers), dtype=np.int32), np.zeros(len(numbers), np.uint64), 0
        while len(places):
            tied, width = numbers[places], (64 - int(runs[-1]).bit_length()) // 8
            _append_bytes(tied, self._offsets, self._bytes, depth, width, runs)
            numbers[places] = tied[np.argsort(runs)]
            runs.sort()
            is_new = np.concatenate([[True], runs[1:] != runs[:-1], [True]])
            is_tied = ~(is_new[:-1] & is_new[1:])
            places, runs, depth = places[is_tied], np.cumsum(is_new[:-1][is_tied], dtype=np.uint64), depth + width
        return numbers

    def _reserve(self, count: int, size: int) -> None:
        self._offsets, self._bytes = _grown(self._offsets, count + 1), _grown(self._bytes, size)
        if 3 * count >= 2 * len(self._slots):
            slots = np.zeros(2 << (3 * count // 2).bit_length() - 1, np.int64)
            _rehash(self._slots, slots)
            self._slots = slots


def _grown(array: Ints, size: int) -> Ints:
    if size <= len(array):
        return array
    larger = np.zeros(2 * size, array.dtype)
    larger[: len(array)] = array
    return larger


@kernel()
def _add(
    text: Ints, spans: Ints, hashes: Ints, numbers: Ints, slots: Ints, offsets: Ints, store: Ints, count: int
) -> int:
    for row in range(len(spans)):
        mixed = np.uint64(0)
        # Unsigned indices are spared numba's check for negative ones.
        for position in range(np.uint64(spans[row, 0]), np.uint64(spans[row, 1])):
            mixed = (mixed ^ text[position]) * _FNV_PRIME
        hashes[row] = (mixed * _GOLDEN_RATIO) >> np.uint64(33)
    mask = len(slots) - 1
    for row in range(len(spans)):
        # A slot leads to an offset, and that to a text. Each is asked for early, so that the waits overlap.
        if row + 3 * _LEAD < len(spans):
            prefetch(slots, hashes[row + 3 * _LEAD] & mask)
            prefetch(offsets, _likely_number(slots, hashes[row + 2 * _LEAD]))
            prefetch(store, offsets[_likely_number(slots, hashes[row + _LEAD])])
        first, length = np.uint64(spans[row, 0]), np.uint64(spans[row, 1] - spans[row, 0])
        slot = hashes[row] & mask
        while slots[slot]:
            number = (slots[slot] & _LOW_HALF) - 1
            if slots[slot] >> 32 == hashes[row] and offsets[number + 1] - offsets[number] == length:
                stored, matched = np.uint64(offsets[number]), np.uint64(0)
                while matched < length and store[stored + matched] == text[first + matched]:
                    matched += np.uint64(1)
                if matched == length:
                    break
            slot = (slot + 1) & mask
        if not slots[slot]:
            stored = np.uint64(offsets[count])
            for index in range(length):
                store[stored + index] = text[first + index]
            offsets[count + 1] = stored + length
            count += 1
            slots[slot] = hashes[row] << 32 | count
        numbers[row] = (slots[slot] & _LOW_HALF) - 1
    return count


@inner_kernel()
def _likely_number(slots: Ints, hashed: int) -> int:
    """That of the first text with this hash, or 0."""
    slot = hashed & len(slots) - 1
    while slots[slot] and slots[slot] >> 32 != hashed:
        slot = (slot + 1) & len(slots) - 1
    return (slots[slot] & _LOW_HALF) - 1 if slots[slot] else 0


@inner_kernel()
def _fetch_ahead(numbers: Ints, place: int, offsets: Ints, store: Ints) -> None:
    if place + 4 * _LEAD < len(numbers):
        prefetch(offsets, np.intp(numbers[place + 4 * _LEAD]))
        prefetch(store, offsets[numbers[place + 2 * _LEAD]])


@kernel()
def _gather(numbers: Ints, offsets: Ints, store: Ints, joined: Ints) -> None:
    filled = 0
    for place in range(len(numbers)):
        _fetch_ahead(numbers, place, offsets, store)
        for position in range(offsets[numbers[place]], offsets[numbers[place] + 1]):
            joined[filled] = store[position]
            filled += 1
        filled += 1


@kernel()
def _append_bytes(numbers: Ints, offsets: Ints, store: Ints, depth: int, width: int, keys: Ints) -> None:
    """Shift into each key `width` bytes of its text, from `depth` on. Zeros follow a text's end."""
    for place in range(len(numbers)):
        _fetch_ahead(numbers, place, offsets, store)
        start, end, key = offsets[numbers[place]] + depth, offsets[numbers[place] + 1], keys[place]
        for position in range(start, start + width):
            key = key << np.uint64(8) | np.uint64(store[position] if position < end else 0)
        keys[place] = key


@kernel()
def _rehash(old: Ints, new: Ints) -> None:
    mask = len(new) - 1
    for index in range(len(old)):
        if old[index]:
            slot = old[index] >> 32 & mask
            while new[slot]:
                slot = (slot + 1) & mask
            new[slot] = old[index]
