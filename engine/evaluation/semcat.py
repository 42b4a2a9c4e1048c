"""The interpretability score of Şenel et al. (2018), on their SEMCAT categories."""

import io
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.files.lines import read_lines
from engine.files.source import open_source, zip_members

# A category of n words is sought among a dimension's first 5n.
REACH = 5
MAX_CATEGORIES = 2_000

Categories = dict[str, list[str]]


def _is_category(name: str) -> bool:
    file = PurePosixPath(name.lower())
    return file.suffix == ".txt" and not file.name.startswith((".", "readme", "license", "licence"))


def _category_files(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if _is_category(file.name):
                with file.open("rb") as stream:
                    yield file.relative_to(path).as_posix(), stream
    elif members := zip_members(path):
        for member in filter(_is_category, members):
            with open_source(path, Progress(), member) as source:
                yield member, source.stream
    else:
        with open_source(path, Progress()) as source, tarfile.open(fileobj=source.stream, mode="r|") as archive:
            for entry in archive:
                if entry.isfile() and _is_category(entry.name) and (content := archive.extractfile(entry)):
                    yield entry.name, io.BytesIO(content.read())


def read_categories(path: str) -> Categories:
    """A `.txt` file for each category, with a word on each line."""
    categories: Categories = {}
    with suppress(tarfile.ReadError):
        for name, stream in _category_files(Path(path)):
            categories[name] = [line.strip() for _, line in read_lines(stream) if line.strip()]
            if len(categories) > MAX_CATEGORIES:
                raise InputError("Too many categories", f"{path} has over {MAX_CATEGORIES:,} .txt files.")
        if categories:
            return categories
    advice = "Give SEMCAT's folder, or an archive of it, with a .txt file of words for each category."
    raise InputError("No categories", f"{path} is not a whole set of categories. {advice}")


def interpretability(rankings: Iterable[list[Ints]], members: Bools) -> float:
    """Mean over dimensions of the best percentage of a category found near either end.

    `members` is words × categories, and each dimension gives the words at its ends, outermost first.
    """
    sizes = members.sum(axis=0)
    within_reach = np.arange(REACH * sizes.max())[:, None] < REACH * sizes
    best = [
        max(((members[end[: len(within_reach)]] & within_reach[: len(end)]).sum(axis=0) / sizes).max() for end in ends)
        for ends in rankings
    ]
    return float(100 * np.mean(best))
