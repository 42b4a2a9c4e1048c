"""Settings for running rules."""

from dataclasses import dataclass

from engine.core.errors import SettingError
from engine.core.settings import setting
from engine.operations.runs.settings import RunSettings


@dataclass(frozen=True, kw_only=True)
class MatchSettings(RunSettings):
    text: str | None = setting("A file with a text on each line, or a table of texts.", None, is_path=True)
    bases: tuple[int, ...] = setting("The bases whose rules to run. Automatic is all.", (), low=0, automatic=True)
    rule: str | None = setting("A rule to run instead. With one base and no text, it is scored.", None)
    column: str | None = setting("Of a table: the heading of the texts, where it is not plain.", None, advanced=True)

    def check(self) -> None:
        super().check()
        if not self.text and len(self.bases) != 1:
            raise SettingError(
                "Nothing to match", "Give a “text” to run rules on, or one of “bases” to score a rule on."
            )
        if self.rule and len(self.bases) > 1:
            raise SettingError.about("rule", "stands in for one base at most.")
