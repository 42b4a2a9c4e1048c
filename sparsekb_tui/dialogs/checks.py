"""Mistakes that a form can catch before any work starts, while they can still be corrected."""

from pathlib import Path

from engine.core.errors import ConflictError, NotFoundError
from engine.core.settings import Option, Settings
from engine.core.text import did_you_mean
from engine.operations.checks import can_be_read
from engine.store.items import ITEM_TYPES, Item, KnowledgeItem, RunItem, VectorItem, check_name
from sparsekb_tui.session import Session

# What a command makes, by its first word.
_MADE: dict[str, type[Item]] = {
    "kb": KnowledgeItem,
    **dict.fromkeys(("vectors", "enrich", "edit"), VectorItem),
    **dict.fromkeys(("build", "codes"), RunItem),
}


def check_option(session: Session, settings: Settings, option: Option) -> None:
    value, hints = getattr(settings, option.name), option.hints
    for one in value if option.is_list else [value] if value else []:
        if hints.item and not session.named(item_type := ITEM_TYPES[hints.item], one):
            known = did_you_mean([item.name for item in reversed(session.of_kind(item_type))])
            raise NotFoundError(f"No such {item_type.noun}", f"Nothing is called “{one}”.{known}", blames=option.flag)
        if hints.is_output and Path(one).is_file() and not getattr(settings, "overwrite", True):
            message = f"{one} is already there. Choose another name, or set “overwrite”."
            raise ConflictError("File exists", message, blames=option.flag)
        if hints.is_path and not hints.is_output and not can_be_read(settings, option, one):
            raise NotFoundError("No such file", f"{one} does not exist. Ctrl+O browses.", blames=option.flag)


def first_step(session: Session, settings: type[Settings]) -> str:
    """What the user must do before a form can be filled in, if anything."""
    for option in settings.options():
        if option.is_required and (kind := option.hints.item) and not session.of_kind(ITEM_TYPES[kind]):
            can_build = kind == "run" and session.of_kind(VectorItem)
            step = "Press 2, then n, to build one." if can_build else "Press 1 to get some data first."
            return f"This needs a {ITEM_TYPES[kind].noun}. {step}"
    return ""


def check_new_name(session: Session, command: str, settings: Settings) -> None:
    if (made := _MADE.get(command.split()[0])) and (name := getattr(settings, "name", None)):
        check_name(name)
        if session.named(made, name):
            message = f"There is already a {made.noun} called “{name}”. Choose another name."
            raise ConflictError("Name taken", message, blames="name")
