"""Settings for labelling a run again."""

from dataclasses import dataclass

from engine.core.settings import setting
from engine.labels.settings import LABELLERS
from engine.operations.runs.settings import PROMOTES, RunSettings


@dataclass(frozen=True, kw_only=True)
class RelabelSettings(RunSettings):
    """What is left out stays as it is."""

    kb: str | None = setting("Another knowledge base to label with.", None, item="kb")
    language: str | None = setting("ConceptNet's code for the language of the words.", None)
    label_language: str | None = setting("The language to label in, through translation edges.", None)
    labeller: str | None = setting(
        "ranked weighs each base's top words; nppmi is the paper's.", None, choices=LABELLERS
    )
    languages: tuple[str, ...] = setting(
        "For multilingual vectors: those to keep, as fr,it, or all.", (), advanced=True
    )
    vocabulary: int | None = setting("How many of the best-connected words to label with.", None, low=2, advanced=True)
    concept_size: int | None = setting("A concept needs more words than this.", None, low=0, advanced=True)
    support: int | None = setting(
        "For nppmi: the fewest words a base shares with its concept.", None, low=1, advanced=True
    )
    promotes: bool | None = setting(PROMOTES, None, advanced=True)
    automatic: bool = setting("Let the thresholds that are left empty follow the data again.", False, advanced=True)
