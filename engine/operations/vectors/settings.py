"""Settings for importing and exporting vectors."""

from dataclasses import dataclass

from engine.core.errors import SettingError
from engine.core.settings import Settings, Writing, setting
from engine.models.tap import parse_layers


@dataclass(frozen=True, kw_only=True)
class VectorImportSettings(Settings):
    source: str = setting("A file, a model's folder, a known download or hf:ORG/MODEL.", positional=True, is_path=True)
    name: str = setting("What to call the vectors.")
    member: str | None = setting("The file or tensor to read, where there are several.", None)
    words: str | None = setting(
        "For a matrix without words: a file with each row's word on a line.", None, is_path=True
    )
    contexts: str | None = setting("For activations: a file with each row's sentence.", None, is_path=True)
    limit: int | None = setting("Read only this many words from the top.", None, low=1)
    columns: tuple[str, ...] = setting("Only if asked for: what each column holds, such as skip,word,vector.", ())
    header: bool | None = setting("Whether a table's first row names its columns.", None, advanced=True)
    allow_pickle: bool = setting("Load gensim's own files, which can run any code.", False, advanced=True)
    model: str | None = setting("With contexts: the model they came from, for “read”.", None, advanced=True)
    layers: str | None = setting("With a model: the layers they came from, such as 9-12.", None, advanced=True)

    def check(self) -> None:
        super().check()
        if self.contexts and (self.words or self.limit):
            raise SettingError.about("contexts", "names every row, so leave “words” and “limit” empty.")
        if (self.model or self.layers) and not (self.model and self.layers and self.contexts):
            raise SettingError.about("model", "and “layers” go together, and only with “contexts”.")
        if self.layers:
            parse_layers(self.layers)


@dataclass(frozen=True, kw_only=True)
class VectorExportSettings(Writing):
    vectors: str = setting("The vectors to export.", positional=True, item="vectors")
    file: str = setting(
        "The ending sets the format: .txt .bin .csv .tsv .npy .parquet",
        positional=True,
        is_path=True,
        is_output=True,
    )
