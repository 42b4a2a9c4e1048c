"""Whether a model gives a vector set's rows, found by making a few of them again."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from engine.core.arrays import Floats, row_lengths
from engine.models.context import Context
from engine.models.special_tokens import blanked
from engine.models.tap import ENCODER
from engine.models.windows import POOLINGS
from engine.store.items import VectorItem
from engine.vectors.occurrences import Occurrences

if TYPE_CHECKING:
    from engine.models.model import Model

REMADE_ROWS = 16
# Of a row's length. Half precision moves rows by about 1%, and one of GPT-2's layers by 30%.
TOLERANCE = 0.05
# A sentence that was put together from imported tokens is not always cut into the same ones again.
AGREEING_SHARE = 0.75
# The most pieces that share one character.
_MOST_BYTES = 4


def is_imported(vectors: VectorItem) -> bool:
    return vectors.operation != "vectors extract"


def matching_variant(vectors: VectorItem, model: "Model") -> "Model | None":
    """The model, set to make rows as the stored ones were made. None if it gives other rows."""
    found = [(errors.mean(), each) for each, (errors,) in _errors(vectors, model, by_layer=False) if _agree(errors)]
    # Where two are as good, as on words of one piece, the more usual comes first.
    return next((each for error, each in found if error < min(error for error, _ in found) + 1e-4), None)


def matching_layer(vectors: VectorItem, model: "Model") -> int | None:
    """Which one of the model's layers gives the stored rows."""
    sets = (
        each
        for _, errors in _errors(vectors, model, by_layer=True)
        for each in zip(model.tap.layers, errors, strict=True)
    )
    return next((layer for layer, errors in sets if _agree(errors)), None)


def _agree(errors: Floats) -> bool:
    return bool(np.mean(errors < TOLERANCE) >= AGREEING_SHARE)


def _errors(vectors: VectorItem, model: "Model", by_layer: bool) -> Iterator[tuple["Model", Floats]]:
    """For each way in which the rows may have been made: sets × rows of distances, as shares of a row's length."""
    if model.dimensions != vectors.facts.dimensions:
        return
    occurrences, by_sentence = Occurrences(vectors.folder), vectors.facts.unit == "sentence"
    # One use each of words from the commonest to the rarest, which have several pieces.
    words = np.unique(np.linspace(0, len(occurrences.counts) - 1, REMADE_ROWS).astype(int))
    rows = np.unique(occurrences.rows_of(words, 1)[0])
    contexts = [_context(vectors, occurrences, row, model) for row in rows.tolist()]
    stored = occurrences.matrix[rows].astype(np.float32)
    lengths = row_lengths(stored)
    for variant in _variants(model, bool(np.allclose(lengths, 1, atol=0.01))) if is_imported(vectors) else [model]:
        sets = variant.row_sets(contexts, None, by_sentence, by_layer)
        yield variant, np.linalg.norm(sets - stored, axis=2) / lengths


def _variants(model: "Model", unit_length: bool) -> Iterator["Model"]:
    """What people's own pipelines do, the most usual first."""
    start_tokens = (True, False) if model.splitter.adds_start else (True,)
    for start_token, pooling in product(start_tokens, (ENCODER,) if model.tap.pooling == ENCODER else POOLINGS):
        yield model.varied(replace(model.tap, start_token=start_token, pooling=pooling, unit_length=unit_length))


def _context(vectors: VectorItem, occurrences: Occurrences, row: int, model: "Model") -> Context:
    own = occurrences[row]
    sentence, span = own.sentence, (own.start, own.end)
    if vectors.facts.unit == "piece":
        pieces = model.splitter.pieces(sentence)
        if alike := [place for place, each in enumerate(pieces.spans) if each == span]:
            earlier = sum(
                occurrences[other] == own for other in occurrences.rows_beside(row, _MOST_BYTES) if other < row
            )
            return pieces.only([alike[earlier % len(alike)]])
    if not is_imported(vectors) or vectors.facts.unit == "sentence":
        return Context(sentence, [span])
    # Imported tokens may include those that the model puts round a text, which must not be there twice.
    bare = blanked(sentence, model.splitter.special)
    if bare == sentence:
        return Context(sentence, [span])
    start = len(bare) - len(bare.lstrip())
    return Context(sentence[start : len(bare.rstrip())], [(own.start - start, own.end - start)])
