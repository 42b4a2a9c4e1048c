"""How the bases change with the depth of the layer that they were learned on."""

from collections import defaultdict
from statistics import mean
from typing import TYPE_CHECKING

from engine.core.tables import Column, Row
from engine.operations.evaluate.comparison import RUN, Comparison, Content
from engine.store.items import Item, KnowledgeItem, RunItem, VectorItem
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
    everything, rows = comparison.workspace.everything(), list[Row]()
    # What the runs of each series rest on.
    sources = defaultdict[str, list[object]](list)
    for item in comparison.items:
        vectors = item.input_among(everything, VectorItem)
        if not (vectors and (tap := vectors.facts.tap) and tap["layers"]):
            continue
        labels, layer = StoredLabels(comparison.workspace, item), mean(tap["layers"])
        # Runs of a study that differ only in their layer lie on one curve.
        series = item.name.replace(f"-layer{layer}", "") if f"-layer{layer}" in item.name else item.facts.method
        if (source := _sources(item, vectors, tap["model"], everything)) not in sources[series]:
            sources[series].append(source)
        bases, number = labels.bases(), sources[series].index(source)
        rows.append(
            {
                "layer": layer,
                "strong": mean(base["confident"] for base in bases),
                "heldout_map": labels.scores["heldout_map"],
                "spelling": mean(bool(base["pattern"]) for base in bases),
                "one_word": comparison.stored(item, "one_word", ONE_WORD_VERSION, "Reading the bases", _one_word_share),
                "run": item.name,
                "series": f"{series} ({number + 1})" if number else series,
            }
        )
    notes = [] if rows else ["This table is for runs on a model's layers, such as “study --layers” makes."]
    if any(each[1:] for each in sources.values()):
        notes.append("These runs rest on different texts, models or graphs, so they form separate series.")
    return _COLUMNS, sorted(rows, key=lambda row: (row["series"], row["layer"])), notes


def _sources(run: RunItem, vectors: VectorItem, model: str, everything: list[Item]) -> object:
    """The contents of the run's text, model and graph, and what its rows stand for."""
    facts, graph = vectors.facts, run.input_among(everything, KnowledgeItem)
    assert graph
    # A set with no checksum of its model goes by the name, as a study checks before it adds layers to such a set.
    namesakes = (
        each.facts.model_sha256
        for each in everything
        if isinstance(each, VectorItem) and (each.facts.tap or {}).get("model") == model
    )
    weights = facts.model_sha256 or next(filter(None, namesakes), model)
    text = facts.words_sha256 or facts.sha256, facts.read_as, facts.sentences, facts.unit
    return text, weights, graph.facts.sha256, graph.facts.edges


def _one_word_share(run: "Run") -> float:
    from engine.rows.base import POOLED_PER_WORD
    from engine.rows.pooling import one_word_bases

    assert run.rows.contexts
    return float(one_word_bases(run.rows.contexts, run.row_codes, POOLED_PER_WORD).mean())
