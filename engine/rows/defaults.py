"""What the automatic settings of a build come to. Each kind of rows has its own."""

from dataclasses import dataclass, replace
from math import sqrt

from engine.core.text import counted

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
    # None learns from every row.
    learned_per_word: int | None = 1
    # Whether rows are learned from as they occur in the text, be their words in the vocabulary or not.
    as_they_occur: bool = False
    # Where `bases` follows the data: how, as the end of a sentence.
    basis: str = ""


# Learned from more rows of each word, many bases would stand for one frequent word.
IN_CONTEXT = BuildDefaults("pursuit", 800, 20, 24, centre=True, unit_length=True, learned_per_word=12)
# Pieces are what a model reads, so their dictionary must rebuild the frequent ones too.
OF_PIECES = replace(IN_CONTEXT, method="selective", bases=3_072, rows_per_base=50, nonzeros=32, as_they_occur=True)
# k-means parts classes best, but with fewer texts than this, its clusters are too small to settle.
FEWEST_TO_CLUSTER = 1_000
# Few words are left of vectors that are narrowed to some languages, and a base needs enough to fill its list.
NARROWED_ROWS_PER_BASE = 15


def for_texts(count: int) -> BuildDefaults:
    """Of a row for each text. A text is about few things, and more texts bear finer bases."""
    method, bases = "kmeans" if count >= FEWEST_TO_CLUSTER else "dlsc", min(round(2 * sqrt(count)), 2_000)
    basis = f"twice the square root of {counted(count, 'text')}, up to 2,000"
    return replace(
        IN_CONTEXT, method=method, bases=bases, rows_per_base=10, nonzeros=5, learned_per_word=None, basis=basis
    )
