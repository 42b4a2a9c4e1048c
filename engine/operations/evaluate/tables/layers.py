"""How the bases change with the depth of the layer that they were learned on."""

from statistics import mean
from typing import TYPE_CHECKING

from engine.core.tables import Column, Row
from engine.operations.evaluate.comparison import RUN, Comparison, Content
from engine.store.items import VectorItem
from engine.store.labels import StoredLabels

if TYPE_CHECKING:
    from engine.store.run import Run

ONE_WORD_VERSION = 1

_COLUMNS = [
    Column("layer", "Layer", "float", "0 is the embeddings. Of several that were averaged, their mean.", "g"),
    Column("strong", "Strong", "float", "Share of the bases with a strong label.", ".1%", is_score=True),
    Column("heldout_map", "Held-out", "float", "MAP without the words that fitted the label.", is_score=True),
    Column("spelling", "Spelling", "float", "Share of the bases whose top words share a spelling.", ".1%"),
    Column("one_word", "One-word", "float", "Share of the bases whose activation is mostly on two words.", ".1%"),
    RUN,
    Column("series", "series", hidden=True),
]


def layers(comparison: Comparison) -> Content:
    rows: list[Row] = []
    for item in comparison.items:
        vectors = comparison.workspace.input_of(item, VectorItem)
        if not (vectors and vectors.facts.tap and vectors.facts.tap["layers"]):
            continue
        labels, layer = StoredLabels(comparison.workspace, item), mean(vectors.facts.tap["layers"])
        bases = labels.bases()
        rows.append(
            {
                "layer": layer,
                "strong": mean(base["confident"] for base in bases),
                "heldout_map": labels.scores["heldout_map"],
                "spelling": mean(bool(base["pattern"]) for base in bases),
                "one_word": comparison.stored(item, "one_word", ONE_WORD_VERSION, "Reading the bases", _one_word_share),
                "run": item.name,
                # Runs of a study that differ only in their layer lie on one curve.
                "series": item.name.replace(f"-layer{layer}", "")
                if f"-layer{layer}" in item.name
                else item.facts.method,
            }
        )
    notes = [] if rows else ["This table is for runs on a model's layers, such as “study --layers” makes."]
    return _COLUMNS, sorted(rows, key=lambda row: (row["series"], row["layer"])), notes


def _one_word_share(run: "Run") -> float:
    from engine.coding.pooling import one_word_bases

    assert run.occurrences
    return float(one_word_bases(run.occurrences, run.row_codes, run.item.facts.per_word).mean())
