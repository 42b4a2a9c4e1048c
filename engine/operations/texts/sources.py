"""Whether an extracted vector set rests on the text and model that some settings name today."""

from dataclasses import replace
from pathlib import Path

from engine.core.errors import ConflictError
from engine.core.progress import Progress
from engine.files.source import archive_holding
from engine.models.extra import load_model
from engine.models.hardware import chosen_precision, has_chosen_precision
from engine.models.tap import HUB_PREFIX, Tap
from engine.operations.texts.settings import ExtractSettings
from engine.store.items import VectorItem


def is_extracted(vectors: VectorItem, settings: ExtractSettings) -> bool:
    """Whether these settings would give this set again. Raises if only their text or model differs."""
    if vectors.operation != "vectors extract":
        return False
    stored = ExtractSettings.from_values(vectors.settings)
    if not vectors.facts.kept_rows:  # It has all that a sample would.
        stored, settings = replace(stored, sample=False), replace(settings, sample=False)
    if replace(stored, name=settings.name, text=settings.text, model=settings.model) != settings:
        return False
    check_sources(vectors, settings)
    return True


def check_sources(vectors: VectorItem, settings: ExtractSettings) -> None:
    """Contents decide. Only a text or model that is not on this machine goes by its name."""
    if not (cause := _other_text(vectors, settings)) and not _has_model(vectors, settings):
        cause = f"with other weights, or another configuration or tokenizer, than {settings.model} now has"
    if cause:
        advice = "Put the earlier files back, choose another name, or delete it first."
        raise ConflictError("Made from other files", f"“{vectors.name}” was extracted {cause}. {advice}")
    if not settings.exact and not has_chosen_precision(vectors.facts.notes):
        advice = "Leave “precision” automatic, choose another name, or delete it first."
        raise ConflictError("Made in another precision", f"“{vectors.name}” is not in {chosen_precision()}. {advice}")


def _other_text(vectors: VectorItem, settings: ExtractSettings) -> str | None:
    from engine.vectors.texts import Texts  # Every plan loads this file, and few need the readers.

    stored, path = Path(vectors.settings["text"]), settings.text_path().expanduser()
    another = f"with another text than the one that {settings.text} now holds"
    if not (path.exists() or archive_holding(path)):
        return None if stored == Path(settings.text) else another
    texts = Texts(path, settings.column, settings.layout)
    # One zip may hold several texts.
    if texts.sha256 != vectors.facts.sha256 or not (path.exists() or path.name == stored.name):
        return another
    if texts.read_as != vectors.facts.read_as:
        earlier, now = vectors.facts.read_as or "lines", texts.read_as or "lines"
        message = f"“{vectors.name}” holds the {earlier} of {settings.text}, which is now read for its {now}."
        raise ConflictError("Read in another way", f"{message} Choose another name, or delete it first.")
    return None


def _has_model(vectors: VectorItem, settings: ExtractSettings) -> bool:
    # Every plan loads this file, and few need the hub's client or SciPy.
    from engine.models.model_files import model_here
    from engine.rows.remade_rows import matching_variant
    from engine.store.run import rows_of

    assert vectors.facts.tap
    tap = Tap.from_record(vectors.facts.tap)
    if not (files := model_here(settings.tap().model)):
        return bool(settings.model == vectors.settings["model"])
    if files.name == tap.model and files.name.startswith(HUB_PREFIX):  # The same commit.
        return True
    if vectors.facts.model_sha256:
        return files.sha256 == vectors.facts.model_sha256
    return matching_variant(rows_of(vectors), load_model(replace(tap, model=files.name), Progress())) is not None
