"""Scoring runs against a user's copy of someone else's word annotations."""

import hashlib
import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from engine.core.errors import InputError
from engine.core.tables import Column, Row
from engine.operations.evaluate.comparison import Comparison
from engine.store.run import Run

MIN_SHARED_WORDS = 10

CODES = Column("codes", "Codes", help="The run's sparse codes, or the dense vectors behind them.")


def check_coverage(run: Run, shared: int, file: str) -> None:
    if shared < MIN_SHARED_WORDS:
        message = f"“{run.item.name}” has only {shared} of the words in {file}. Check that they are in one language."
        raise InputError("Too few words shared", message)


def annotation_rows(
    comparison: Comparison, name: str, annotations: Mapping[str, Any], score: Callable[[Any, Run], dict[str, Row]]
) -> list[Row]:
    """Rows for each run's sparse and dense vectors, stored under a digest of the annotations."""
    digest = hashlib.sha256(json.dumps(annotations, sort_keys=True).encode()).hexdigest()[:16]
    return [
        {"run": item.name, "codes": kind, **scores}
        for item in comparison.items
        for kind, scores in comparison.stored(item, f"{name}/{digest}", 2, name, partial(score, annotations)).items()
    ]
