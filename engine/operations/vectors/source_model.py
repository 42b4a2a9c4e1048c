"""The model that a vector set's rows came from, for making more rows like them."""

from typing import TYPE_CHECKING

from engine.core.errors import InputError
from engine.models.extra import kept_model
from engine.models.tap import Tap
from engine.store.items import VectorItem

if TYPE_CHECKING:
    from engine.models.model import Model


def source_model(vectors: VectorItem) -> "Model":
    """Imported activations have only the user's word for their model, so its width is checked."""
    assert vectors.facts.tap
    model = kept_model(tap := Tap.from_record(vectors.facts.tap))
    if model.dimensions != vectors.facts.dimensions:
        sizes = f"{model.dimensions:,} dimensions, but the run's rows have {vectors.facts.dimensions:,}"
        raise InputError("Wrong model", f"{tap.model} gives {sizes}. Import them again, naming their own model.")
    return model
