"""The model that some rows came from, for making more rows like them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine.core.errors import InputError, UserError
from engine.core.progress import Progress
from engine.models.extra import kept_model, load_model
from engine.models.tap import ENCODER, HUB_PREFIX, Tap
from engine.rows.remade_rows import matching_layer, matching_variant

if TYPE_CHECKING:
    from engine.models.model import Model
    from engine.rows.base import Rows


@dataclass(frozen=True)
class Origin:
    tap: Tap
    # Whether there is only the user's word for the model.
    is_imported: bool
    # Of its weights, configuration and tokenizer, where that is known.
    sha256: str | None
    is_language_model: bool
    # What an autoencoder calls the model, if the user said that they are the same.
    alias: str | None


# How rows are made, by their folder and the checksum of the model that was found to give them.
_checked: dict[tuple[Path, str], Tap] = {}


def source_model(rows: "Rows", progress: Progress, with_head: bool = False) -> "Model":
    """Kept loaded. It is refused unless it gives the stored rows."""
    assert rows.origin
    progress.stage("Running the model")
    tap = rows.origin.tap
    if (key := (rows.folder, kept_model(tap, with_head).files.sha256)) not in _checked:
        if rows.origin.is_imported:
            tap = _as_imported(rows, tap)
        else:
            check_model(rows, kept_model(tap))
        _checked[key] = tap
    return kept_model(_checked[key], with_head)


def check_model(rows: "Rows", model: "Model") -> None:
    """Raise unless it is the one that these rows were extracted with."""
    known = rows.origin and rows.origin.sha256
    # The hub's cache may come to hold the same weights in another format.
    is_open = not known or model.files.name.startswith(HUB_PREFIX)
    if model.files.sha256 != known and not (is_open and matching_variant(rows, model)):
        raise InputError(
            "The model changed",
            f"{model.files.name} no longer has the weights, configuration and tokenizer that “{rows.name}” was "
            "extracted with. Put those back, or extract the rows again.",
        )


def _as_imported(rows: "Rows", tap: Tap) -> Tap:
    """Imported rows do not say how they were pooled or scaled."""
    failure = None
    try:
        is_encoder = not rows.word_model and kept_model(tap).files.is_sentence_encoder()
        if is_encoder and (found := matching_variant(rows, kept_model(replace(tap, pooling=ENCODER)))):
            return replace(found.tap, model=tap.model)
    except UserError as error:  # Without sentence-transformers or the hub, the layer itself may still match.
        failure = error
    if found := matching_variant(rows, kept_model(tap)):
        return replace(found.tap, model=tap.model)
    raise failure or _mismatch(rows, tap)


def _mismatch(rows: "Rows", tap: Tap) -> InputError:
    width, depth = kept_model(tap).dimensions, kept_model(tap).depth
    advice = "Import them again, naming their own model and layers, or none."
    if width != rows.dimensions:
        sizes = f"{width:,} dimensions, but the run's rows have {rows.dimensions:,}"
        return InputError("Wrong model", f"{tap.model} gives {sizes}. {advice}")
    layer = matching_layer(rows, load_model(replace(tap, layers=tuple(range(depth + 1))), Progress()))
    if layer is not None:
        message = f"The rows of “{rows.name}” are those of layer {layer} of {tap.model}."
        return InputError("Wrong layer", f"{message} Import them again with that as “layers”.")
    causes = "They come from other weights or layers, were read with more context, or were changed afterwards."
    return InputError("Wrong model", f"{tap.model} does not give the rows of “{rows.name}”. {causes} {advice}")
