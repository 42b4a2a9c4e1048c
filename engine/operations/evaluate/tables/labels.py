"""Tables read from the stored labels: the paper's Tables 2 and 6, and Figures 3 and 4."""

from itertools import accumulate

from engine.core.tables import Column, Row
from engine.labels.records import BaseRecord
from engine.operations.evaluate.comparison import RUN, Comparison, Content
from engine.operations.runs.listing import STRONG, WEAK
from engine.store.labels import StoredLabels

SHARED_WORDS = 3


def _score(key: str, title: str, meaning: str) -> Column:
    return Column(key, title, "float", meaning, is_score=True)


MAP = _score("map", "MAP", "Mean precision of a base's top 1 to 50 words. A base with no label scores 0.")
HELDOUT_MAP = _score("heldout_map", "Held-out", "MAP without the words that fitted the label.")
CHANCE = Column("chance_heldout_map", "Chance", "float", "Held-out MAP of random directions, encoded like the run.")
TAB = _score("tab", "TAB", "Share of the label's test words that are active in its base.")
TAC = _score("tac", "TAC", "Share of a concept's test words active in any base that carries it.")


def scores(comparison: Comparison) -> Content:
    columns = [
        RUN,
        STRONG,
        MAP,
        HELDOUT_MAP,
        CHANCE,
        TAB,
        TAC,
        Column("tac_deviation", "± TAC", "float", "Standard deviation of TAC over the assigned concepts."),
        _score("harmonic_mean", "H-mean", "Harmonic mean of MAP and TAB: precision and recall in one."),
        _score("labelled_map", "MAP, labelled", "MAP over the labelled bases only, as Balogh et al. average it."),
        Column("concepts_per_base", "Concepts", "float", "Concepts in a label, on average.", ".2f"),
        WEAK,
        Column("spelling", "Spelling", "int", "Bases with no concept whose words share a way of being written."),
        Column("chance_map", "Chance MAP", "float", hidden=True),
        *(Column(key, key, "int", hidden=True) for key in ("bases", "labelled", "confident")),
    ]
    stored = [StoredLabels(comparison.workspace, item) for item in comparison.items]
    rows: list[Row] = [{"run": each.run.name, **each.scores} for each in stored]
    for row in rows:
        row["labelled_map"] = row["map"] * row["bases"] / row["refitted"] if row["refitted"] else None
    traits: dict[str, set[object]] = {
        "their number of bases": {item.facts.bases for item in comparison.items},
        "their knowledge base": {item.inputs["kb"] for item in comparison.items},
        "their vocabulary": {row["vocabulary"] for row in rows},
    }
    differences = " and ".join(trait for trait, values in traits.items() if len(values) > 1)
    return columns, rows, [f"These runs differ in {differences}, which moves the scores too."] * bool(differences)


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
        bases = sorted(
            StoredLabels(comparison.workspace, item).given_bases(), key=lambda record: -record["refitted_nppmi"]
        )
        maps, tabs = accumulate(each["refitted_map"] for each in bases), accumulate(each["tab"] for each in bases)
        sums = zip(bases, maps, tabs, strict=True)
        for rank, (record, map_sum, tab_sum) in enumerate(sums, 1):
            place = {"run": item.name, "rank": rank, "base": record["base"], "nppmi": record["refitted_nppmi"]}
            rows.append({**place, "map": map_sum / rank, "tab": tab_sum / rank})
    return columns, rows, ["A cross marks where a run's labels end."]
