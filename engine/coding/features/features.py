"""What any file of examples comes to."""

from collections.abc import Iterable
from dataclasses import dataclass

from engine.core.arrays import Ints, Sparse


@dataclass(frozen=True)
class Features:
    # The numbers of each text's pieces, and a code for each of those.
    texts: Iterable[list[int]]
    codes: Sparse
    # The features that the files speak of, ascending.
    numbers: list[int]
    # The feature that each text is an example of. None where every feature is known in every text.
    example_bases: Ints | None
    notes: list[str]
