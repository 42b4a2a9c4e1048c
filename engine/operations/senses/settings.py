"""Settings for word-sense disambiguation."""

from dataclasses import dataclass

from engine.core.settings import Seeded, Writing, setting
from engine.operations.runs.settings import RunSettings


@dataclass(frozen=True, kw_only=True)
class SensesSettings(Seeded, Writing, RunSettings):
    train: str = setting("Tagged text to learn from, such as semcor.data.xml.", is_path=True)
    test: str = setting("Tagged text to score. The keys lie beside each XML file.", is_path=True)
    wordnet: str = setting("WordNet 3.0's dict folder, with index.sense.", is_path=True)
    predictions: str | None = setting(
        "Write the default method's answers to this key file.", None, is_path=True, is_output=True
    )
