"""Gives each distinct text a number."""

from typing import Protocol

import numpy as np

from engine.core.arrays import Ints


class Numbering(Protocol):
    def __len__(self) -> int: ...

    def add_texts(self, texts: list[str]) -> Ints:
        """The number of each text. New ones are numbered in the order in which they come."""

    def texts(self, numbers: Ints) -> list[str]: ...

    def alphabetical(self, numbers: Ints) -> Ints:
        """The numbers, sorted by their texts. Nothing can be added afterwards."""


class PlainNumbering:
    """For tables, whose cells are Python strings already. It spares them the time and memory of the kernels."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._texts: list[str] = []

    def __len__(self) -> int:
        return len(self._texts)

    def add_texts(self, texts: list[str]) -> Ints:
        numbers = np.array([self._numbers.setdefault(text, len(self._numbers)) for text in texts], np.int32)
        self._texts = list(self._numbers)
        return numbers

    def texts(self, numbers: Ints) -> list[str]:
        return [self._texts[number] for number in numbers.tolist()]

    def alphabetical(self, numbers: Ints) -> Ints:
        self._numbers.clear()
        return np.array(sorted(numbers.tolist(), key=self._texts.__getitem__), np.int32)
