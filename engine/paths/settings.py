"""Settings for spreading activation. The defaults are the paper's."""

from dataclasses import dataclass

from engine.core.settings import InLanguage, Seeded, setting

MAX_GROUP_SIZE = 100


@dataclass(frozen=True, kw_only=True)
class SpreadSettings(InLanguage):
    activation: float = setting("What each of the two words starts with.", 0.1, low=0, high=1000, advanced=True)
    decay: float = setting("The share of its activation that a node passes on.", 0.01, low=0, high=1, advanced=True)
    threshold: float = setting("The activation that a node needs to fire.", 0.00001, low=0, advanced=True)
    firings: int = setting("How many times a node may fire.", 1, low=1, high=100, advanced=True)
    # Two distances of up to this many rounds must add up within a byte.
    rounds: int = setting("Give up after this many rounds.", 20, low=1, high=100, advanced=True)
    languages: tuple[str, ...] = setting("Pass only through these languages, such as en,fr.", (), advanced=True)
    relations: tuple[str, ...] = setting("Follow only these relations, such as IsA,PartOf.", (), advanced=True)


@dataclass(frozen=True, kw_only=True)
class SamplingSettings(SpreadSettings, Seeded):
    """All that decides the coherence of a run's bases."""

    group_size: int = setting("How many top words, and how many inactive ones.", 10, low=2, high=MAX_GROUP_SIZE)
