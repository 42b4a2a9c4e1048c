"""The model that a vector set's rows came from, for making more rows like them."""

from dataclasses import replace
from typing import TYPE_CHECKING

from engine.core.errors import InputError, UserError
from engine.core.progress import Progress
from engine.models.extra import kept_model, load_model
from engine.models.tap import ENCODER, HUB_PREFIX, Tap
from engine.operations.vectors.remade_rows import is_imported, matching_layer, matching_variant
from engine.store.items import VectorItem

if TYPE_CHECKING:
    from engine.models.model import Model

# How a vector set's rows are made, by its id and the checksum of the model that was found to give them.
_checked: dict[tuple[str, str], Tap] = {}


def source_model(vectors: VectorItem) -> "Model":
    """Kept loaded. It is refused unless it gives the stored rows."""
    assert vectors.facts.tap
    tap = Tap.from_record(vectors.facts.tap)
    if (key := (vectors.id, kept_model(tap).files.sha256)) not in _checked:
        if is_imported(vectors):
            tap = _as_imported(vectors, tap)
        else:
            check_model(vectors, kept_model(tap))
        _checked[key] = tap
    return kept_model(_checked[key])


def check_model(vectors: VectorItem, model: "Model") -> None:
    """Raise unless it is the one that these rows were extracted with."""
    known = vectors.facts.model_sha256
    # Older sets have no checksum, and the hub's cache may come to hold the same weights in another format.
    is_open = not known or model.files.name.startswith(HUB_PREFIX)
    if model.files.sha256 != known and not (is_open and matching_variant(vectors, model)):
        raise InputError(
            "The model changed",
            f"{model.files.name} no longer has the weights, configuration and tokenizer that “{vectors.name}” was "
            "extracted with. Put those back, or extract the rows again.",
        )


def _as_imported(vectors: VectorItem, tap: Tap) -> Tap:
    """Imported rows have only the user's word for their model, and none for how they were pooled or scaled."""
    failure = None
    try:
        is_encoder = vectors.facts.unit == "sentence" and kept_model(tap).files.is_sentence_encoder()
        if is_encoder and (found := matching_variant(vectors, kept_model(replace(tap, pooling=ENCODER)))):
            return replace(found.tap, model=tap.model)
    except UserError as error:  # Without sentence-transformers or the hub, the layer itself may still match.
        failure = error
    if found := matching_variant(vectors, kept_model(tap)):
        return replace(found.tap, model=tap.model)
    raise failure or _mismatch(vectors, tap)


def _mismatch(vectors: VectorItem, tap: Tap) -> InputError:
    width, depth = kept_model(tap).dimensions, kept_model(tap).depth
    advice = "Import them again, naming their own model and layers, or none."
    if width != vectors.facts.dimensions:
        sizes = f"{width:,} dimensions, but the run's rows have {vectors.facts.dimensions:,}"
        return InputError("Wrong model", f"{tap.model} gives {sizes}. {advice}")
    layer = matching_layer(vectors, load_model(replace(tap, layers=tuple(range(depth + 1))), Progress()))
    if layer is not None:
        message = f"The rows of “{vectors.name}” are those of layer {layer} of {tap.model}."
        return InputError("Wrong layer", f"{message} Import them again with that as “layers”.")
    causes = "They come from other weights or layers, were read with more context, or were changed afterwards."
    return InputError("Wrong model", f"{tap.model} does not give the rows of “{vectors.name}”. {causes} {advice}")
