"""Settings for importing a knowledge base."""

from dataclasses import dataclass

from engine.core.settings import Settings, setting
from engine.knowledge.settings import GraphSettings

# The source that stands for the knowledge base inside the package.
STARTER = "starter"


@dataclass(frozen=True, kw_only=True)
class _Sources(Settings):
    source: str = setting("A file of edges, a known download or “starter”.", positional=True, is_path=True)
    name: str = setting("What to call the knowledge base.")
    join: tuple[str, ...] = setting("More sources, to join with the first.", (), positional=True, is_path=True)


@dataclass(frozen=True, kw_only=True)
class KnowledgeImportSettings(GraphSettings, _Sources):
    member: str | None = setting("The file to read from a zip archive.", None, advanced=True)
