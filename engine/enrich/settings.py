"""How vectors are enriched."""

from dataclasses import dataclass
from typing import Any

from engine.core.settings import Seeded, setting


def _strength(meaning: str) -> Any:
    return setting(f"Relations: {meaning}. Default: tuned.", None, low=0, high=1, advanced=True)


@dataclass(frozen=True, kw_only=True)
class MethodSettings(Seeded):
    method: str = setting(
        "Follow what each relation says, or the steps of Nugaliyadde et al.",
        "relations",
        choices=("relations", "published"),
    )
    similarity: float = setting("For relations: 0 favours related words, 1 similar ones.", 0.5, low=0, high=1)
    combine: str = setting("For published: how a word meets its related words.", "product", choices=("product", "sum"))
    size: int | None = setting("Dimensions to keep, by PCA. All, if left out.", None, low=1)
    whitening: float | None = _strength("how far to even out the variance")
    pull: float | None = _strength("how far words follow their edges")
    carry: float | None = _strength("how far unlinked words follow the others")
