"""What the automatic settings of a build come to. Each kind of rows has its own."""

from dataclasses import dataclass

# With fewer training rows than this for each, bases would only learn single rows by heart.
FEWEST_ROWS_PER_BASE = 4


@dataclass(frozen=True)
class BuildDefaults:
    """As they stand, those of word vectors. Little data lowers `bases` and `nonzeros`."""

    method: str = "dlsc"
    bases: int = 1_000
    rows_per_base: int = FEWEST_ROWS_PER_BASE
    nonzeros: int = 50
    centre: bool = False
    unit_length: bool = False
    learned_per_word: int = 1


# Learned from more rows of each word, many bases would stand for one frequent word.
IN_CONTEXT = BuildDefaults("pursuit", 800, 20, 24, centre=True, unit_length=True, learned_per_word=12)
# Few words are left of vectors that are narrowed to some languages, and a base needs enough to fill its list.
NARROWED_ROWS_PER_BASE = 15
