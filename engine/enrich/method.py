"""What an enriching method takes and gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from engine.core.arrays import Floats
from engine.core.progress import Progress
from engine.enrich.settings import MethodSettings
from engine.enrich.word_graph import WordGraph


@dataclass(frozen=True)
class Step:
    """All the vectors after one step. The next step may overwrite them."""

    name: str
    matrix: Floats
    # Caveats that stay with the finished vectors.
    notes: tuple[str, ...] = ()


# The last step is the result, with `size` dimensions if that is set.
Method = Callable[[Floats, WordGraph, MethodSettings, Progress], Iterator[Step]]
