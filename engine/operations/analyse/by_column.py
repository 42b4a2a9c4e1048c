"""`contrast --by`: the bases that mark out each class of a column, and how much of it they explain."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.core.arrays import Sparse
from engine.core.progress import Progress
from engine.core.tables import Chart, Column, Row, Table
from engine.core.text import counted
from engine.evaluation.column_bases import Choice, Chooser, Cuts, fisher_p, holm
from engine.operations.analyse.base_rows import LEVEL, briefly
from engine.operations.analyse.column_targets import Classes, Numbers, Targets
from engine.operations.analyse.column_texts import MAX_DENSE_CELLS
from engine.operations.analyse.settings import ContrastSettings
from engine.operations.explore.cached_run import CachedRun, base_columns
from engine.operations.runs.listing import BASE, GRADE, LABEL, TOP_WORDS
from engine.store.data_warnings import require_all_activations

# Each class gets the first number of bases, or its share of the second if that is more.
BASES_PER_CLASS, SHARED_BASES = 3, 20
GRID_BASES = 100
# A model of all the bases takes time in the square of their number.
PROBED_BASES = 4_096

_CLASS = Column("class", "Class")
_P = Column("p", "p", "float", "Of the unseen texts, corrected for every row here.", ".1g", lower_is_better=True)
_DIFFERENCES = {
    Classes: "The base's mean activation in the class, less that in the other texts.",
    Numbers: "The column's mean in the texts that the base marks, less that in the others.",
}
_DETAILS = [
    Column("amounts", "Amounts", help="The amounts that the base was tested on marking."),
    Column("example", "Example", help="The text of the class in which the base is strongest.", marks="marks"),
    Column("recall", "Recall", "float", "The share of the class's texts that the base marks.", ".0%"),
    Column("precision", "Precision", "float", "The share of the texts that it marks which are in the class.", ".0%"),
    Column("repeats", "Repeated by", "list", "Bases that were passed over, as they fire where this one does."),
    Column("marks", "marks", "list", hidden=True),
    Column("cut", "cut", "float", hidden=True),
    Column("significant", "significant", "bool", hidden=True),
]


def contrast_by_column(run: CachedRun, settings: ContrastSettings, progress: Progress) -> list[Table]:
    column = run.columns.named(settings.by or "")
    require_all_activations(run.item)
    progress.stage("Gathering the texts")
    is_numeric = column.is_numeric if settings.numeric is None else settings.numeric
    targets = (Numbers if is_numeric else Classes)(run, column, settings.seed)
    most = settings.top or max(BASES_PER_CLASS, SHARED_BASES // len(targets.names))
    codes = targets.texts.codes().tocsc()
    choices, scores = _choose(codes, targets, most, progress, "bases")
    rows = list(_tested(run, codes, targets, choices))
    for row, p in zip(rows, holm(np.array([row["p"] for row in rows])).tolist(), strict=True):
        row |= {"p": p, "significant": p <= LEVEL}
    # Of a column of yes and no, often only one class has anything to show.
    telling = {row["class"] for row in rows if row["significant"]}
    rows.sort(key=lambda row: row["class"] not in telling and not targets.may_fall)
    return [
        _bases_table(run, targets, rows),
        *_score_tables(run, codes, targets, scores, most, progress),
        _grid(codes, targets, rows),
    ]


def _choose(
    features: Sparse, targets: Targets, most: int, progress: Progress, kind: str
) -> tuple[list[Choice], list[float]]:
    """For each target, the features that the choosing texts suggest, and their score on the reported ones."""
    choosing, reported = targets.texts.parts
    chooser, unseen, choices, scores = Chooser(features[choosing]), features[reported].tocsc(), [], []
    progress.stage(f"Choosing {kind}", len(targets.names))
    for target in targets:
        choices.append(choice := chooser.choose(target[choosing], most, targets.may_fall))
        scores.append(targets.score(choice.predict(unseen), target[reported]))
        progress.advance()
    return choices, scores


def _tested(run: CachedRun, codes: Sparse, targets: Targets, choices: list[Choice]) -> Iterator[Row]:
    (choosing, reported), bases = targets.texts.parts, run.bases()
    for name, target, choice in zip(targets.names, targets, choices, strict=True):
        for base, sign, repeats in zip(choice.features, choice.signs, choice.repeats, strict=True):
            strengths = codes[:, [base]].toarray()[:, 0]
            cuts = Cuts.best(strengths[choosing], target[choosing], sign)
            marked, wanted = cuts.sides(strengths[reported], target[reported])
            shown, difference = targets.describe(name, sign, strengths[reported], marked, target[reported])
            hits = np.count_nonzero(marked & wanted)
            yield {
                **briefly(bases[base]),
                **targets.texts.example(base, strengths, on_side := cuts.sides(strengths, target)[1]),
                "amounts": targets.amounts(on_side),
                "class": shown,
                "difference": difference,
                "p": fisher_p(marked, wanted),
                "recall": float(hits / wanted.sum()) if wanted.any() else None,
                "precision": float(hits / marked.sum()) if marked.any() else None,
                "repeats": list(map(str, repeats)),
                "cut": cuts.feature,
            }


def _bases_table(run: CachedRun, targets: Targets, rows: list[Row]) -> Table:
    texts, significant = targets.texts, sum(row["significant"] for row in rows)
    counts = [len(texts.numbers[part]) for part in texts.parts]
    notes = [
        f"Chosen on {counts[0]:,} texts and reported on {counts[1]:,} others, where {significant:,} of these "
        f"{len(rows):,} are significant at {LEVEL:.0%}.",
        *targets.notes,
        *texts.notes,
    ]
    if texts.is_pooled:
        notes += [f"A base's activation in a text is its highest on any {run.rows.unit}.", *texts.thinning]
    difference = Column("difference", "Difference", "float", _DIFFERENCES[type(targets)], "+.3g")
    unwanted = ["recall", "precision"] if targets.may_fall else ["amounts"]
    unwanted += ["repeats"] * (not any(row["repeats"] for row in rows))
    columns = [
        replace(each, hidden=each.hidden or each in (GRADE, TOP_WORDS) or each.key in unwanted)
        for each in (_CLASS, *base_columns(difference, _P, *_DETAILS))
    ]
    title = f"Bases of {run.item.name} by “{targets.column.name}”"
    return Table("contrast", title, columns, rows, notes, Chart("bars", "", ["difference"]))


def _score_tables(
    run: CachedRun, codes: Sparse, targets: Targets, scores: list[float], most: int, progress: Progress
) -> list[Table]:
    """The same score for the bases, for as many words, for all bases, for the dense rows and for a blind guess."""
    texts, unseen = targets.texts, [target[targets.texts.parts[1]] for target in targets]
    progress.stage("Counting words")
    has_word, words = texts.words()
    word_choices, word_scores = _choose(has_word, targets, most, progress, "words")
    found = {"bases": scores, "words": word_scores}
    progress.stage("Fitting linear models")
    if codes.shape[1] <= PROBED_BASES and codes.shape[0] * codes.shape[1] <= MAX_DENSE_CELLS:
        found["all_bases"] = list(map(targets.score, targets.probe(codes.toarray()), unseen))
    if run.item.has_vectors and run.rows.is_whole:
        found["dense"] = list(map(targets.score, targets.probe(texts.dense()), unseen))
    found["chance"] = [targets.score(np.zeros(len(target)), target) for target in unseen]
    each = " for each class" * (not targets.may_fall)
    what = {
        "bases": f"Up to {counted(most, 'base')}{each}",
        "words": f"Up to {counted(most, 'word')} or pairs of words{each}",
        "all_bases": f"All {codes.shape[1]:,} bases",
        "dense": f"All {run.rows.dimensions:,} dimensions of the dense rows",
        "chance": "Nothing: a blind guess",
    }
    score = Column("score", targets.score_name, "bar", "On the unseen texts, as a mean over any classes. 1 is perfect.")
    means = [{"predictor": key, "from": what[key], "score": float(np.mean(found[key]))} for key in found]
    columns = [Column("predictor", "predictor", hidden=True), Column("from", "Predicted from"), score]
    is_spread = np.mean(found.get("all_bases", 0)) > np.mean(scores) + 0.15
    notes = ["The column is spread over more bases than these. Raise “top” to see them."] * bool(is_spread)
    by_class = [
        {"class": name, **{key: found[key][at] for key in found}, "chosen_words": [words[n] for n in choice.features]}
        for at, (name, choice) in enumerate(zip(targets.names, word_choices, strict=True))
    ]
    measures = [Column(key, key.replace("_", " ").capitalize(), "float", f"{what[key]}.", "z.2f") for key in found]
    class_columns = [_CLASS, *measures, Column("chosen_words", "Chosen words", "list")]
    chart = Chart("bars", "class", [key for key in found if key in ("bases", "words", "dense")])
    return [
        Table("explained", f"How well “{targets.column.name}” is predicted", columns, means, notes, leads=True),
        Table("scores", f"{targets.score_name}{each}", class_columns, by_class, chart=chart),
    ]


def _grid(codes: Sparse, targets: Targets, rows: list[Row]) -> Table:
    """As many of each class's first bases as there is room for, against the classes or the ranges of the numbers."""
    depth, by_class = max(1, GRID_BASES // len(targets.names)), dict[str, list[Row]]()
    for row in rows:
        by_class.setdefault(row["class"], []).append(row)
    bases: dict[int, Row] = {}
    for row in (row for own in by_class.values() for row in own[:depth]):
        bases.setdefault(row["base"], row)
    column, reported = targets.column, targets.texts.parts[1]
    names, groups = column.groups(targets.may_fall)
    groups = groups[targets.texts.numbers[reported]]
    sizes = np.bincount(groups, minlength=len(names))
    keys = {at: f"{column.name}={names[at]}" for at in np.flatnonzero(sizes).tolist()}
    shaded = []
    for base, row in bases.items():
        counts = np.bincount(groups, codes[:, [base]].toarray()[reported, 0] > row["cut"], len(names))
        shares = {key: float(counts[at] / sizes[at]) for at, key in keys.items()}
        shaded.append({"base": base, "shown_label": row["shown_label"], **shares})
    columns = [
        BASE,
        LABEL,
        *(
            Column(key, names[at], "float", f"The share of “{names[at]}” that the base marks.", ".0%", is_shaded=True)
            for at, key in keys.items()
        ),
    ]
    title = f"Share of the texts of each “{column.name}” that a base marks"
    return Table("classes", title, columns, shaded, chart=Chart("grid", "", list(keys.values())))
