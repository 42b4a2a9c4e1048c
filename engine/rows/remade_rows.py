"""Whether a model gives some stored rows, found by making a few of them again."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, cast

import numpy as np

from engine.core.arrays import Floats, row_lengths
from engine.models.tap import ENCODER

if TYPE_CHECKING:
    from engine.models.model import Model
    from engine.rows.base import Rows
    from engine.rows.occurrences import OccurrenceRows

REMADE_ROWS = 16
# Of a row's length. Half precision moves rows by about 1%, and one of GPT-2's layers by 30%.
TOLERANCE = 0.05
# A sentence that was put together from imported tokens is not always cut into the same ones again.
AGREEING_SHARE = 0.75


def matching_variant(rows: "Rows", model: "Model") -> "Model | None":
    """The model, set to make rows as the stored ones were made. None if it gives other rows."""
    found = [(errors.mean(), each) for each, (errors,) in _errors(rows, model, by_layer=False) if _agree(errors)]
    # Where two are as good, as on words of one piece, the more usual comes first.
    return next((each for error, each in found if error < min(error for error, _ in found) + 1e-4), None)


def matching_layer(rows: "Rows", model: "Model") -> int | None:
    """Which one of the model's layers gives the stored rows."""
    sets = (
        each for _, errors in _errors(rows, model, by_layer=True) for each in zip(model.tap.layers, errors, strict=True)
    )
    return next((layer for layer, errors in sets if _agree(errors)), None)


def _agree(errors: Floats) -> bool:
    return bool(np.mean(errors < TOLERANCE) >= AGREEING_SHARE)


def _errors(rows: "Rows", model: "Model", by_layer: bool) -> Iterator[tuple["Model", Floats]]:
    """For each way in which the rows may have been made: sets × rows of distances, as shares of a row's length."""
    if model.dimensions != rows.dimensions:
        return
    rows = cast("OccurrenceRows", rows)  # No other kind has a model.
    # One use each of words from the commonest to the rarest, which have several pieces.
    words = np.unique(np.linspace(0, len(rows.words) - 1, REMADE_ROWS).astype(int))
    places = np.unique(rows.of_words(words, 1)[0])
    contexts = [rows.context_of(row, model) for row in places.tolist()]
    stored = rows.matrix[places].astype(np.float32)
    lengths, is_imported = row_lengths(stored), rows.origin and rows.origin.is_imported
    for variant in _variants(model, bool(np.allclose(lengths, 1, atol=0.01))) if is_imported else [model]:
        yield variant, np.linalg.norm(rows.made_by(variant, contexts, by_layer) - stored, axis=2) / lengths


def _variants(model: "Model", unit_length: bool) -> Iterator["Model"]:
    """What people's own pipelines do, the most usual first."""
    from engine.models.windows import POOLINGS  # Slow to load, and most look-ups run no model.

    start_tokens = (True, False) if model.splitter.adds_start else (True,)
    for start_token, pooling in product(start_tokens, (ENCODER,) if model.tap.pooling == ENCODER else POOLINGS):
        yield model.varied(replace(model.tap, start_token=start_token, pooling=pooling, unit_length=unit_length))
