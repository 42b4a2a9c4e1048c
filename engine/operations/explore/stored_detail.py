"""What is stored about a base. Nothing here loads NumPy, so it can follow the cursor."""

from engine.core.tables import Column, Row, Table
from engine.store.items import RunItem
from engine.store.labels import StoredLabels
from engine.store.workspace import Workspace

WORD = Column("word", "Word", link="word")
COEFFICIENT = Column("coefficient", "Coefficient", "bar", "How strongly the word uses the base.", ".2f")


def _confidence(row: Row, level: float) -> str:
    if row["confident"]:
        return f"Confident: p = {row['p']:.1g}, allowing for every concept tried."
    guess = f" Best guess: {row['guess']}." if row["guess"] else ""
    return f"Not significant: p = {row['p']:.2g}, and this run needs {level:.2g}.{guess}"


def stored_tables(workspace: Workspace, run: RunItem, row: Row) -> list[Table]:
    """The top words and the concepts of the base whose row of the bases table is given."""
    detail = StoredLabels(workspace, run).detail(row["base"])
    word_columns = [
        WORD,
        COEFFICIENT,
        Column("link", "Link to label", help="✓ and the edge, where the knowledge base links the word to the label."),
        *(Column(key, key, hidden=True) for key in ("relation", "concept")),
    ]
    words = [
        {**word, "link": f"✓ {word['relation']} {word['concept']}" if word["concept"] else ""}
        for word in detail["words"]
    ]
    concept_columns = [
        Column("role", "", help="✓ marks the concepts of the label; the others are runners-up."),
        Column("concept", "Concept", link="concept"),
        Column("score", "Score", "float", "The labeller's own score."),
        Column("p", "p", "float", "Chance of so good a fit on random words, allowing for all concepts tried.", ".1g"),
        Column("overlap", "Active", "int", "How many of the concept's words use the base."),
        Column("size", "Of", "int", "How many words the concept has."),
        Column("label", "label", hidden=True),
    ]
    concepts = [{**each, "role": "✓"} for each in detail["concepts"]]
    concepts += [{**each, "role": ""} for each in detail["runners_up"]]
    notes = [f"Your note: {row['note']}"] if row["note"] else []
    return [
        Table("words", f"Base {row['base']}: {row['shown_label']}", word_columns, words, notes),
        Table(
            "concepts",
            "Label and runners-up" if row["concepts"] else "Guesses",
            concept_columns,
            concepts,
            [_confidence(row, StoredLabels(workspace, run).scores["level"])],
        ),
    ]
