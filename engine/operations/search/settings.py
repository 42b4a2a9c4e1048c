"""What to search a run for."""

from dataclasses import dataclass

from engine.core.settings import setting
from engine.operations.runs.settings import RunSettings


@dataclass(frozen=True, kw_only=True)
class SearchSettings(RunSettings):
    text: str = setting("Part of a word, concept, label or note, or a base's number.", positional=True)
