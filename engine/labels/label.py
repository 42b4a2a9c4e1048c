"""What a labeller is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field

from engine.labels.evidence import Evidence
from engine.labels.top_words import TopWords

# Display sizes: the parts of a label, and the other concepts on a base's page.
MOST_PARTS, RUNNERS_UP = 3, 8


@dataclass(frozen=True, slots=True)
class Label:
    """Concepts are columns of C, best first, and each has the labeller's own score."""

    concepts: dict[int, float] = field(default_factory=dict)
    runners_up: dict[int, float] = field(default_factory=dict)


# Given the bases, the links that it may use and the support, returns a label for each base.
Labeller = Callable[[TopWords, Evidence, int], list[Label]]
