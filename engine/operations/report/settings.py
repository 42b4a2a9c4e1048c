"""Settings of the report."""

from dataclasses import dataclass

from engine.core.settings import Writing, setting
from engine.operations.evaluate.settings import ComparisonSettings


@dataclass(frozen=True, kw_only=True)
class ReportSettings(Writing, ComparisonSettings):
    file: str = setting("The HTML file to write.", positional=True, is_path=True, is_output=True)
    baselines: bool = setting("Include baselines, spread over splits and stability.", True)
