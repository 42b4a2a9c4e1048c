"""What to search a run for."""

from dataclasses import dataclass

from engine.core.errors import SettingError
from engine.core.settings import setting
from engine.operations.runs.settings import RunSettings

LONGEST_TEXT, MOST_EXAMPLES = 1_000, 50
EXAMPLE_SEPARATOR = "|"


@dataclass(frozen=True, kw_only=True)
class SearchSettings(RunSettings):
    text: str | None = setting("A word, a base's number, or what a base means.", None, positional=True)
    like: tuple[str, ...] = setting(
        "An example, perhaps with a *marked* word. Give it once for each.", (), separator=EXAMPLE_SEPARATOR
    )
    top: int = setting("How many bases to list.", 20, low=1, high=1_000)

    def check(self) -> None:
        super().check()
        if not (self.text or self.like):
            raise SettingError.about("text", "needs a value, unless “like” gives examples.")
        if len(self.text or "") > LONGEST_TEXT:
            raise SettingError.about("text", f"takes up to {LONGEST_TEXT:,} characters.")
        if len(self.like) > MOST_EXAMPLES:
            raise SettingError.about("like", f"takes up to {MOST_EXAMPLES} examples.")
