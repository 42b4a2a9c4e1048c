"""The `diff` operation."""

from collections import Counter
from statistics import median

from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.operations.analyse.base_rows import briefly
from engine.operations.analyse.settings import DiffSettings
from engine.operations.analyse.verdicts import VERDICTS, stored_verdicts
from engine.operations.runs.listing import BASE, GRADE, LABEL, LINKED, TOP_WORDS, BaseRows
from engine.operations.runs.seeds import same_seed_warnings
from engine.store.data_warnings import require_all_activations
from engine.store.items import RunItem
from engine.store.workspace import Workspace

_KEPT = "How far its top words stand out in the other model, as a share of how far they do in its own."
_COLUMNS = [
    Column("run", "Run"),
    BASE,
    LABEL,
    Column("verdict", "Verdict", help="Whether the other model can express the base, whatever its dictionary found."),
    Column("kept", "Kept", "float", _KEPT, ".2f"),
    Column("match_label", "Best match", help="The other run's most similar base, with its number."),
    Column("cosine", "Cosine", "float", "Of the two bases' coefficients. It depends on both runs' seeds.", ".2f"),
    GRADE,
    TOP_WORDS,
    LINKED,
    *(Column(key, key, hidden=True) for key in ("label", "other")),
    Column("concepts", "concepts", "list", hidden=True),
    Column("match", "match", "int", hidden=True),
    Column("p", "p", "float", hidden=True),
    Column("lacks_words", "lacks_words", "bool", hidden=True),
]
_SUMMARY_COLUMNS = [
    Column("run", "Run", link="run"),
    Column("only", "Only", "int", "Bases that the other model cannot express."),
    Column("unclear", "Unclear", "int", "Bases that it expresses in part, or that have too few words to tell."),
    Column("shared", "Shared", "int", "Bases that it expresses about as well as it does most."),
    Column("lacks_words", "No words", "int", "Bases whose top words the other run hardly has."),
    Column("kept", "Usually kept", "float", "The median of Kept, by which each base is judged.", ".2f"),
    Column("cosine", "Usual match", "float", "The median cosine of a base with its best match.", ".2f"),
]


def diff(workspace: Workspace, settings: DiffSettings, progress: Progress) -> list[Table]:
    first, second = (workspace.item(RunItem, name) for name in (settings.first, settings.second))
    require_all_activations(first, second)
    labels = {item: {row["base"]: row for row in BaseRows(workspace, item)} for item in (first, second)}
    rows, summary, notes = [], [], []
    for ours, theirs in ((first, second), (second, first)):
        found = stored_verdicts(workspace, ours, theirs, progress)
        verdicts = [found["bases"][base] for base in labels[ours]]
        for base, judged in zip(labels[ours].values(), verdicts, strict=True):
            match = judged["match"]
            beside = None if match is None else f"{match} {labels[theirs][match]['shown_label']}"
            rows.append({**briefly(base), **judged, "run": ours.name, "other": theirs.name, "match_label": beside})
        summary.append(_summary(ours, verdicts, found["usual"]))
        notes += found["notes"]
    rows.sort(key=lambda row: (VERDICTS.index(row["verdict"]), row["run"] != first.name, _interest(row)))
    counts = [
        f"{row['run']} has {row['only']:,} only, {row['unclear']:,} unclear and {row['shared']:,} shared"
        for row in summary
    ]
    notes = [f"{'; '.join(counts)}.", *dict.fromkeys(notes)]
    if first.inputs.get("vectors", first.id) == second.inputs.get("vectors"):
        notes.append("Both runs explain the same vectors, so neither has a base that the other model lacks.")
    notes += [f"{warning} The verdicts do not depend on it." for warning in same_seed_warnings([(first, second)])]
    return [
        Table("diff", f"Bases of {first.name} and {second.name}", _COLUMNS, rows, notes),
        Table("summary", "What each run has that the other model lacks", _SUMMARY_COLUMNS, summary),
    ]


def _interest(row: Row) -> tuple[bool, bool, float]:
    """Strong labels come first. Then shared bases go by their match, and others by how little they keep."""
    return (
        row["grade"] != "strong",
        row["kept"] is None,
        -row["cosine"] if row["verdict"] == "shared" else row["kept"] or 0,
    )


def _summary(run: RunItem, bases: list[Row], usual: float | None) -> Row:
    counts = Counter(base["verdict"] for base in bases)
    return {
        "run": run.name,
        **{verdict: counts[verdict] for verdict in VERDICTS},
        "lacks_words": sum(base["lacks_words"] for base in bases),
        "kept": usual,
        "cosine": median([base["cosine"] for base in bases if base["match"] is not None] or [0.0]),
    }
