"""Runs and their bases as tables, with the user's own marks. Only scoring a rule loads NumPy."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

from engine.core.failures import explain
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.core.text import counted
from engine.labels.records import BaseRecord, Grade
from engine.operations.paths.summary import stored_coherence
from engine.operations.runs.settings import NoteSettings, RunSettings
from engine.operations.workspace.inventory import data_used
from engine.store.data_warnings import is_circular, run_caveats
from engine.store.items import RunItem
from engine.store.labels import NO_LEAD, UNMARKED, Marks, StoredLabels
from engine.store.workspace import Workspace

# A column's value for each base.
Extra = Sequence[Any] | Mapping[int, Any]

GRADE_RANKS = {grade: rank for rank, grade in enumerate(get_args(Grade))}

BASE = Column("base", "Base", "int", link="base")
GRADE = Column(
    "grade", "Grade", help="Strong beats random directions; weak only fits some top words; none has no concept."
)
LABEL = Column("shown_label", "Label", help="The computed label; after ✎ comes your own. ★ is your star.")
TOP_WORDS = Column(
    "words", "Top words", "list", "Largest coefficients first; bold are linked to the label.", bold="linked"
)
LINKED = Column("linked", "Linked", "list", hidden=True)
APL_TOP = Column(
    "apl_top",
    "APL",
    "float",
    "Mean path length among the top words. Lower is more coherent.",
    ".2f",
    lower_is_better=True,
)
MAP = Column(
    "map", "MAP", "float", "How many of the top 50 words are linked to this label, the first counting most.", ".2f"
)
P = Column("p", "p", "float", "The share of random directions with so good a label.", ".2g", lower_is_better=True)
RULE_SCORE = Column(
    "rule_score", "Score", "float", "How well the rule predicts the base on unseen text: 1 is perfect.", "z.2f"
)
LEADS_TO = Column("leads_to", "Leads to", help="What the model is likelier to say next when the base is added.")
LANGUAGES = Column("languages", "Languages", "list", "Those of its top words, commonest first.")
EXPLANATION = Column("explanation", "Explanation", help="What came with the examples. It played no part in the label.")
CIRCULAR = Column("circular", "Circular", "bool", "The vectors were made from the graph that scores them.")
STRONG = Column("strong", "Strong", "int", "Bases with a label that random directions do not earn.")
WEAK = Column("weak", "Weak", "int", "Bases with a label that a random direction could have earned.")
_ACTIVE = Column("active", "Active", "int", "How many words of the vocabulary use the base.")

_BASE_COLUMNS = [
    BASE,
    GRADE,
    LABEL,
    TOP_WORDS,
    LANGUAGES,
    MAP,
    APL_TOP,
    P,
    _ACTIVE,
    *(Column(key, key, "list", hidden=True) for key in ("concepts", "linked")),
    *(Column(key, key, hidden=True) for key in ("label", "pattern", "guess", "own_label", "note")),
    *(Column(key, key, "bool", hidden=True) for key in ("confident", "starred")),
    *(Column(key, key, "float", hidden=True) for key in ("score", "nppmi", "refitted_map", "heldout_map", "tab")),
    Column("apl_bottom", "apl_bottom", "float", hidden=True),
    Column("rule", "rule", hidden=True),
    RULE_SCORE,
    Column("holds_from", "holds_from", "float", hidden=True),
]
_LEAD_COLUMNS = [
    LEADS_TO,
    Column("promotes", "promotes", "list", hidden=True),
    *(Column(key, key, hidden=True) for key in ("leads_name", "leads_grade")),
    *(Column(key, key, "float", hidden=True) for key in ("leads_p", "effect_p")),
]


def marked(record: BaseRecord, marks: Marks) -> Row:
    """A base's row with the user's marks, which sit beside the computed label and never replace it."""
    label = f"✎ {marks['own_label']} · {record['label']}" if marks["own_label"] else record["label"]
    return {**record, **marks, "shown_label": f"★ {label}" if marks["starred"] else label}


class BaseRows(StoredLabels):
    """A run's bases as rows of a table."""

    def __getitem__(self, base: int) -> Row:
        row = marked(self.base(int(base)), self.marks.get(base, UNMARKED))
        return {**row, **next(iter(self.leads(int(base))), NO_LEAD)}

    def __iter__(self) -> Iterator[Row]:
        """Without the bases that have no examples."""
        return (marked(record, self.marks.get(record["base"], UNMARKED)) for record in self.given_bases())


