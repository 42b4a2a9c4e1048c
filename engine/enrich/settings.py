"""How vectors are enriched."""

from dataclasses import dataclass

from engine.core.settings import InLanguage, Seeded, setting

METHODS = {
    "relations": "engine.enrich.pull_push:follow_relations",
    "published": "engine.enrich.published:follow_paper",
}


@dataclass(frozen=True, kw_only=True)
class EnrichSettings(InLanguage, Seeded):
    vectors: str = setting("The vectors to enrich.", item="vectors")
    kb: str = setting("The knowledge base whose edges move them.", item="kb")
    name: str = setting("A name for the new vectors.")
    method: str = setting("Follow what each relation says, or the paper's steps.", "relations", choices=METHODS)
    similarity: float = setting("For relations: 0 favours related words, 1 similar ones.", 0.5, low=0, high=1)
    combine: str = setting("For published: how a word meets its related words.", "product", choices=("product", "sum"))
    size: int | None = setting("Dimensions to keep, by PCA. All, if left out.", None, low=1)
    pairs: tuple[str, ...] = setting("Word-pair files, or simlex-999, to score each step on.", (), is_path=True)
