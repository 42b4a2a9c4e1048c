"""The `autoencoders` operation: what SAELens's catalogue lists."""

from collections.abc import Sequence

from engine.coding.autoencoders.catalogue import FOREIGN_LOADERS, PREFIX, Listed, Release, releases
from engine.core.progress import Progress
from engine.core.tables import Column, Table
from engine.operations.runs.settings import AutoencodersSettings
from engine.store.workspace import Workspace

_RELEASES = [
    Column("release", "Release", wraps=True),
    Column("model", "Model"),
    Column("count", "Ids", "int", "How many autoencoders it holds."),
    Column("repository", "repository", hidden=True),
]
_IDS = [Column("id", "Id"), Column("autoencoder", "autoencoder", hidden=True)]


def list_autoencoders(workspace: Workspace, settings: AutoencodersSettings, progress: Progress) -> list[Table]:
    words = " ".join(settings.words).removeprefix(PREFIX).split()
    if words and (release := releases().get(words[0])):
        return [_ids(release, words[1:])]
    rows = [
        {"release": each.name, "model": each.model, "count": len(each.paths), "repository": each.repository}
        for each in releases().values()
        if each.loader not in FOREIGN_LOADERS and _has_all(f"{each.name} {each.model} {each.repository}", words)
    ]
    note = "“autoencoders RELEASE” lists a release's ids." if rows else "No release has all those words."
    return [Table("autoencoders", "Releases that SAELens lists", _RELEASES, rows, [note])]


def _ids(release: Release, words: Sequence[str]) -> Table:
    rows = [{"id": name, "autoencoder": str(Listed(release, name))} for name in release.paths if _has_all(name, words)]
    note = f"Give one to “build” as {PREFIX}{release.name}/ID." if rows else "No id has all those words."
    return Table("autoencoders", f"{release.name}, for {release.model}", _IDS, rows, [note])


def _has_all(text: str, words: Sequence[str]) -> bool:
    return all(word.casefold() in text.casefold() for word in words)
