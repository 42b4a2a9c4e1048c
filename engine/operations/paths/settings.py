"""Settings for paths and coherence."""

from dataclasses import dataclass

from engine.core.errors import SettingError
from engine.core.settings import Seeded, setting
from engine.paths.settings import MAX_GROUP_SIZE, SamplingSettings, SpreadSettings


@dataclass(frozen=True, kw_only=True)
class PathSettings(SpreadSettings):
    first: str = setting("A word, a phrase or a URI such as /c/fr/chien.", positional=True)
    second: str = setting("The word to reach.", positional=True)
    kb: str = setting("The knowledge base to search.", item="kb")
    alternatives: int = setting("How many next-best paths to list.", 5, low=0, high=100, advanced=True)


@dataclass(frozen=True, kw_only=True)
class GroupSettings(SpreadSettings, Seeded):
    words: tuple[str, ...] = setting("Two or more words, phrases or URIs.", positional=True)
    kb: str = setting("The knowledge base to search.", item="kb")

    def check(self) -> None:
        super().check()
        if not 2 <= len(self.words) <= MAX_GROUP_SIZE:
            raise SettingError("Bad setting", f"A group has 2 to {MAX_GROUP_SIZE} words, not {len(self.words):,}.")


@dataclass(frozen=True, kw_only=True)
class CoherenceSettings(SamplingSettings):
    run: str | None = setting("The run whose bases to check.", None, positional=True, item="run")
    groups: str | None = setting("Instead of a run: JSON lines with base, top and bottom.", None, is_path=True)
    kb: str | None = setting("The knowledge base for the file of groups.", None, item="kb")
    keep: bool = setting("Keep the run's finished result, even if it has other settings.", False, advanced=True)

    def check(self) -> None:
        super().check()
        if bool(self.run) == bool(self.groups):
            raise SettingError("Bad setting", "Give either a run, or “groups” and “kb”.")
        if self.groups and not self.kb:
            raise SettingError.about("groups", "needs “kb”, the knowledge base to search.")
