"""Labels and scores as a run stores them. Reading them loads no NumPy."""

from typing import Any, Literal, NamedTuple, TypedDict

# Stored with labels and with every score that depends on them.
LABELS_VERSION = 3

# The top words that stand beside a label, and that must bear it out.
LISTED_WORDS = 10
# What the paper's labeller says where it has no concept, and what a base says that no word uses.
NO_CLEAR_CONCEPT, NO_WORDS = "no clear concept", "no active words"
# What a base says that only keeps the place of a feature.
NO_EXAMPLES = "no examples"
# What stands for the relation of a word that is the concept itself, or translates to it.
ITSELF = "Is"

# Best first.
Grade = Literal["strong", "weak", "none"]


class BaseRecord(TypedDict):
    base: int
    # Of its concepts. A description of spelling, or a few examples, leaves it at none.
    grade: Grade
    # Bare terms, best first. Empty where the grade is none.
    concepts: list[str]
    label: str
    # What the words' spellings share, or "".
    pattern: str
    # The best concept of a base that has none, or "".
    guess: str
    # These two describe the label's first concept, or else the guess.
    score: float
    nppmi: float
    # The share of random bases on about as many words whose label is as strong.
    p: float
    confident: bool
    words: list[str]
    linked: list[str]
    # Those that it serves, in a run on several.
    languages: list[str]
    # Counted in the vocabulary.
    active: int
    # Of this very label, if it was measured.
    map: float | None
    # These four describe the label refitted on the training words.
    refitted_map: float
    heldout_map: float
    tab: float
    refitted_nppmi: float
    # When it fires, as `match` reads it, and how that correlates with its activations on held-out texts. Only rows
    # with sentences have rules.
    rule: str
    rule_score: float | None
    # The activation from which the label is true of most firings, if there is one.
    holds_from: float | None


class WordRecord(TypedDict):
    word: str
    coefficient: float
    # The edge from the word or its lemma to the first concept of the label that it has one to, or "" twice.
    relation: str
    concept: str


class ConceptRecord(TypedDict):
    concept: str
    label: str
    score: float
    # How many of the concept's `size` words are active in the base.
    overlap: int
    size: int
    # The label's. It is the label that is tested, so other concepts have none.
    p: float | None


class BaseDetail(TypedDict):
    words: list[WordRecord]
    # The label's own concepts, and the best of the others. A withheld label leads the runners-up.
    concepts: list[ConceptRecord]
    runners_up: list[ConceptRecord]


class Scores(TypedDict):
    """Counts describe the labels on screen, and scores those refitted on the training words."""

    bases: int
    labelled: int
    strong: int
    weak: int
    # Bases that are described by their spelling, and have no concept.
    spelling: int
    confident: int
    confident_share: float
    map: float
    heldout_map: float
    # What random bases score, if that was measured.
    chance_map: float | None
    chance_heldout_map: float | None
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
    # The highest p of a strong label.
    level: float
    # Caveats, such as why there are no labels.
    notes: list[str]


class Labelling(NamedTuple):
    bases: list[BaseRecord]
    details: list[BaseDetail]
    scores: Scores
    # The fields of the `Calibration` that gave the grades.
    calibration: dict[str, Any] | None = None
