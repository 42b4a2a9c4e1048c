"""How bases are labelled."""

from dataclasses import dataclass

from engine.core.errors import SettingError
from engine.core.settings import InLanguage, Seeded, setting

# Each is a function of the type `engine.labels.label.Labeller`.
LABELLERS = {
    "ranked": "engine.labels.ranked_labeller:label_bases",
    "nppmi": "engine.labels.nppmi_labeller:label_bases",
}

PAPER = {"labeller": "nppmi", "vocabulary": 50_000, "concept_size": 40, "support": 40}
ALL_LANGUAGES = "all"


@dataclass(frozen=True, kw_only=True)
class LabelSettings(Seeded, InLanguage):
    labeller: str = setting("ranked weighs each base's top words; nppmi is the paper's.", "ranked", choices=LABELLERS)
    label_language: str | None = setting(
        "The labels' language. Automatic is the words' own, if the graph can.", None, advanced=True, automatic=True
    )
    languages: tuple[str, ...] = setting(
        "For multilingual vectors: those to keep, as fr,it, or all.", (), advanced=True
    )
    vocabulary: int = setting("How many of the best-connected words to label with.", 50_000, low=2, advanced=True)
    concept_size: int | None = setting(
        "A concept needs more words than this. Automatic suits the labeller.",
        None,
        low=0,
        advanced=True,
        automatic=True,
    )
    support: int | None = setting(
        "For nppmi: fewest words shared with a concept. Scales with the data.", None, low=1, advanced=True
    )

    def check(self) -> None:
        super().check()
        if "," in self.language or self.language.lower() == ALL_LANGUAGES:
            raise SettingError.about("language", f"takes one code. Give {self.language} as “languages”.")

    @property
    def is_papers(self) -> bool:
        """Whether labels are made and worded as in Balogh et al."""
        return self.labeller == "nppmi"
