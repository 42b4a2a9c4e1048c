"""The top of a base's page on a run with rules. Nothing here loads NumPy, so it can follow the cursor."""

from dataclasses import replace

from engine.core.tables import Column, Row, Table

_COLUMNS = [
    Column("whose", "", help="A score of 1 predicts every activation; 0 is chance."),
    Column("rule", "", wraps=True),
    *(Column(key, key, "float", hidden=True) for key in ("rule_score", "holds_from")),
]
# By the least score of each.
_VERDICTS = {0.8: "very well", 0.6: "well", 0.4: "fairly well", 0.2: "poorly", -2: "hardly at all"}


def holding_notes(row: Row) -> list[str]:
    return [] if row["holds_from"] is None else [f"The label holds from strength {row['holds_from']:.2f}."]


def rule_table(row: Row, notes: list[str]) -> Table:
    """For a row of the bases table. Its title has whatever the label says besides the rule."""
    rows = [{"whose": "Fires on", **{column.key: row[column.key] for column in _COLUMNS[1:]}}]
    rows += [{"whose": "Yours", "rule": row["own_label"]}] * bool(row["own_label"])
    rows += [{"whose": "Leads to", "rule": row.get("leads_to")}] * bool(row.get("leads_to"))
    name, scored = row["label"].removesuffix(row["rule"]).removesuffix(": "), "The base fired too seldom to score it."
    if (score := row["rule_score"]) is not None:
        verdict = next(words for least, words in _VERDICTS.items() if round(score, 2) >= least)
        scored = f"Score {score:z.2f} of 1: predicts {verdict}."
    title = "★ " * row["starred"] + f"Base {row['base']}" + f": {name}" * bool(name)
    said = " ".join([scored, *(holding_notes(row) or ["The label holds from no strength."])])
    return Table("rule", title, _COLUMNS, rows, [said, *notes], leads=True)


def with_own_score(table: Table, score: Table) -> Table:
    """`rule_table`'s, once the user's own rule has been tried."""
    own, *fitted = (row["rule_score"] for row in score.rows)
    if own is None:
        return table
    beside = "".join(f", and the fitted one {each:z.2f} on the same texts" for each in fitted if each is not None)
    rows = [table.rows[0], {**table.rows[1], "rule_score": own}, *table.rows[2:]]
    return replace(table, rows=rows, notes=[f"Your rule scores {own:z.2f}{beside}.", *table.notes])
