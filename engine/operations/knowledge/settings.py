"""Settings for importing a knowledge base."""

from dataclasses import dataclass

from engine.core.settings import Settings, setting

# The source that stands for the knowledge base inside the package.
STARTER = "starter"


@dataclass(frozen=True, kw_only=True)
class KnowledgeImportSettings(Settings):
    source: str = setting(
        "A ConceptNet dump, a table of edges, a known download or “starter”.", positional=True, is_path=True
    )
    name: str = setting("What to call the knowledge base.")
    languages: tuple[str, ...] = setting("Keep only edges within these languages, such as en,fr.", ())
    language: str = setting("The language of bare words in a table of edges.", "en", advanced=True)
    member: str | None = setting("The file to read from a zip archive.", None, advanced=True)
