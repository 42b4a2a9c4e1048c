"""Settings of the questions about what bases do."""

from dataclasses import dataclass

from engine.core.errors import SettingError
from engine.core.settings import Seeded, setting
from engine.operations.runs.settings import RunSettings

VARIANTS = ("plain", "steered", "random")
# Of each variant. The model holds them all in memory at once.
MOST_PIECES = 8_000


@dataclass(frozen=True, kw_only=True)
class SteerSettings(Seeded, RunSettings):
    prompt: str = setting("The text that the model continues.", positional=True)
    bases: tuple[int, ...] = setting("The numbers of the bases to add.", (), low=0)
    concept: str | None = setting("In place of bases: a term of the graph, for which bases are chosen.", None)
    strength: float | None = setting(
        "The activation to add. Automatic keeps the text fluent.", None, low=-1e6, high=1e6, automatic=True
    )
    tokens: int = setting("How many pieces to add to the prompt.", 30, low=1, high=1_000)
    samples: int = setting(
        "How many continuations of each kind the figures rest on.", 8, low=1, high=100, advanced=True
    )
    temperature: float = setting("0 always takes the likeliest piece.", 0.7, low=0, high=10, advanced=True)

    def check(self) -> None:
        super().check()
        if bool(self.bases) == bool(self.concept):
            raise SettingError.about("bases", "or “concept” says what to steer towards. Give one of them.")
        if self.samples * self.tokens > MOST_PIECES:
            raise SettingError.about("samples", f"times “tokens” may be at most {MOST_PIECES:,}.")


@dataclass(frozen=True, kw_only=True)
class AttributeSettings(Seeded, RunSettings):
    prompt: str = setting("The text before the word. For a masked model, a text with [MASK].", positional=True)
    target: str | None = setting("The word to explain. Automatic is the model's own choice.", None, automatic=True)
    top: int = setting("How many firings to list that raise it, and that lower it.", 10, low=1, high=100)
