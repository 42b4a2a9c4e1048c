"""The things that a workspace holds, as typed records."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from engine.core.errors import SettingError
from engine.core.settings import ItemKind

MAX_NAME_LENGTH = 80
# The role of the knowledge base that a run was made with, once another labels it.
BUILT_WITH = "built_with"

AnItem = TypeVar("AnItem", bound="Item")


@dataclass(kw_only=True, slots=True)
class Facts:
    """What was found while an item was made. Every field has a default, which is what older items get."""

    # Of sparsekb-tui.
    version: str = field(default_factory=lambda: version("sparsekb-tui"))
    source: str | None = None
    sha256: str | None = None
    # Caveats that must follow the item.
    notes: list[str] = field(default_factory=list)

    def record(self) -> dict[str, Any]:
        """The facts that apply, as JSON values."""
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass(kw_only=True, slots=True)
class KnowledgeFacts(Facts):
    starter: bool = False
    # The SHA-256 of each source. Where there are several, `sha256` is made from these.
    source_hashes: list[str] = field(default_factory=list)
    terms: int = 0
    edges: int = 0
    # Terms in each language.
    languages: dict[str, int] = field(default_factory=dict)
    relations: list[str] = field(default_factory=list)
    # Rows that gave no edge, by reason.
    dropped: dict[str, int] = field(default_factory=dict)


@dataclass(kw_only=True, slots=True)
class VectorFacts(Facts):
    format: str = ""
    words: int = 0
    dimensions: int = 0
    repeats: int = 0
    not_utf8: int = 0
    zero_vectors: int = 0
    token_table: bool = False
    from_conceptnet: bool = False

    # Of an imported file.
    member: str | None = None
    words_sha256: str | None = None

    # Of a text that was not read by lines: what was, such as its paragraphs or a column.
    read_as: str | None = None
    # The other columns of its table, which were kept.
    columns: list[str] | None = None

    # Of a model.
    revision: str | None = None
    tensor: str | None = None
    # The size of a model's table, or of the text that vectors were trained on.
    tokens: int | None = None

    # Of occurrences. `words` then counts the distinct words among them.
    rows: int | None = None
    sentences: int | None = None
    # How many of them have their dense rows, if not all do.
    kept_rows: int | None = None
    # What a row stands for: a word, a piece or a sentence.
    unit: str | None = None
    # The model that they came from, and where in it, as the fields of `engine.models.tap.Tap`.
    tap: dict[str, Any] | None = None
    # Of that model's weights, configuration and tokenizer, if the rows were extracted.
    model_sha256: str | None = None
    # What an autoencoder calls that model, if the user said that they are the same.
    model_alias: str | None = None
    # Whether that model predicts the next piece.
    language_model: bool | None = None

    # Of trained vectors.
    gensim: str | None = None
    rare_words: int | None = None

    # Of enriched vectors.
    linked_words: int | None = None


@dataclass(kw_only=True, slots=True)
class RunFacts(Facts):
    method: str = ""
    # What a build's automatic settings came to, and why.
    choices: str | None = None
    words: int = 0
    bases: int = 0
    # Active bases a row, on average, if that is known.
    nonzeros: float | None = None
    has_dictionary: bool = False
    # Share of the rows' variance that the codes rebuild, on a sample.
    explained_variance: float | None = None
    # The kind of coder, and for the lasso its λ.
    coder: str = "lasso"
    penalty: float | None = None
    # Of a transcoder: the place in the model that its atoms lie at, if that is one known place.
    output_hook: str | None = None
    centred: bool | None = None
    relabelled: bool | None = None
    # Bases that are active in no row, and in over a tenth of the rows.
    dead: int | None = None
    dense: int | None = None
    # Of one layer of a language model: the share of its loss that survives the reconstruction.
    loss_recovered: float | None = None
    label_language: str | None = None
    # Caveats on how the words meet the graph.
    label_notes: list[str] = field(default_factory=list)
    # Of a run that was relabelled with other words: where they are, and the settings that chose the first.
    words_folder: str | None = None
    built_settings: dict[str, Any] | None = None

    # Of a run on occurrences: how many there are, and what each stands for.
    rows: int | None = None
    unit: str | None = None

    # Of imported codes.
    words_sha256: str | None = None
    # Of imported examples: the model whose tokens they are, as hf:ORG/MODEL@COMMIT or a folder.
    model: str | None = None
    # What their files call the layer, how many features they gave, and whether each is known only in its own examples.
    layer: str | None = None
    features: int | None = None
    own_examples_only: bool | None = None


@dataclass(frozen=True)
class Item:
    """A knowledge base, vector set or run. Its folder is named by its id, so no name can reach the file system."""

    kind: ClassVar[ItemKind]
    # What people call the kind.
    noun: ClassVar[str]
    facts_type: ClassVar[type[Facts]]

    id: str
    name: str
    # The command that made it.
    operation: str
    created: str
    folder: Path = field(compare=False)
    # That command's settings.
    settings: dict[str, Any] = field(compare=False)
    # Ids of the items that it was made from, by role, such as "vectors" or "kb".
    inputs: dict[str, str] = field(compare=False)
    facts: Facts = field(compare=False)

    def input_among(self, items: Iterable["Item"], item_type: type[AnItem]) -> AnItem | None:
        """The item of that type that this one was made from."""
        wanted = self.inputs.get(item_type.kind)
        return next((item for item in items if item.id == wanted and isinstance(item, item_type)), None)


@dataclass(frozen=True)
class KnowledgeItem(Item):
    kind, noun, facts_type = "kb", "knowledge base", KnowledgeFacts
    facts: KnowledgeFacts = field(compare=False)


@dataclass(frozen=True)
class VectorItem(Item):
    kind, noun, facts_type = "vectors", "vector set", VectorFacts
    facts: VectorFacts = field(compare=False)


@dataclass(frozen=True)
class RunItem(Item):
    kind, noun, facts_type = "run", "run", RunFacts
    facts: RunFacts = field(compare=False)

    @property
    def has_vectors(self) -> bool:
        """Whether it has dense vectors and a dictionary. Imported codes have neither."""
        return self.facts.has_dictionary

    @property
    def is_transcoder(self) -> bool:
        return self.facts.coder == "transcoder"

    @property
    def rebuilds_rows(self) -> bool:
        """Whether it has atoms that are directions among its rows. A transcoder's lie at its output."""
        return self.has_vectors and not self.is_transcoder

    @property
    def is_from_examples(self) -> bool:
        return self.facts.model is not None

    @property
    def is_in_context(self) -> bool:
        """Whether its rows have sentences."""
        return bool(self.facts.rows)

    @property
    def label_language(self) -> str:
        return self.facts.label_language or str(self.settings["language"])

    @property
    def words_folder(self) -> Path:
        """Where its vocabulary is."""
        return self.folder / (self.facts.words_folder or "")

    @property
    def words_id(self) -> str:
        """Its id until it is relabelled with other words. What is kept elsewhere about its words goes under this."""
        return "/".join(filter(None, (self.id, self.facts.words_folder)))


ITEM_TYPES: dict[str, type[Item]] = {each.kind: each for each in (KnowledgeItem, VectorItem, RunItem)}


def check_name(name: str) -> None:
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable() or name != name.strip():
        rule = f"1 to {MAX_NAME_LENGTH} printable characters, with no space at either end"
        raise SettingError("Bad name", f"A name has {rule}; “{name}” does not.", blames="name")
    if name.startswith(("-", ".")) or any(character in name for character in ",/\\"):
        message = f"A name cannot start with - or . nor hold a comma or slash, as “{name}” does."
        raise SettingError("Bad name", message, blames="name")
