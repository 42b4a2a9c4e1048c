"""Settings for making vectors from text."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from engine.core.errors import SettingError
from engine.core.settings import Seeded, setting
from engine.models.tap import Tap

STARTER_TEXT = "starter"
STARTER_PATH = Path(__file__).parents[2] / "vectors" / "starter" / "sentences.txt.xz"

_COLUMN = "Of a table: the heading of the texts, where it is not plain."
_LAYOUT = "Read the file as plain text, by lines or by paragraphs."
LAYOUTS, UNITS = ("lines", "paragraphs"), ("word", "piece", "sentence")


@dataclass(frozen=True, kw_only=True)
class ExtractSettings(Seeded):
    text: str = setting(f"A text, a table or a folder of them, or “{STARTER_TEXT}”.", positional=True, is_path=True)
    model: str = setting("hf:ORG/MODEL, a model's folder, or an alias such as gpt2-small.", is_path=True)
    name: str = setting("What to call the vectors.")
    column: str | None = setting(_COLUMN, None)
    layers: str | None = setting("One, or several to average, such as 9-12. 0 is the embeddings.", None)
    unit: str = setting("What each row stands for.", "word", choices=UNITS)
    per_word: int = setting("The most rows kept of any one word. 0 keeps all.", 200, low=0)
    limit: int | None = setting("Read only this many texts from the top.", None, low=1)
    layout: str | None = setting(_LAYOUT, None, choices=LAYOUTS, advanced=True)
    each: bool = setting("Keep the layers apart, as NAME-layer0 and so on.", False, advanced=True)
    sample: bool = setting("If the rows take over 2 GB, keep only a sample of them.", False, advanced=True)
    hook: str | None = setting("In place of layers: a module's name, or a hook point.", None, advanced=True)
    window: int | None = setting(
        "The most pieces read at once. Automatic is up to 512.", None, low=1, advanced=True, automatic=True
    )
    start_token: bool = setting("Give a model like GPT-2 a start token before each line.", True, advanced=True)
    exact: bool = setting("Run the model in float32 throughout, on any hardware.", False, advanced=True)

    def check(self) -> None:
        super().check()
        if self.tap().layers and self.hook:
            raise SettingError.about("layers", "and “hook” both say where rows come from. Give one.")
        if self.sample and (self.each or self.per_word):
            raise SettingError.about("sample", "needs “per-word” 0, and cannot go with “each”.")
        if self.each and not self.layers:
            raise SettingError.about("each", "needs “layers”, such as 0,4,8,12.")

    def tap(self) -> Tap:
        return Tap.of(self.model, self.layers, hook=self.hook, window=self.window, start_token=self.start_token)

    def text_path(self) -> Path:
        return STARTER_PATH if self.text == STARTER_TEXT and not Path(self.text).is_file() else Path(self.text)

    def for_each_set(self) -> list[Self]:
        """The settings that would make each of its vector sets alone."""
        if not self.each:
            return [self]
        return [replace(self, name=f"{self.name}-layer{n}", layers=str(n), each=False) for n in self.tap().layers]


@dataclass(frozen=True, kw_only=True)
class TrainSettings(Seeded):
    corpus: str = setting("A text, a table or a folder of them.", positional=True, is_path=True)
    name: str = setting("What to call the vectors.")
    column: str | None = setting(_COLUMN, None)
    size: tuple[int, ...] = setting("Dimensions. 50,100 makes both NAME-50 and NAME-100.", (300,), low=1, high=4096)
    model: str = setting("Skip-gram suits small texts; CBOW is faster.", "skip-gram", choices=("skip-gram", "cbow"))
    window: int = setting("Words on each side that count as context.", 5, low=1, high=1000)
    epochs: int = setting("Passes over the text.", 5, low=1, high=10_000)
    min_count: int = setting("Leave out words that occur fewer times than this.", 5, low=1)
    layout: str | None = setting(_LAYOUT, None, choices=LAYOUTS, advanced=True)
    negative: int = setting("Noise words drawn for each true one.", 5, low=1, high=1000, advanced=True)
    keep_case: bool = setting("Tell “Apple” from “apple”.", False, advanced=True)
    pretokenised: bool = setting("Split at white space only, keeping punctuation.", False, advanced=True)
    parallel: bool = setting("Use every core; the seed then no longer fixes the result.", False, advanced=True)

    def check(self) -> None:
        super().check()
        if not self.size or len(set(self.size)) < len(self.size):
            raise SettingError.about("size", "takes one number, or several different ones.")
