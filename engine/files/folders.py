"""A folder of files that together are one input."""

import re
from pathlib import Path

from engine.core.errors import InputError

_CLUTTER = re.compile(r"(^|/)(\.|~\$|__MACOSX/|(readme|licen[cs]e)[^/]*$)", re.IGNORECASE)


def files_within(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    """Those with one of the endings, packed or not, at any depth and in natural order: 2 comes before 10."""
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    wanted = [name for name in names if not _CLUTTER.search(name) and ending(name) in endings]
    if not wanted:
        listed = ", ".join(filter(None, endings))
        raise InputError("Nothing to read", f"{folder} holds no file that ends in any of {listed}.")
    return [folder / name for name in sorted(wanted, key=_natural)]


def ending(name: str) -> str:
    """Such as `.csv`, also for `Reviews.CSV.gz`."""
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", name.lower())).suffix


def _natural(name: str) -> tuple[list[str | int], str]:
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", name.lower()))], name
