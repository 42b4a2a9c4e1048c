"""A folder of files that together are one input."""

import re
from pathlib import Path

from engine.core.errors import InputError
from engine.core.text import listed

# The last three are what the datasets library saves beside its Arrow files.
_CLUTTER = re.compile(
    r"(^|/)(\.|~\$|__MACOSX/|((readme|licen[cs]e)(\.\w+)?|(dataset_info|dataset_dict|state)\.json)$)", re.IGNORECASE
)


def files_within(folder: Path, endings: tuple[str, ...]) -> tuple[list[Path], list[str]]:
    """The files with one of the endings, at any depth and with 2 before 10, and the names of the others."""
    found = (path for path in folder.rglob("*") if path.is_file())
    names = sorted((path.relative_to(folder).as_posix() for path in found), key=_natural)
    names = [name for name in names if not _CLUTTER.search(name)]
    if not (wanted := [folder / name for name in names if ending(name) in endings]):
        holds = f"{folder} holds {listed(names, 3) or 'no files'}"
        raise InputError("Nothing to read", f"{holds}, and only these are read: {' '.join(endings).strip()}")
    return wanted, [name for name in names if ending(name) not in endings]


def ending(name: str) -> str:
    """Such as `.csv`, also for `Reviews.CSV.gz`."""
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", name.lower())).suffix


def _natural(name: str) -> tuple[list[str | int], str]:
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", name.lower()))], name
