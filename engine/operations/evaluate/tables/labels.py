"""Tables read from the stored labels: the paper's Tables 2 and 6, and Figures 3 and 4."""

from itertools import accumulate

from engine.core.tables import Column, Row
from engine.labels.records import BaseRecord
from engine.operations.evaluate.comparison import RUN, Comparison, Content
from engine.store.labels import StoredLabels

SHARED_WORDS = 3

MAP = Column("map", "MAP", "float", "Mean precision of a base's top 1 to 50 words. Higher is better.")
HELDOUT_MAP = Column(
    "heldout_map", "Held-out", "float", "MAP without the words that fitted the label. The fairest score."
)
CHANCE = Column("chance_heldout_map", "Chance", "float", "Held-out MAP of the same labels on words drawn at random.")
TAB = Column("tab", "TAB", "float", "Share of the label's test words that are active in its base.")
TAC = Column("tac", "TAC", "float", "Share of a concept's test words active in any base that carries it.")


def scores(comparison: Comparison) -> Content:
    columns = [
        RUN,
        MAP,
        HELDOUT_MAP,
        CHANCE,
        TAB,
        TAC,
        Column("tac_deviation", "± TAC", "float", "Standard deviation of TAC over the assigned concepts."),
        Column("harmonic_mean", "H-mean", "float", "Harmonic mean of MAP and TAB: precision and recall in one."),
        Column("concepts_per_base", "Concepts", "float", "Concepts in a label, on average.", ".2f"),
        Column("labelled", "Labelled", "int", "Bases labelled on screen. Scores refit the labels on 60% of the words."),
        Column("chance_map", "Chance MAP", "float", hidden=True),
        *(Column(key, key, "int", hidden=True) for key in ("bases", "confident")),
    ]
    rows = [{"run": item.name, **StoredLabels(comparison.workspace, item).scores} for item in comparison.items]
    traits: dict[str, set[object]] = {
        "their number of bases": {item.facts.bases for item in comparison.items},
        "their knowledge base": {item.inputs["kb"] for item in comparison.items},
        "their vocabulary": {row["vocabulary"] for row in rows},
    }
    differences = " and ".join(trait for trait, values in traits.items() if len(values) > 1)
    return columns, rows, [f"These runs differ in {differences}, which moves the scores too."] if differences else []


def shared(comparison: Comparison) -> Content:
    carriers: list[dict[frozenset[str], BaseRecord]] = []
    for item in comparison.items:
        weakest_first = sorted(StoredLabels(comparison.workspace, item).bases(), key=lambda record: record["score"])
        carriers.append({frozenset(record["concepts"]): record for record in weakest_first if record["concepts"]})
    columns = [Column("concepts", "Concepts", "list", "A label that every run gives to some base.", link="concept")]
    rows: dict[frozenset[str], Row] = {
        label: {"concepts": record["concepts"]}
        for label, record in sorted(carriers[0].items(), key=lambda pair: pair[1]["concepts"])
        if all(label in others for others in carriers)
    }
    for item, by_label in zip(comparison.items, carriers, strict=True):
        words, linked, base = (f"{part}:{item.name}" for part in ("words", "linked", "base"))
        explanation = "Top words of the run's best base with this label; bold are linked to it."
        columns += [Column(words, item.name, "list", explanation, bold=linked)]
        columns += [Column(linked, linked, "list", hidden=True), Column(base, base, "int", hidden=True)]
        for label, row in rows.items():
            top = by_label[label]["words"][:SHARED_WORDS]
            row.update({words: top, linked: [word for word in top if word in by_label[label]["linked"]]})
            row[base] = by_label[label]["base"]
    concepts = {concept for label in rows for concept in label}
    return columns, list(rows.values()), [f"The runs share {len(rows):,} labels, made of {len(concepts):,} concepts."]


def cumulative(comparison: Comparison) -> Content:
    columns = [
        RUN,
        Column("rank", "Rank", "int", "Place among the run's bases, highest NPPMI first."),
        Column("base", "Base", "int", link="base"),
        Column("nppmi", "NPPMI", "float", "Association of the base with its label, on the training words."),
        Column("map", "MAP so far", "float", "Mean MAP of the bases up to this rank."),
        Column("tab", "TAB so far", "float", "Mean TAB of the bases up to this rank."),
    ]
    rows = []
    for item in comparison.items:
        bases = sorted(StoredLabels(comparison.workspace, item).bases(), key=lambda record: -record["refitted_nppmi"])
        sums = zip(
            bases, accumulate(each["map"] for each in bases), accumulate(each["tab"] for each in bases), strict=True
        )
        for rank, (record, map_sum, tab_sum) in enumerate(sums, 1):
            place = {"run": item.name, "rank": rank, "base": record["base"], "nppmi": record["refitted_nppmi"]}
            rows.append({**place, "map": map_sum / rank, "tab": tab_sum / rank})
    return columns, rows, ["A cross marks where a run's labels end."]
