"""What a user must know about the rows that a model gives for whole sentences."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from engine.core.errors import UserError
from engine.core.text import counted
from engine.models.tap import ENCODER

if TYPE_CHECKING:
    from engine.models.model import Model

_COUNTED_AT_ONCE = 1_024
_POOLED = {"mean": "the mean of the states", "first": "the first state", "last": "the last state"}


def pooling_notes(model: "Model") -> list[str]:
    with suppress(UserError):  # Offline, the hub cannot say what kind of model it is.
        if model.tap.pooling != ENCODER and model.files.is_sentence_encoder():
            note = f"Each row is {_POOLED[model.files.sentence_pooling]} there, not the sentence encoder's own output."
            return [f"{note} For that, leave “{'hook' if model.tap.hook else 'layers'}” empty."]
    return []


def length_notes(model: "Model", sentences: Iterable[str]) -> list[str]:
    """What becomes of those that the model cannot read at once."""
    own = model.own_length if model.tap.pooling == ENCODER else model.window
    shortest, count, unread = min(own, model.window), 0, iter(sentences)
    while some := list(islice(unread, _COUNTED_AT_ONCE)):
        count += int((model.piece_counts(some) > shortest).sum())
    if not count:
        return []
    long = f"{counted(count, 'text')} of over {shortest:,} pieces"
    if model.tap.pooling != ENCODER:
        return [f"Read {long} in overlapping windows, which were averaged. A sentence encoder would drop the end."]
    if own != model.window:
        return [f"Read {long} up to piece {model.window:,}, where the encoder itself would stop at {own:,}."]
    return [f"Read only the start of {long}, as the encoder itself does."]
