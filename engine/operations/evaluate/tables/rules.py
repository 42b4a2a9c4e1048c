"""How well rules predict when their bases fire, beside a table of token means and beside random directions."""

from functools import partial
from typing import TYPE_CHECKING

from engine.core.progress import Progress
from engine.core.tables import Column, Row
from engine.labels.records import LABELS_VERSION
from engine.operations.evaluate.comparison import RUN, Comparison, Content
from engine.store.items import VectorItem
from engine.store.labels import LABELS_PREFIX

if TYPE_CHECKING:
    from engine.store.run import Run

_COLUMNS = [
    RUN,
    Column("of", "Of", help="Whose activations are predicted."),
    Column("predictor", "By", help="“Token means” looks up each token's mean activation. Nobody could read it."),
    Column("correlation", "Correlation", "float", "With the activations, over every held-out row.", is_score=True),
    Column("detection", "Detection", "float", "Telling firing windows from silent ones. Chance is 0.5.", is_score=True),
    Column("fuzzing", "Fuzzing", "float", "Telling right marks from wrong ones. Chance is 0.5.", is_score=True),
    Column("error", "±", "float", "The standard error of the correlation, over bases."),
    Column("bases", "Bases", "int", "How many were drawn that fire in the held-out texts."),
    Column("is_reference", "is_reference", "bool", hidden=True),
]


def rules(comparison: Comparison) -> Content:
    rows, notes = list[Row](), list[str]()
    for item in (item for item in comparison.items if item.is_in_context):
        measure = partial(_measure, comparison.progress)
        found = comparison.stored(item, f"{LABELS_PREFIX}rules", LABELS_VERSION, "Scoring the rules", measure)
        rows += ({"run": item.name, **row} for row in found)
        if not found:
            notes.append(f"{item.name} has no rule to score. “relabel” gives an older run its rules.")
        elif not item.has_vectors:
            notes.append(f"{item.name} has no vectors, so no random directions can be drawn.")
        elif (vectors := comparison.workspace.input_of(item, VectorItem)) and vectors.facts.kept_rows:
            notes.append(f"For this table, the rules of {item.name} were fitted again on its sample of texts.")
    if any(row["of"] != "bases" for row in rows):
        notes.append("The token predicts random directions too, so a good rule does not show that a base means much.")
    return _COLUMNS, rows, notes or ["This table is for runs whose rows have sentences."] * (not rows)


def _measure(progress: Progress, run: "Run") -> list[Row]:
    from engine.operations.rules.predictors import compare_predictors  # Stored results are shown without numba.

    return compare_predictors(run, progress)
