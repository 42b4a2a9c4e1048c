"""The releases that SAELens lists. They are read from its package, since importing it takes seconds."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from engine.core.errors import NotFoundError, UserError
from engine.core.text import SUGGESTIONS, did_you_mean

PREFIX = "saelens:"
INSTALL = "Install it with: pip install 'sparsekb-tui[saelens]'. In a checkout, use '.[saelens]'."
# Loaders whose encoders are no linear map followed by a cut, and why.
FOREIGN_LOADERS = {
    "temporal": "a temporal autoencoder, whose codes depend on the earlier pieces",
    "befond": "BeFOND, which finds its codes in many steps",
}


@dataclass(frozen=True)
class Release:
    name: str
    repository: str
    model: str
    # Its name in SAELens's table of loaders.
    loader: str
    # Each autoencoder's id, and its folder or file in the repository.
    paths: dict[str, str]


@dataclass(frozen=True)
class Listed:
    release: Release
    id: str
    revision: str = ""

    def __str__(self) -> str:
        return f"{PREFIX}{self.release.name}/{self.id}"


def has_catalogue() -> bool:
    return find_spec("sae_lens") is not None


def releases() -> dict[str, Release]:
    if not ((library := find_spec("sae_lens")) and library.origin):
        raise UserError("This needs the extra “saelens”", f"SAELens lists and reads the published releases. {INSTALL}")
    return _read(Path(library.origin).with_name("pretrained_saes.yaml"))


@cache
def _read(path: Path) -> dict[str, Release]:
    import yaml

    listing = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return {
        name: Release(
            name,
            about["repo_id"],
            about["model"],
            about.get("conversion_func") or "sae_lens",
            {str(each["id"]): str(each["path"]) for each in about["saes"]},
        )
        for name, about in listing.items()
    }


def named(source: str) -> Listed:
    """From saelens:RELEASE/ID. The id may be left out if there is only one."""
    name, _, wanted = source.removeprefix(PREFIX).strip("/").partition("/")
    if not (release := releases().get(name)):
        message = f"SAELens lists no release “{name}”.{_guesses(name, list(releases()))}"
        raise NotFoundError("No such release", f"{message} “autoencoders” lists them.", blames="autoencoder")
    if not wanted and len(release.paths) == 1:
        return Listed(release, next(iter(release.paths)))
    if wanted not in release.paths:
        cause = f"has no “{wanted}”" if wanted else f"holds {len(release.paths):,} autoencoders, so add /ID"
        message = f"{name} {cause}.{_guesses(wanted, list(release.paths))} “autoencoders {name}” lists them."
        raise NotFoundError("No such autoencoder", message, blames="autoencoder")
    return Listed(release, wanted)


def on_hub(repository: str, place: str) -> Listed | None:
    """What the catalogue has at a place in ORG/REPO[@REVISION]: a folder, a file in it, or an id."""
    repository, _, revision = repository.partition("@")
    own = [each for each in releases().values() if each.repository.casefold() == repository.casefold()]
    entries = [(Listed(each, name, revision), path) for each in own for name, path in each.paths.items()]
    found = [(listed, path) for listed, path in entries if f"{place}/".startswith(f"{path}/")]
    found = found or [(listed, path) for listed, path in entries if listed.id == place]
    if len({path for _, path in found}) > 1:
        choices = ", ".join(str(listed) for listed, _ in found[:SUGGESTIONS])
        raise NotFoundError("Which autoencoder?", f"Several in {repository} have that id, such as {choices}.")
    return found[0][0] if found else None


def _guesses(typed: str, known: list[str]) -> str:
    starting = [each for each in known if each.startswith(typed)]
    return did_you_mean(starting or get_close_matches(typed[:200], known, SUGGESTIONS))
