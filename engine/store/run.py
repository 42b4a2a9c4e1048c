"""A run's files, and the data that it was made from."""

from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from engine.coding.coder import Coder
from engine.coding.transform import Transform
from engine.core.arrays import Floats, Ints, Sparse, map_array
from engine.core.errors import InputError
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.vocabulary import Vocabulary
from engine.store.items import KnowledgeItem, RunItem, VectorItem
from engine.store.workspace import Workspace
from engine.vectors.vector_set import VectorSet, load_words

DICTIONARY_FILE = "dictionary.npy"
SHOWN_ROWS_FILE = "shown-rows.npy"
_CSR_PARTS = ("data", "indices", "indptr")


def save_codes(folder: Path, codes: Sparse) -> None:
    for part in _CSR_PARTS:
        np.save(folder / f"codes-{part}.npy", getattr(codes, part))


class Run:
    """Everything loads on first use. Rows of `codes` follow `words`."""

    def __init__(self, workspace: Workspace, item: RunItem) -> None:
        self.workspace = workspace
        self.item = item

    @cached_property
    def codes(self) -> Sparse:
        """CSR float32, words × bases, holding positive values only."""
        parts = tuple(map_array(self.item.folder / f"codes-{part}.npy") for part in _CSR_PARTS)
        return sparse.csr_array(parts, shape=(self.item.facts.words, self.item.facts.bases))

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
        return Vocabulary.load(self.item.folder)

    @cached_property
    def shown_rows(self) -> Ints:
        """Ascending rows that top words come from: the vocabulary, topped up with frequent words if it is small."""
        return map_array(self.item.folder / SHOWN_ROWS_FILE)

    @cached_property
    def transform(self) -> Transform:
        return Transform.load(self.item.folder)

    @cached_property
    def coder(self) -> Coder:
        """What made the codes, and gives those of other rows."""
        from engine.coding.lasso import Lasso  # Loads numba, which looking at a run does without.

        if self.dictionary is None or self.item.facts.penalty is None:
            raise InputError("No dictionary", f"“{self.item.name}” was imported as finished codes.")
        return Lasso(self.dictionary, self.transform, self.item.facts.penalty)

    def dense(self, rows: Ints | slice) -> Floats:
        """Vectors as the encoder saw them, after any centring, whitening or scaling."""
        if self.vectors is None:
            raise InputError("No dense vectors", f"“{self.item.name}” was imported as finished codes.")
        return self.transform.apply(self.vectors.matrix[rows])
