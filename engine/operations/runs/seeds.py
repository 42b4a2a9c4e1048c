"""Which runs differ in nothing but their seed, and which owe part of their likeness to sharing one."""

import json
from collections.abc import Iterable

from engine.operations.registry import OPERATIONS
from engine.store.items import RunItem

# These give the same dictionary whatever the seed.
_UNSEEDED_METHODS = ("gmpo", "file", "codes", "examples", "autoencoder")
_LISTED_PAIRS = 3


def is_seeded(run: RunItem) -> bool:
    """Whether another seed would give another dictionary."""
    return run.facts.method not in _UNSEEDED_METHODS


def is_made_elsewhere(run: RunItem) -> bool:
    """Whether its dictionary came from a file, so that nobody here knows what it was learned from."""
    return run.facts.method in ("file", "autoencoder")


def recipe(run: RunItem) -> str:
    """Equal for runs that were made from the same data with the same settings, the seed aside."""
    # Read back, so that a setting which is newer than the run has its default.
    settings = OPERATIONS[run.operation].settings.from_values(run.settings).record()
    for key in ("name", "seed", "preset", "centre", "method", *run.inputs):
        settings.pop(key, None)
    if not run.is_in_context:  # Automatic means no for word vectors.
        settings["unit_length"] = bool(settings.get("unit_length"))
    elif run.facts.unit != "word":  # Sentences and pieces had other defaults before a run recorded its choices.
        settings["is_older"] = run.facts.choices is None
    return json.dumps([run.inputs, run.facts.method, run.facts.sha256, run.facts.centred, settings], sort_keys=True)


def share_a_seed(first: RunItem, second: RunItem) -> bool:
    """Two such dictionaries may have started from the same words, and so end up more alike than their vectors are."""
    return (
        first.settings["seed"] == second.settings["seed"] and first != second and is_seeded(first) and is_seeded(second)
    )


def same_seed_warnings(pairs: Iterable[tuple[RunItem, RunItem]]) -> list[str]:
    names = [f"{first.name} and {second.name}" for first, second in pairs if share_a_seed(first, second)]
    listed = "; ".join(names[:_LISTED_PAIRS]) + ("; …" if names[_LISTED_PAIRS:] else "")
    return [f"Runs that share a seed can match better than their vectors warrant: {listed}."] if names else []
