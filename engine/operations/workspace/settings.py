"""Settings for looking after a workspace."""

from dataclasses import dataclass

from engine.core.settings import Settings, setting
from engine.store.items import ITEM_TYPES


@dataclass(frozen=True, kw_only=True)
class ItemSettings(Settings):
    kind: str = setting("Which kind of item.", positional=True, choices=tuple(ITEM_TYPES))
    name: str = setting("The item's name.", positional=True)


@dataclass(frozen=True, kw_only=True)
class RenameSettings(ItemSettings):
    new_name: str = setting("What to call it.", positional=True)


@dataclass(frozen=True, kw_only=True)
class DeleteSettings(ItemSettings):
    cascade: bool = setting("Also delete everything that was made from it.", False)


@dataclass(frozen=True, kw_only=True)
class JobSettings(Settings):
    job: int = setting("The job's number.", positional=True)
