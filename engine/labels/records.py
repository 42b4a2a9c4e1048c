"""Labels and scores as a run stores them. Reading them loads no NumPy."""

from typing import NamedTuple, TypedDict

# Stored with labels and with every score that depends on them.
LABELS_VERSION = 1

NO_CLEAR_CONCEPT = "no clear concept"


class BaseRecord(TypedDict):
    base: int
    # Bare terms, best first. Empty where `label` is NO_CLEAR_CONCEPT.
    concepts: list[str]
    label: str
    # The label that was withheld, or "".
    guess: str
    # These three describe the label, or else the guess. `p` allows for every concept having been tried.
    score: float
    nppmi: float
    p: float
    confident: bool
    words: list[str]
    linked: list[str]
    # Counted in the vocabulary.
    active: int
    # These four describe the label refitted on the training words.
    map: float
    heldout_map: float
    tab: float
    refitted_nppmi: float


class WordRecord(TypedDict):
    word: str
    coefficient: float
    # The edge from the word to the first concept of the label that it has one to, or "" twice.
    relation: str
    concept: str


class ConceptRecord(TypedDict):
    concept: str
    label: str
    score: float
    # How many of the concept's `size` words are active in the base.
    overlap: int
    size: int
    p: float


class BaseDetail(TypedDict):
    words: list[WordRecord]
    # The label's own concepts, and the best of the others. A withheld label leads the runners-up.
    concepts: list[ConceptRecord]
    runners_up: list[ConceptRecord]


class Scores(TypedDict):
    """The first four describe the labels on screen; the rest those refitted on the training words."""

    bases: int
    labelled: int
    confident: int
    confident_share: float
    map: float
    heldout_map: float
    chance_map: float
    chance_heldout_map: float
    tab: float
    tac: float
    tac_deviation: float
    harmonic_mean: float
    # Averaged over the `refitted` bases that have a label.
    concepts_per_base: float
    refitted: int
    # What the settings came to on this data.
    vocabulary: int
    concepts: int
    concept_size: int
    support: int
    # The highest p of a confident label.
    level: float
    # Why there are no labels, where that is so.
    notes: list[str]


class Labelling(NamedTuple):
    bases: list[BaseRecord]
    details: list[BaseDetail]
    scores: Scores
