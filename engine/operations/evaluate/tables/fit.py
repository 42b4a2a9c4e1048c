"""The paper's Table 1 and Figure 2."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from engine.core.arrays import Floats, Ints
from engine.core.tables import Column
from engine.evaluation.dictionary_fit import (
    ATOM_SAMPLE,
    BINS,
    MOST_PAIRED,
    OVERLAP_SAMPLE,
    error,
    geometry,
    usage,
)
from engine.operations.evaluate.comparison import RUN, Comparison, Content
from engine.operations.evaluate.fit_columns import EXPLAINED
from engine.operations.runs.listing import LOSS_RECOVERED

if TYPE_CHECKING:
    from engine.store.run import Run


def _measure(run: "Run") -> dict[str, Any]:
    """Imported codes and transcoders rebuild no rows, so only their counts are given."""
    codes, rows = run.row_codes, run.rows.sampled
    if run.item.facts.own_examples_only:
        return dict.fromkeys(("dead", "dense"))
    measured = asdict(usage(codes, run.rows.usable, run.item.facts.features))
    if run.item.rebuilds_rows:

        def read(places: Ints) -> Floats:
            return run.transform.apply(run.rows.matrix[places])

        measured["error"] = error(read, codes, run.dictionary, rows)
        measured |= asdict(geometry(read, codes, run.dictionary, rows))
    return measured


def _measured(comparison: Comparison) -> list[dict[str, Any]]:
    return [comparison.stored(item, "geometry", 4, "Measuring the atoms", _measure) for item in comparison.items]


def sparsity(comparison: Comparison) -> Content:
    columns = [
        RUN,
        Column("lambda", "λ", "float", "The sparsity penalty.", ".3g"),
        Column("nonzeros", "Nonzeros", "float", "Active bases a word, on average.", ".2f"),
        Column("error", "Error", "float", "The paper's ‖X − αD‖, over kept rows. It grows with their number.", ".1f"),
        replace(EXPLAINED, title="Explained", format=".3f", is_score=True),
        Column("incoherence", "Incoherence", "float", "Largest cosine of two atoms, divided by √bases."),
        Column("dead", "Dead", "int", "Bases that no row uses."),
        Column("dense", "Dense", "int", "Bases that over a tenth of the rows use."),
    ]
    if any(item.facts.loss_recovered is not None for item in comparison.items):
        columns.append(LOSS_RECOVERED)
    rows = [
        {"run": item.name, "lambda": item.facts.penalty, **item.facts.record(), **measured, **comparison.fit(item)}
        for item, measured in zip(comparison.items, _measured(comparison), strict=True)
    ]
    notes = ["Error includes the training rows, as in the paper. Compare runs by Explained."]
    if any(item.facts.bases > MOST_PAIRED for item in comparison.items):
        notes.append(f"Incoherence is not computed for over {MOST_PAIRED:,} atoms.")
    return columns, rows, notes


def _histograms(comparison: Comparison, value: Column, shares: list[Column], notes: list[str]) -> Content:
    rows = []
    for item, measured in zip(comparison.items, _measured(comparison), strict=True):
        if not item.rebuilds_rows:
            cause = (
                "is of a transcoder, whose atoms do not lie among its rows" if item.has_vectors else "has no dictionary"
            )
            notes = [*notes, f"“{item.name}” {cause}."]
            continue
        if item.facts.bases > ATOM_SAMPLE:
            notes = [*notes, f"“{item.name}” is drawn from {ATOM_SAMPLE:,} random atoms."]
        for index in range(BINS):
            heights = {column.key: measured[column.key][index] for column in shares}
            rows.append({"run": item.name, value.key: (2 * index + 1 - BINS) / BINS, **heights})
    return [RUN, value, *shares], rows, notes


def atoms(comparison: Comparison) -> Content:
    value = Column("value", "Cosine", "float", "Of two atoms; the middle of the bin.")
    share = Column("atoms", "Share of pairs", "float", "Diverse atoms gather round 0.", ".4f")
    return _histograms(comparison, value, [share], [])


def overlap(comparison: Comparison) -> Content:
    value = Column("value", "Cosine", "float", "Of a word and an atom; the middle of the bin.")
    shares = [
        Column("active", "Active", "float", "Share of the pairs in which the word uses the atom.", ".4f"),
        Column("inactive", "Inactive", "float", "Share of the pairs in which it does not.", ".4f"),
    ]
    return _histograms(comparison, value, shares, [f"On a fixed random sample of up to {OVERLAP_SAMPLE:,} words."])
