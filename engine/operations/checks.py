"""Mistakes that can be known before any work starts."""

import os
from pathlib import Path

from engine.coding.autoencoders import catalogue
from engine.core.errors import NotFoundError
from engine.core.settings import Option, Settings
from engine.files.official_downloads import DOWNLOADS
from engine.files.output import check_folder
from engine.models.tap import HUB_PREFIX
from engine.operations.knowledge.settings import STARTER

_ADDRESSES = HUB_PREFIX, catalogue.PREFIX


def can_be_read(settings: Settings, option: Option, path: str) -> bool:
    """Whether a file is there, or the path is of a kind that only its reader can judge."""
    if os.path.exists(path) or path.lower() in (*DOWNLOADS, STARTER) or path.startswith(_ADDRESSES):  # noqa: PTH110
        return True
    from engine.files.source import archive_holding, zip_members

    is_member = option.name == "words" and path in zip_members(getattr(settings, "source", ""))
    return is_member or archive_holding(Path(path)) is not None


def check_paths(settings: Settings) -> None:
    """Every file to read must be there, and every folder to write in must take a file."""
    for option in (option for option in settings.options() if option.hints.is_path):
        value = getattr(settings, option.name)
        for path in value if option.is_list else [value] if value else []:
            if option.hints.is_output:
                check_folder(Path(path))
            # These are read first, by readers that have better advice.
            elif option.name in ("source", "model", "autoencoder") or "://" in path:
                continue
            elif not can_be_read(settings, option, path):
                raise NotFoundError("No such file", f"There is no file at {path}. Check “{option.flag}”.")
