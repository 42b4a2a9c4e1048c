"""A run's files: rows, a coder, codes and the words that labels rest on."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from engine.coding.coder import Coder, load_coder
from engine.coding.transform import Transform
from engine.core.arrays import Floats, Ints, Sparse, map_array
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.vocabulary import Vocabulary
from engine.models.tap import Tap
from engine.rows.base import Rows
from engine.rows.example_pieces import ExamplePieces
from engine.rows.kinds import KINDS
from engine.rows.source_model import Origin
from engine.store.items import KnowledgeItem, RunItem, VectorItem
from engine.store.labels import StoredLabels
from engine.store.workspace import Workspace

if TYPE_CHECKING:
    from engine.vectors.token_table import TokenTable

DICTIONARY_FILE = "dictionary.npy"
SHOWN_ROWS_FILE = "shown-rows.npy"
EXAMPLE_BASES_FILE = "example-bases.npy"
# What the files of a code for each word, and for each occurrence, start with.
WORD_CODES, OCCURRENCE_CODES = "codes", "occurrence-codes"
CSR_PARTS = {"data": np.float32, "indices": np.int32, "indptr": np.int32}


def rows_of(vectors: VectorItem, language: str = "en") -> Rows:
    facts, origin = vectors.facts, None
    if facts.tap:
        tap, is_imported = Tap.from_record(facts.tap), vectors.operation != "vectors extract"
        origin = Origin(tap, is_imported, facts.model_sha256, bool(facts.language_model), facts.model_alias)
    return KINDS[facts.unit](vectors.folder, vectors.name, facts.dimensions, language, facts.token_table, origin)


def rows_of_codes(run: RunItem) -> Rows:
    """Imported codes keep their words and sentences in the run's own folder."""
    kind = ExamplePieces if run.facts.own_examples_only else KINDS[run.facts.unit]
    return kind(run.folder, run.name, 0, run.settings["language"])


def code_files(stem: str) -> list[str]:
    return [f"{stem}-{name}.npy" for name in CSR_PARTS]


def map_codes(folder: Path, stem: str, bases: int) -> Sparse:
    parts = tuple(map_array(folder / file) for file in code_files(stem))
    return sparse.csr_array(parts, shape=(len(parts[2]) - 1, bases))


class Run:
    """Everything loads on first use. A build gives the `rows` that it has open, with what they have worked out."""

    def __init__(self, workspace: Workspace, item: RunItem, rows: Rows | None = None) -> None:
        self.workspace = workspace
        self.item = item
        if rows:
            self.rows = rows

    @cached_property
    def rows(self) -> Rows:
        vectors = self.workspace.input_of(self.item, VectorItem)
        return rows_of(vectors, self.item.settings["language"]) if vectors else rows_of_codes(self.item)

    @property
    def words(self) -> list[str]:
        return self.rows.words

    @cached_property
    def codes(self) -> Sparse:
        """CSR float32, `words` × bases, holding positive values only."""
        return map_codes(self.item.folder, WORD_CODES, self.item.facts.bases)

    @cached_property
    def row_codes(self) -> Sparse:
        """What the coder gave for each of `rows`. `codes` are pooled from these."""
        item = self.item
        return map_codes(item.folder, OCCURRENCE_CODES, item.facts.bases) if item.is_in_context else self.codes

    @cached_property
    def example_bases(self) -> Ints | None:
        """Of imported examples: the base that each sentence is an example of. What the others do in it is unknown."""
        path = self.item.folder / EXAMPLE_BASES_FILE
        return map_array(path) if path.exists() else None

    @cached_property
    def token_table(self) -> "TokenTable":
        """That of the model of imported examples."""
        from engine.models.model_files import model_finder  # Slow to load, and few runs need them.
        from engine.vectors.token_table import TokenTable

        return TokenTable(model_finder(self.item.facts.model or "", Progress()))

    @cached_property
    def given_bases(self) -> Ints:
        """All of them, less any features that imported examples left out."""
        given = StoredLabels(self.workspace, self.item).explanations
        return np.array(sorted(given)) if given else np.arange(self.item.facts.bases)

    @property
    def labelled_codes(self) -> Sparse:
        """`shown_rows` × `given_bases`."""
        codes = self.codes[self.shown_rows]
        return codes if len(self.given_bases) == codes.shape[1] else codes[:, self.given_bases]

    @cached_property
    def dictionary(self) -> Floats:
        """Bases × dimensions. Like their rows, the atoms of imported codes have no dimensions."""
        item = self.item
        return map_array(item.folder / DICTIONARY_FILE) if item.has_vectors else np.empty((item.facts.bases, 0))

    @cached_property
    def transform(self) -> Transform:
        return Transform.load(self.item.folder) if self.item.has_vectors else Transform()

    @cached_property
    def coder(self) -> Coder:
        """What made the codes, and gives those of other rows."""
        if not self.item.has_vectors:
            raise InputError("No dictionary", f"“{self.item.name}” was imported as finished codes.")
        facts = self.item.facts
        return load_coder(facts.coder, self.item.folder, self.dictionary, self.transform, facts.penalty)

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
        """Ascending words that top words come from: the vocabulary, topped up with frequent words if it is small."""
        return map_array(self.item.words_folder / SHOWN_ROWS_FILE)

    def dense(self, words: Ints | slice) -> Floats:
        """Words' vectors as the coder sees them."""
        return self.transform.apply(self.rows.word_vectors[words])

    def dense_baseline(self, words: Ints) -> dict[str, Floats]:
        """What codes are compared with, by its name in a table. Imported codes have nothing."""
        return {"dense": self.dense(words)} if self.item.has_vectors else {}

    def dense_or_codes(self, words: Ints) -> Floats | Sparse:
        """A model's token table, or else the imported codes, stand in for the vectors that those lack."""
        if self.item.is_from_examples:
            return self.token_table.spelled([self.words[word] for word in words.tolist()])
        return self.dense(words) if self.item.has_vectors else self.codes[words]
