"""A run's files, and the data that it was made from."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from engine.coding.coder import Coder, drawn, load_coder
from engine.coding.pooling import pooled_codes
from engine.coding.transform import Transform
from engine.core.arrays import Floats, Ints, Sparse, map_array
from engine.core.errors import InputError
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.vocabulary import Vocabulary
from engine.store.items import KnowledgeItem, RunItem, VectorItem
from engine.store.workspace import Workspace
from engine.vectors.occurrences import Occurrences
from engine.vectors.vector_set import VectorSet, load_words

DICTIONARY_FILE = "dictionary.npy"
SHOWN_ROWS_FILE = "shown-rows.npy"
OCCURRENCE_CODES = "occurrence-codes"
_CSR_PARTS = ("data", "indices", "indptr")


def save_codes(folder: Path, codes: Sparse) -> None:
    for part in _CSR_PARTS:
        np.save(folder / f"codes-{part}.npy", getattr(codes, part))


def save_coder(draft: RunItem, coder: Coder) -> None:
    np.save(draft.folder / DICTIONARY_FILE, coder.dictionary)
    coder.transform.save(draft.folder)
    coder.save(draft.folder)
    draft.facts.has_dictionary, draft.facts.coder = True, coder.kind
    draft.facts.penalty = getattr(coder, "penalty", None)


class Run:
    """Everything loads on first use. Rows of `codes` follow `words`.

    A run on occurrences pools each word's code from those of its occurrences, which `row_codes` holds.
    """

    def __init__(self, workspace: Workspace, item: RunItem) -> None:
        self.workspace = workspace
        self.item = item

    @cached_property
    def codes(self) -> Sparse:
        """CSR float32, words × bases, holding positive values only."""
        return self._map_codes("codes", self.item.facts.words)

    @cached_property
    def row_codes(self) -> Sparse:
        """What the coder gave for `rows`: a code for each occurrence, or else `codes` itself."""
        return self._map_codes(OCCURRENCE_CODES, count) if (count := self.item.facts.rows) else self.codes

    def _map_codes(self, stem: str, count: int) -> Sparse:
        parts = tuple(map_array(self.item.folder / f"{stem}-{part}.npy") for part in _CSR_PARTS)
        return sparse.csr_array(parts, shape=(count, self.item.facts.bases))

    @cached_property
    def occurrences(self) -> Occurrences | None:
        return Occurrences(self.vectors.folder if self.vectors else self.item.folder) if self.item.facts.rows else None

    @cached_property
    def rows(self) -> Floats:
        """What the coder was given, untransformed: the occurrences, or else the word vectors."""
        vectors = self._dense_vectors()
        return self.occurrences.matrix if self.occurrences else vectors.matrix

    @cached_property
    def usable_rows(self) -> Ints:
        """The places in `row_codes` that every figure is taken on: not special tokens, blanks, outliers or zeros."""
        return np.flatnonzero(self.occurrences.belongs_to_a_word()) if self.occurrences else self.usable_words

    @cached_property
    def usable_words(self) -> Ints:
        """The places in `words` that have a usable row."""
        if self.vectors and not self.occurrences:
            return np.flatnonzero(self.vectors.norms)
        return np.arange(len(self.words))

    def sample(self, count: int, seed: int) -> Floats:
        """Up to so many usable rows, drawn at random."""
        return self.rows[drawn(self.usable_rows, count, seed)]

    def rows_of(self, words: Ints) -> Ints:
        """The places in `rows` that these words' codes were made from."""
        return self.occurrences.rows_of(words, self.item.facts.per_word)[0] if self.occurrences else words

    def pool(self, words: Ints, codes_of: Callable[[Ints], Sparse]) -> Sparse:
        """A code for each of these words, made as `codes` was, from a function that gives those of chosen `rows`."""
        if not self.occurrences:
            return codes_of(words)
        facts = self.item.facts
        return pooled_codes(self.occurrences, words, codes_of, facts.per_word, by_sentence=facts.unit == "sentence")

    def encode_words(self, coder: Coder, words: Ints) -> Sparse:
        """The codes that these words would have under another coder."""
        return self.pool(words, lambda rows: coder.encode(self.rows[rows]))

    @cached_property
    def dictionary(self) -> Floats | None:
        """Bases × dimensions. Imported codes have none."""
        return map_array(self.item.folder / DICTIONARY_FILE) if self.item.facts.has_dictionary else None

    @cached_property
    def vectors(self) -> VectorSet | None:
        """The dense vectors. Imported codes have none."""
        item = self.workspace.input_of(self.item, VectorItem)
        return VectorSet(item.folder) if item else None

    @cached_property
    def words(self) -> list[str]:
        return self.vectors.words if self.vectors else load_words(self.item.folder)

    @cached_property
    def knowledge(self) -> KnowledgeBase:
        item = self.workspace.input_of(self.item, KnowledgeItem)
        assert item is not None
        return KnowledgeBase(item.folder)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The words that labels and scores are computed on."""
        return Vocabulary.load(self.item.words_folder)

    @cached_property
    def shown_rows(self) -> Ints:
        """Ascending rows that top words come from: the vocabulary, topped up with frequent words if it is small."""
        return map_array(self.item.words_folder / SHOWN_ROWS_FILE)

    @cached_property
    def transform(self) -> Transform:
        return Transform.load(self.item.folder)

    @cached_property
    def coder(self) -> Coder:
        """What made the codes, and gives those of other rows."""
        if self.dictionary is None:
            raise InputError("No dictionary", f"“{self.item.name}” was imported as finished codes.")
        facts = self.item.facts
        return load_coder(facts.coder, self.item.folder, self.dictionary, self.transform, facts.penalty)

    def dense(self, rows: Ints | slice) -> Floats:
        """Words' vectors after any centring, whitening or scaling. Of occurrences, each word's mean vector."""
        matrix = self._dense_vectors().matrix
        return self.transform.apply(matrix[rows])

    def _dense_vectors(self) -> VectorSet:
        if self.vectors is None:
            raise InputError("No dense vectors", f"“{self.item.name}” was imported as finished codes.")
        return self.vectors
