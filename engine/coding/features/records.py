"""Examples and explanations in JSON: plain lines, Neuronpedia's dumps and SAEDashboard's batches."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from engine.coding.settings import MAX_BASES
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.files.cells import heading_key
from engine.files.json_values import is_json, json_values
from engine.files.source import open_source
from engine.vectors.batches import excerpt
from engine.vectors.offsets import whole_number

FORM = "An example is a JSON object with a “feature”, a list of “tokens” and a list of “values”."
# Each field's names. Where a record has several of them, the first counts.
_NAMES = {
    "feature": "feature featureindex featureid latent index",
    "tokens": "tokens strtokens",
    "values": "values activations",
    "explanation": "explanation description",
    "model": "modelid model",
    "layer": "layer hookpoint",
    "set": "saeset",
}
# Lists of records, which have the fields of the one that holds them too.
_NESTS = ("features", "explanations", "examples", "activations")

Record = dict[str, Any]


def read_records(path: Path, progress: Progress) -> Iterator[tuple[str, Record]]:
    """Where each is, and its fields under the names that we use."""
    with open_source(path, progress) as source:
        if not is_json(source.stream.peek()):
            raise InputError("Not examples", f"{source.name} is neither UTF-8 JSON nor delphi's cache. {FORM}")
        unit, values = json_values(source.stream)
        for number, value in values:
            place = f"{unit} {number:,} of {source.name}"
            with at_fault(place):
                records = list(_flat(value, {}))
            yield from ((place, record) for record in records)


@contextmanager
def at_fault(place: str) -> Iterator[None]:
    """A LookupError gives the cause."""
    try:
        yield
    except LookupError as error:
        raise InputError("Bad examples", f"{place}: {error.args[0]}") from None


def _flat(value: Any, outer: Record) -> Iterator[Record]:
    if not isinstance(value, dict):
        raise LookupError(f"it is not an object. {FORM}")
    nests = [key for key in _NESTS if isinstance(each := value.get(key), list) and dict in map(type, each[:1])]
    own = {field: value[key] for key, field in _fields(tuple(value)) if key not in nests and value[key] is not None}
    # An inner “index” may count the examples.
    yield (record := own | outer)
    inherited = {field: each for field, each in record.items() if field in ("feature", "model", "layer", "set")}
    for key in nests:
        for each in value[key]:
            yield from _flat(each, inherited)


@lru_cache(maxsize=64)
def _fields(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    spelled = {heading_key(key): key for key in keys}
    return [
        (spelled[name], field) for field, names in _NAMES.items() for name in names.split()[::-1] if name in spelled
    ]


def layer_of(record: Record) -> str:
    """As Neuronpedia writes it, such as gpt2-small/6-res-jb."""
    layer = "-".join(str(record[field]) for field in ("layer", "set") if field in record)
    return "/".join(filter(None, (str(record.get("model", "")), layer)))


def feature_of(record: Record) -> int:
    if not isinstance(given := record.get("feature"), int | float | str) or isinstance(given, bool):
        raise LookupError(f"it has no feature's number. {FORM}")
    if not 0 <= (number := whole_number(str(given))) < MAX_BASES:
        raise LookupError(too_wide(excerpt(str(given))))
    return number


def too_wide(feature: object) -> str:
    return f"a base's number is its feature's, from 0 to {MAX_BASES - 1:,}, not {feature}. Number some of them afresh."


def example_of(record: Record) -> tuple[list[str], Floats]:
    """Its tokens and their values. Null is NaN."""
    tokens, values = record.get("tokens"), record.get("values")
    if not (isinstance(tokens, list) and isinstance(values, list)):
        raise LookupError(f"it has no list of “{'values' if isinstance(tokens, list) else 'tokens'}”. {FORM}")
    if not {str}.issuperset(map(type, tokens)):
        raise LookupError("its tokens are not all text. Turn ids into tokens with convert_ids_to_tokens.")
    if len(tokens) != len(values):
        raise LookupError(f"it has {len(tokens):,} tokens and {len(values):,} values. Give a value for each token.")
    try:
        with np.errstate(over="ignore"):
            numbers = np.array(values, np.float32).reshape(len(tokens))
    except (ValueError, TypeError, OverflowError):
        raise LookupError("its values are not all numbers, with a point for decimals.") from None
    if np.isposinf(numbers).any():
        raise LookupError("it has an infinite value. Mend it, or leave the example out.")
    return tokens, numbers
