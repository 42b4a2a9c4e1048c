"""Settings for making, annotating and exporting runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from engine.coding.settings import GREEDY_METHODS, MAX_BASES, METHODS, CodingSettings
from engine.core.errors import SettingError
from engine.core.settings import Settings, Writing, setting
from engine.labels.settings import PAPER, LabelSettings
from engine.operations.texts.settings import LAYOUTS, UNITS

PRESETS: Mapping[str, Mapping[str, Any]] = {
    "default": {},
    "paper": {**PAPER, "bases": 1_000, "penalty": 0.5, "learn_on": "all", "centre": False, "unit_length": False},
}
# These say how a text becomes rows.
OF_TEXT = ("text", "model", "column", "layout", "layers", "hook", "unit", "limit")
PROMOTES = "Measure what every base promotes. Automatic does, if that is quick."
_LEARNING = ("method", "bases", "nonzeros", "penalty", "dictionary", "centre", "whiten", "unit_length")
_AUTOENCODERS_OWN = (*_LEARNING, "layers", "hook", "unit")


@dataclass(frozen=True, kw_only=True)
class QuickstartSettings(Settings):
    context: bool = setting("Look inside a small language model. This needs the extra “models”.", False)


@dataclass(frozen=True, kw_only=True)
class RunSettings(Settings):
    run: str = setting("The run's name.", positional=True, item="run")


@dataclass(frozen=True, kw_only=True)
class AutoencodersSettings(Settings):
    words: tuple[str, ...] = setting(
        "Words to search for. After a release's name, they search its ids.", (), positional=True
    )


@dataclass(frozen=True, kw_only=True)
class _Inputs(Settings):
    vectors: str | None = setting("The dense vectors to explain.", None, item="vectors")
    kb: str = setting("The knowledge base that names the bases.", item="kb")
    name: str = setting("What to call the run.")
    preset: str = setting("paper: 1,000 bases, λ = 0.5, all words, NPPMI labels.", "default", choices=PRESETS)


@dataclass(frozen=True, kw_only=True)
class BuildSettings(LabelSettings, CodingSettings, _Inputs):
    presets: ClassVar = PRESETS

    learned_per_word: int | None = setting(
        "Learn from at most this many uses of a word. Automatic: 12; all pieces.",
        None,
        flag="per-word",
        low=1,
        advanced=True,
        automatic=True,
    )
    learn_on: str = setting(
        "The words that the dictionary is made from.", "vocabulary", choices=("vocabulary", "all"), advanced=True
    )

    promotes: bool | None = setting(PROMOTES, None, advanced=True)

    autoencoder: str | None = setting(
        "Use this autoencoder: saelens:RELEASE/ID, a folder or hf:ORG/REPO/PATH.",
        None,
        is_path=True,
        advanced=True,
    )
    text: str | None = setting("In place of “vectors”: a text to run a model over.", None, is_path=True, advanced=True)
    model: str | None = setting(
        "For “text”: the model, unless an autoencoder names it.", None, is_path=True, advanced=True
    )
    layers: str | None = setting("For “text”: the layer, or several to average.", None, advanced=True, automatic=True)
    hook: str | None = setting("In place of layers: a module's name, or a hook point.", None, advanced=True)
    unit: str | None = setting("For “text”: what a row stands for.", None, choices=UNITS, advanced=True, automatic=True)
    limit: int | None = setting("For “text”: read only this many texts from the top.", None, low=1, advanced=True)
    column: str | None = setting("For “text” in a table: the heading of the texts.", None, advanced=True)
    layout: str | None = setting("For “text”: read it by lines or by paragraphs.", None, choices=LAYOUTS, advanced=True)
    check_fit: bool = setting("Stop if the rows do not suit the autoencoder.", True, advanced=True)

    def check(self) -> None:
        super().check()
        self._check_source()

    def _check_text(self, *also_for_vectors: str) -> None:
        given = (name for name in OF_TEXT if getattr(self, name) and name not in also_for_vectors)
        if not self.text and (flag := next(given, None)):
            raise SettingError.about(flag, "is used only with “text”.")

    def _check_source(self) -> None:
        self._check_text()
        if self.text and not (self.autoencoder or self.model):
            raise SettingError.about("model", "is needed to read “text”, such as hf:openai-community/gpt2.")
        if bool(self.vectors) == bool(self.text):
            complaint = "must be left empty when “text” is given" if self.text else "needs a value"
            raise SettingError.about("vectors", f"{complaint}.")
        flags = [each.flag for each in self.options() if each.name in _AUTOENCODERS_OWN and getattr(self, each.name)]
        if self.autoencoder and flags:
            raise SettingError.about(flags[0], "must be left out: an autoencoder reads and encodes in its own way.")

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        # A given number of nonzeros, or a given dictionary, takes the place of the preset's λ or size.
        displaced = {"nonzeros": "penalty", "dictionary": "bases"}
        dropped = [old for new, old in displaced.items() if values.get(new)]
        if values.get("autoencoder") or values.get("method") in GREEDY_METHODS:
            dropped += ["penalty", "bases"] if values.get("autoencoder") else ["penalty"]
        return super().from_values({**dict.fromkeys(dropped), **values})


@dataclass(frozen=True, kw_only=True)
class StudySettings(BuildSettings, Writing):
    fixed: ClassVar = ("method", "dictionary", "autoencoder", "check_fit", "hook")

    name: str = setting("Runs are called NAME-dlsc, NAME-kmeans and so on.")
    methods: tuple[str, ...] = setting(
        "A run for each. Automatic is dlsc, kmeans and gmpo.", (), choices=METHODS, automatic=True
    )
    layers: str | None = setting(
        "Compare these layers, such as 0,4,8,12, with the default method.", None, advanced=True
    )
    text: str | None = setting("With layers, in place of vectors: the text to read.", None, is_path=True, advanced=True)
    model: str | None = setting("With text: hf:ORG/MODEL, or a model's folder.", None, is_path=True, advanced=True)
    seeds: int = setting("Dictionaries for each setting. From 2 up, the result says who wins.", 1, low=1, high=100)
    sparsities: tuple[int, ...] = setting("Sweep over these numbers of nonzeros.", (), low=1)
    lambdas: tuple[float, ...] = setting("Sweep over these values of λ.", (), advanced=True)
    sizes: tuple[int, ...] = setting("Sweep over these numbers of bases.", (), low=1, high=MAX_BASES)
    coherence: bool | None = setting("Also measure coherence. Automatic does so with one seed.", None, advanced=True)
    report: str | None = setting("Also write the HTML report to this file.", None, is_path=True, is_output=True)
    overwrite: bool = setting("Replace the report if it is already there.", False, advanced=True)

    def _check_source(self) -> None:
        if (self.text or self.model) and not (self.text and self.model and self.layers):
            raise SettingError("Bad setting", "“text”, “model” and “layers” go together.")
        if not (self.vectors or self.text):
            raise SettingError.about("vectors", "needs a value, unless you give “text”, “model” and “layers”.")
        self._check_text("layers")

    def check(self) -> None:
        super().check()
        if self.sparsities and self.lambdas:
            raise SettingError.about("sparsities", "and “lambdas” both set the sparsity. Give one.")


@dataclass(frozen=True, kw_only=True)
class _CodeFiles(Settings):
    source: str = setting("SciPy .npz, or a word and its coefficients on each line.", positional=True, is_path=True)
    words: str | None = setting("For .npz: a text file with each row's word on a line.", None, is_path=True)
    contexts: str | None = setting("For codes of occurrences: a file with each row's sentence.", None, is_path=True)
    kb: str = setting("The knowledge base that names the bases.", item="kb")
    name: str = setting("What to call the run.")
    columns: tuple[str, ...] = setting("Only if asked for: what each column holds.", (), advanced=True)
    header: bool | None = setting("Whether a table's first row names its columns.", None, advanced=True)


@dataclass(frozen=True, kw_only=True)
class CodesImportSettings(LabelSettings, _CodeFiles):
    def check(self) -> None:
        super().check()
        if self.words and self.contexts:
            raise SettingError.about("words", "and “contexts” both say what the rows are. Give one.")


@dataclass(frozen=True, kw_only=True)
class _ExampleFiles(Settings):
    source: str = setting(
        "JSON Lines, or a file or folder of Neuronpedia, delphi or SAEDashboard.", positional=True, is_path=True
    )
    model: str = setting("The model whose tokens they are: hf:ORG/MODEL, or its folder.", is_path=True)
    kb: str = setting("The knowledge base that names the bases.", item="kb")
    name: str = setting("What to call the run.")
    layer: str | None = setting("Where the files hold several layers or models: the one to read.", None, advanced=True)
    explanations: str | None = setting(
        "A file or folder of them. Automatic finds those beside the examples.",
        None,
        is_path=True,
        advanced=True,
        automatic=True,
    )
    check_fit: bool = setting("Stop if the tokens are not the model's.", True, advanced=True)


@dataclass(frozen=True, kw_only=True)
class ExamplesImportSettings(LabelSettings, _ExampleFiles):
    pass


@dataclass(frozen=True, kw_only=True)
class NoteSettings(RunSettings):
    base: int = setting("The base's number.", positional=True, low=0)
    star: bool | None = setting("Star it, or take the star away.", None)
    label: str | None = setting(
        "Your own label, kept beside the computed one. Empty clears it.", None, may_be_empty=True
    )
    note: str | None = setting("Anything you want to remember. Empty clears it.", None, may_be_empty=True)
    score: bool = setting("If the label is a rule, give its score, misses and wrong places.", True)


@dataclass(frozen=True, kw_only=True)
class FolderSettings(Writing, RunSettings):
    folder: str = setting("The folder to write into.", positional=True, is_path=True, is_output=True)


@dataclass(frozen=True, kw_only=True)
class ExportSettings(FolderSettings):
    tool: str | None = setting(
        "Write only the labels, as this tool's explanations.", None, choices=("delphi", "neuronpedia")
    )
    layer: str | None = setting(
        "For a tool: its hook point, or MODEL/SOURCE. Automatic is the run's own.", None, advanced=True, automatic=True
    )
    author: str = setting("For neuronpedia: the id of a user of yours.", "sparsekb-tui", advanced=True)

    def check(self) -> None:
        super().check()
        if self.layer and not self.tool:
            raise SettingError.about("layer", "is used only with “tool”.")


@dataclass(frozen=True, kw_only=True)
class ProjectorSettings(FolderSettings):
    space: str = setting("The vectors to plot: the dense ones, or their codes.", "dense", choices=("dense", "sparse"))
    limit: int = setting("How many words, most frequent first.", 10_000, low=1, high=100_000)
