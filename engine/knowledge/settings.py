"""Settings for reading a graph."""

from dataclasses import dataclass

from engine.core.errors import SettingError
from engine.core.settings import Settings, setting
from engine.knowledge.headings import roles_named


@dataclass(frozen=True, kw_only=True)
class GraphSettings(Settings):
    languages: tuple[str, ...] = setting("Keep only edges within these languages, such as en,fr.", ())
    columns: tuple[str, ...] = setting("Only if asked for: such as start,relation,end,weight,skip.", ())
    relation: str | None = setting("The relation of edges that name none. Else RelatedTo.", None)
    lexicon: bool = setting("Each row is a word followed by its neighbours.", False)
    header: bool | None = setting("Whether a table's first row names its columns.", None, advanced=True)
    merge_senses: bool = setting("Read WordNet names such as dog.n.01 as the bare word.", False, advanced=True)
    language: str = setting("The language of bare words in a table of edges.", "en", advanced=True)

    def check(self) -> None:
        super().check()
        if self.columns and self.lexicon:
            raise SettingError("Bad setting", "Give “columns” or “lexicon”, not both.")
        if self.columns:
            roles_named(self.columns)
