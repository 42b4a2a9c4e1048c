"""What any file of examples comes to."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from engine.core.arrays import Ints, Sparse

# So many texts show whether the model fits, before the rest are read.
CHECKED = 200
# Is given those, and the name that their files give the model, if it can be trusted. Raises, or gives notes.
FitCheck = Callable[[list[list[int]], str], list[str]]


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
