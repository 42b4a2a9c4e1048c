"""Settings for importing, exporting and training vectors."""

from dataclasses import dataclass

from engine.core.errors import SettingError
from engine.core.settings import Seeded, Settings, Writing, setting
from engine.models.tap import parse_layers


@dataclass(frozen=True, kw_only=True)
class VectorImportSettings(Settings):
    source: str = setting("A file, a model's folder, a known download or hf:ORG/MODEL.", positional=True, is_path=True)
    name: str = setting("What to call the vectors.")
    member: str | None = setting("The file to read, where a zip holds several.", None)
    words: str | None = setting("For .npy: a text file with each row's word on a line.", None, is_path=True)
    contexts: str | None = setting("For .npy activations: a file with each row's sentence.", None, is_path=True)
    limit: int | None = setting("Read only this many words from the top.", None, low=1)
    allow_pickle: bool = setting("Load gensim's own files, which can run any code.", False, advanced=True)
    model: str | None = setting("With contexts: the model they came from, for “read”.", None, advanced=True)
    layers: str | None = setting("With a model: the layers they came from, such as 9-12.", None, advanced=True)

    def check(self) -> None:
        super().check()
        if self.contexts and (self.words or self.limit):
            raise SettingError("Bad setting", "“contexts” names every row, so leave “words” and “limit” empty.")
        if (self.model or self.layers) and not (self.model and self.layers and self.contexts):
            raise SettingError("Bad setting", "“model” and “layers” go together, and only with “contexts”.")
        if self.layers:
            parse_layers(self.layers)


@dataclass(frozen=True, kw_only=True)
class VectorExportSettings(Writing):
    vectors: str = setting("The vectors to export.", positional=True, item="vectors")
    file: str = setting(
        "Where to write word2vec text; .gz compresses it.", positional=True, is_path=True, is_output=True
    )


@dataclass(frozen=True, kw_only=True)
class TrainSettings(Seeded):
    corpus: str = setting("UTF-8 text, a sentence or paragraph on each line.", positional=True, is_path=True)
    name: str = setting("What to call the vectors.")
    size: tuple[int, ...] = setting("Dimensions. 50,100 makes both NAME-50 and NAME-100.", (300,), low=1, high=4096)
    model: str = setting("Skip-gram suits small texts; CBOW is faster.", "skip-gram", choices=("skip-gram", "cbow"))
    window: int = setting("Words on each side that count as context.", 5, low=1, high=1000)
    epochs: int = setting("Passes over the text.", 5, low=1, high=10_000)
    min_count: int = setting("Leave out words that occur fewer times than this.", 5, low=1)
    negative: int = setting("Noise words drawn for each true one.", 5, low=1, high=1000, advanced=True)
    keep_case: bool = setting("Tell “Apple” from “apple”.", False, advanced=True)
    pretokenised: bool = setting("Split at white space only, keeping punctuation.", False, advanced=True)
    parallel: bool = setting("Use every core; the seed then no longer fixes the result.", False, advanced=True)

    def check(self) -> None:
        super().check()
        if not self.size or len(set(self.size)) < len(self.size):
            raise SettingError("Bad setting", "“size” takes one number, or several different ones.")
