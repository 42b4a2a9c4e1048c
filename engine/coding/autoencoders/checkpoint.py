"""From what a user calls an autoencoder to a coder."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from engine.coding.autoencoders import catalogue
from engine.coding.autoencoders.assembly import assemble
from engine.coding.autoencoders.autoencoder import Autoencoder
from engine.coding.autoencoders.files import CONFIG, GEMMA_WEIGHTS, hub_place, locate
from engine.coding.autoencoders.formats import Description, describe
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.files.tensor_files import read_tensors
from engine.models.tap import HUB_PREFIX

Check = Callable[[Description], object]


@dataclass(frozen=True)
class Checkpoint:
    coder: Autoencoder
    description: Description
    weights_file: Path
    notes: list[str] = field(default_factory=list)


def load_checkpoint(source: str, progress: Progress, check: Check = lambda _: None) -> Checkpoint:
    """`check` sees the description before any weights are fetched, unless only their own file holds it."""
    if not (listed := _listed(source)):
        return _load_plain(source, progress, check)
    from engine.coding.autoencoders.published import Published  # The hub's client is slow to load.

    published = Published(listed, progress)
    check(description := published.describe())
    coder, notes = published.load()
    return Checkpoint(coder, description, published.weights_file, notes)


def _listed(source: str) -> catalogue.Listed | None:
    if source.startswith(catalogue.PREFIX):
        return catalogue.named(source)
    return catalogue.on_hub(*hub_place(source)) if source.startswith(HUB_PREFIX) and catalogue.has_catalogue() else None


def _load_plain(source: str, progress: Progress, check: Check) -> Checkpoint:
    files, description = locate(source, progress), None
    if files.config or files.is_gemma_scope:
        check(description := describe(files, files.config))
    weights = files.fetch_weights()
    progress.stage("Reading the autoencoder")
    saved = read_tensors(weights)
    if not description:
        if not saved.config and weights.suffix != Path(GEMMA_WEIGHTS).suffix:
            message = f"There is no {CONFIG} beside {weights.name}, and weights alone do not say how to encode."
            advice = f"Put it there, give a published one as {catalogue.PREFIX}RELEASE/ID, or use “dictionary” for"
            raise InputError("No configuration", f"{message} {advice} the decoder alone.")
        check(description := describe(files, saved.config))
    return Checkpoint(assemble(saved.tensors, description), description, weights)