def bases_outline(workspace: Workspace, run: RunItem) -> tuple[Table, dict[str, Extra]]:
    """The table of bases without its rows, and by key the columns that are stored apart from the labels."""
    extras: dict[str, Extra] = {}
    if coherence := stored_coherence(workspace, run):
        extras = {key: {row["base"]: row[key] for row in coherence} for key in ("apl_top", "apl_bottom")}
    absent = [APL_TOP] * (not coherence) + [LANGUAGES] * (not run.settings.get("languages"))
    labels, notes = StoredLabels(workspace, run), run_caveats(workspace, run)
    absent += [P] * run.is_from_examples + [RULE_SCORE] * (not (has_rules := labels.has_rules))
    if has_rules and run.facts.unit == "sentence":  # These are of words and concepts, where a name is of texts.
        absent += [GRADE, TOP_WORDS, MAP, P, _ACTIVE]
    # A grade is of concepts, and says little of a rule.
    leading = [BASE, RULE_SCORE, LABEL, TOP_WORDS] * has_rules
    columns = [replace(each, hidden=each.hidden or each in absent) for each in dict.fromkeys(leading + _BASE_COLUMNS)]
    if atom_words := workspace.result(run, "atom_words", version=1):
        columns.append(Column("atom_word", "Atom", help="The word whose vector is this base's atom."))
        extras["atom_word"] = atom_words
    if leads := labels.leads():
        columns[(after := columns.index(LABEL) + 1) : after] = _LEAD_COLUMNS
        extras |= {column.key: [lead[column.key] for lead in leads] for column in _LEAD_COLUMNS}  # type: ignore[literal-required]
    if said := labels.explanations:
        columns.insert(columns.index(LABEL) + 1, replace(EXPLANATION, hidden=not any(said.values())))
        unknown = ["p", *["tab"] * bool(run.facts.own_examples_only)]
        extras |= {"explanation": said, **dict.fromkeys(unknown, dict.fromkeys(said))}
        if empty := run.facts.bases - len(said):
            notes.append(f"The list leaves out {counted(empty, 'base')} with no examples.")
    if is_circular(workspace.everything(), run):
        columns.append(replace(CIRCULAR, hidden=True))
        extras["circular"] = [True] * run.facts.bases
    title = f"Bases of {run.name} ({data_used(workspace, run)})"
    return Table("bases", title, columns, [], [*labels.notes, *notes]), extras


def best_first(bases: Iterable[int], cells: Mapping[str, Extra]) -> list[int]:
    """By the score of the rule where there is one, then by grade, then by the labeller's score."""
    order, scores = sorted(bases, key=cells["score"].__getitem__, reverse=True), cells["rule_score"]
    order.sort(key=lambda base: (2 if scores[base] is None else -scores[base], GRADE_RANKS[cells["grade"][base]]))
    return order


def bases_table(workspace: Workspace, run: RunItem) -> Table:
    (outline, extras), rows = bases_outline(workspace, run), list(BaseRows(workspace, run))
    for key, values in extras.items():
        for row in rows:
            row[key] = values[row["base"]]
    return replace(outline, rows=rows)


def _notes(workspace: Workspace, run: RunItem) -> list[str]:
    labels = StoredLabels(workspace, run)
    named = "Bases are named by phrases. Strong and weak count only their concepts."
    return [*run.facts.notes, *labels.notes, *[named] * (run.facts.unit == "sentence" and labels.has_rules)]


LOSS_RECOVERED = Column(
    "loss_recovered", "Loss recovered", "float", "Share of the model's loss that survives the reconstruction.", ".1%"
)


def runs_table(workspace: Workspace, runs: list[RunItem], more_notes: Sequence[str] = ()) -> Table:
    columns = [
        Column("run", "Run", link="run"),
        Column("data", "Data", help="The vectors and knowledge base that it was made from."),
        Column("method", "Method"),
        Column("bases", "Bases", "int"),
        STRONG,
        WEAK,
        Column("labelled", "Labelled", "int", hidden=True),
        Column("lambda", "λ", "float", "The sparsity penalty.", ".3g"),
        Column("nonzeros", "Nonzeros", "float", "Active bases a word, on average.", ".1f"),
        Column("dead", "dead", "int", hidden=True),
        Column("dense", "dense", "int", hidden=True),
        replace(LOSS_RECOVERED, hidden=True),
    ]
    rows = [
        {
            "run": run.name,
            "data": data_used(workspace, run),
            **StoredLabels(workspace, run).counts,
            "lambda": run.facts.penalty,
            "method": run.facts.method,
            "bases": run.facts.features or run.facts.bases,
            "nonzeros": run.facts.nonzeros,
            "dead": run.facts.dead,
            "dense": run.facts.dense,
            "loss_recovered": run.facts.loss_recovered,
        }
        for run in runs
    ]
    notes = [f"{run.name}: {note}" for run in runs for note in _notes(workspace, run)] + run_caveats(workspace, *runs)
    return Table("runs", "Runs", columns, rows, [*notes, *more_notes])


def list_bases(workspace: Workspace, settings: RunSettings, progress: Progress) -> list[Table]:
    return [bases_table(workspace, workspace.item(RunItem, settings.run))]


def annotate(workspace: Workspace, settings: NoteSettings, progress: Progress) -> list[Table]:
    labels = StoredLabels(workspace, run := workspace.item(RunItem, settings.run))
    labels.mark(settings.base, settings.star, settings.label, settings.note)
    columns = [BASE, Column("starred", "Star", "bool"), Column("own_label", "Your label"), Column("note", "Note")]
    row = {"base": settings.base, **labels.marks[settings.base]}
    tried, notes = _scored(labels, settings.base, progress) if settings.label and settings.score else ([], [])
    return [Table("note", f"Your marks in {run.name}", columns, [row], notes), *tried]


def _scored(labels: StoredLabels, base: int, progress: Progress) -> tuple[list[Table], list[str]]:
    """The label has been saved by now, so whatever goes wrong is only a note."""
    if not labels.has_rules:
        return [], []
    try:
        from engine.operations.explore.rule_trial import own_rule_tables  # Loads NumPy.

        return own_rule_tables(labels.workspace, labels.run, base, progress)
    except Exception as error:
        return [], [f"The label was saved, but not scored. {explain(error).message}"]
