"""What is stored about a base. Nothing here loads NumPy, so it can follow the cursor."""

from dataclasses import replace

from engine.core.tables import Column, Row, Table
from engine.labels.records import ITSELF, WordRecord
from engine.operations.explore.stored_rule import holding_notes, rule_table
from engine.operations.runs.listing import P
from engine.store.data_warnings import UNTESTED
from engine.store.items import RunItem
from engine.store.labels import StoredLabels
from engine.store.workspace import Workspace

WORD = Column("word", "Word", link="word")
COEFFICIENT = Column("coefficient", "Coefficient", "bar", "How strongly the word uses the base.", ".2f")


def _verdict(row: Row, level: float, run: RunItem) -> str:
    spelling = f" Spelling: {row['pattern']}." if row["pattern"] else ""
    if row["grade"] == "none":
        texts = " and the texts" * (run.facts.unit == "sentence")
        return f"No concept is borne out by the top words{texts}.{spelling}"
    if run.is_from_examples:
        return f"Weak: some top words bear it out. {UNTESTED}.{spelling}"
    if row["p"] == 1:
        return f"Weak: too few of the top words bear it out.{spelling}"
    share = f"{row['p']:.1%} of random bases get as good a label"
    if row["confident"]:
        return f"Strong: at most {share}.{spelling}"
    reason = f"{share}. Strong needs {level:.1%} or less" if row["p"] > level else "it may be chance"
    return f"Weak: {reason}.{spelling}"


def _link(word: WordRecord) -> str:
    relation = "means" if word["relation"] == ITSELF else word["relation"]
    return f"✓ {relation} {word['concept'].replace('_', ' ')}" if word["concept"] else ""


def stored_tables(workspace: Workspace, run: RunItem, row: Row) -> list[Table]:
    """The top words, the concepts and any rule of the base whose row of the bases table is given."""
    detail = (labels := StoredLabels(workspace, run)).detail(row["base"])
    word_columns = [
        WORD,
        COEFFICIENT,
        Column("link", "Link to label", help="✓ and the edge, where the knowledge base links the word to the label."),
        *(Column(key, key, hidden=True) for key in ("relation", "concept")),
    ]
    words = [{**word, "link": _link(word)} for word in detail["words"]]
    concept_columns = [
        Column("role", "", help="✓ marks the concepts of the label; the others are runners-up."),
        Column("concept", "Concept", link="concept"),
        Column("score", "Score", "float", "The labeller's own score."),
        replace(P, hidden=run.is_from_examples),
        Column("overlap", "Active", "int", "How many of the concept's words use the base."),
        Column("size", "Of", "int", "How many words the concept has."),
        Column("label", "label", hidden=True),
    ]
    concepts = [{**each, "role": "✓"} for each in detail["concepts"]]
    concepts += [{**each, "role": ""} for each in detail["runners_up"]]
    notes = [f"Your note: {row['note']}"] if row["note"] else []
    notes += [f"Imported explanation: {said}"] if (said := labels.explanations.get(row["base"])) else []
    title, rules = f"Base {row['base']}: {row['shown_label']}", []
    if row["rule"]:
        title, rules, notes = f"Top words of base {row['base']}", [rule_table(row, notes)], []
    else:
        notes += holding_notes(row)
    return [
        Table("words", title, word_columns, words, notes),
        Table(
            "concepts",
            "Label and runners-up" if row["concepts"] else "Guesses",
            concept_columns,
            concepts,
            [_verdict(row, labels.scores["level"], run)],
        ),
        *rules,
    ]
