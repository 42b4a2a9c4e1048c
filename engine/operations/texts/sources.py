"""Whether an extracted vector set rests on the text and model that some settings name today."""

from dataclasses import replace
from pathlib import Path

from engine.core.errors import ConflictError
from engine.core.progress import Progress
from engine.files.checksums import current_sha256
from engine.files.source import archive_holding
from engine.models.extra import load_model
from engine.models.tap import HUB_PREFIX, Tap
from engine.operations.texts.settings import ExtractSettings
from engine.store.items import VectorItem


def text_sha256(path: Path) -> str | None:
    """Of the file, or of the zip that holds it. None if it is not there."""
    path = archive_holding(path) or path
    return current_sha256(path) if path.is_file() else None


def is_extracted(vectors: VectorItem, settings: ExtractSettings) -> bool:
    """Whether these settings would give this set again. Raises if only their text or model differs."""
    if vectors.operation != "vectors extract":
        return False
    stored = ExtractSettings.from_values(vectors.settings)
    if replace(stored, name=settings.name, text=settings.text, model=settings.model) != settings:
        return False
    check_sources(vectors, settings)
    return True


def check_sources(vectors: VectorItem, settings: ExtractSettings) -> None:
    """Contents decide. Only a text or model that is not on this machine goes by its name."""
    if not _has_text(vectors, settings):
        cause = f"another text than the one that {settings.text} now holds"
    elif not _has_model(vectors, settings):
        cause = f"other weights, or another configuration or tokenizer, than {settings.model} now has"
    else:
        return
    advice = "Put the earlier files back, choose another name, or delete it first."
    raise ConflictError("Made from other files", f"“{vectors.name}” was extracted with {cause}. {advice}")


def _has_text(vectors: VectorItem, settings: ExtractSettings) -> bool:
    stored, path = Path(vectors.settings["text"]), settings.text_path()
    if not (checksum := text_sha256(path)):
        return stored == Path(settings.text)
    # One zip may hold several texts.
    return checksum == vectors.facts.sha256 and (path.is_file() or path.name == stored.name)


def _has_model(vectors: VectorItem, settings: ExtractSettings) -> bool:
    # Every plan loads this file, and few need the hub's client or SciPy.
    from engine.models.model_files import model_here
    from engine.operations.vectors.remade_rows import matching_variant

    assert vectors.facts.tap
    tap = Tap.from_record(vectors.facts.tap)
    if not (files := model_here(settings.tap().model)):
        return bool(settings.model == vectors.settings["model"])
    if files.name == tap.model and files.name.startswith(HUB_PREFIX):  # The same commit.
        return True
    if vectors.facts.model_sha256:
        return files.sha256 == vectors.facts.model_sha256
    return matching_variant(vectors, load_model(replace(tap, model=files.name), Progress())) is not None
