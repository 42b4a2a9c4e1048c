"""What an enriching method yields as it goes. Its last step is the result."""

from dataclasses import dataclass

from engine.core.arrays import Floats


@dataclass(frozen=True)
class Step:
    """All the vectors after one step. The next step may overwrite them."""

    name: str
    matrix: Floats
    # Caveats that stay with the finished vectors.
    notes: tuple[str, ...] = ()
