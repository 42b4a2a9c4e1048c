"""What the label scores would be without sparsity, without meaning, or with other test words."""

from dataclasses import replace
from functools import partial
from statistics import mean, stdev

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Sparse
from engine.core.tables import Column, Row
from engine.labels.random_bases import shuffled
from engine.labels.records import LABELS_VERSION, Scores
from engine.labels.settings import LabelSettings
from engine.labels.top_words import TopWords
from engine.operations.evaluate.comparison import RUN, Comparison, Content
from engine.operations.evaluate.tables.labels import CHANCE, HELDOUT_MAP, MAP, TAB, TAC
from engine.operations.labels.labelling import random_bases, scorer_for
from engine.store.items import RunItem
from engine.store.labels import LABELS_PREFIX, StoredLabels
from engine.store.run import Run


def ends_of_dimensions(dense: Floats, active: int) -> Sparse:
    """Two bases for each dimension: the `active` words furthest above its mean, and those furthest below."""
    rows, values = [], []
    for dimension in dense.T:
        centred = dimension - dimension.mean()
        for side in (centred, -centred):
            rows.append(np.sort(np.argpartition(-side, active - 1)[:active]))
            values.append(side[rows[-1]].clip(min=0))
    parts = np.concatenate(values), np.concatenate(rows), np.arange(len(rows) + 1) * active
    ends = sparse.csc_array(parts, shape=(len(dense), len(rows))).tocsr()
    ends.eliminate_zeros()
    return ends


def _key(item: RunItem, name: str) -> str:
    """Relabelling drops these keys. The settings are in them too, since it may happen while one is computed."""
    return f"{LABELS_PREFIX}{name}/{LabelSettings.from_values(item.settings).record()}"


def _score_baselines(run: Run) -> dict[str, Scores]:
    settings, codes = LabelSettings.from_values(run.item.settings), run.codes[run.shown_rows]
    scorer = scorer_for(run, settings)
    calibration = scorer.calibrate(random_bases(run, settings.seed))
    # A fresh draw, since those that set the bar pass it at a fixed rate.
    others = {**random_bases(run, settings.seed, draw=1), "shuffled": shuffled(codes, settings.seed)}
    if run.vectors:
        others["dense"] = ends_of_dimensions(run.dense(run.shown_rows), max(1, round(codes.nnz / codes.shape[1])))
    if not StoredLabels(run.workspace, run.item).is_graded:
        others = {"sparse": codes, **others}
    return {name: scorer.assess(each, calibration).scores for name, each in others.items()}


def baselines(comparison: Comparison) -> Content:
    columns = [
        RUN,
        Column("codes", "Codes", help="The run's own, random bases, its own with words shuffled, or dense dimensions."),
        Column("confident_share", "Strong", "float", "Share of bases with a strong label.", ".1%"),
        *(replace(column, is_score=False) for column in (MAP, HELDOUT_MAP, TAB, TAC)),
        replace(CHANCE, hidden=True),
    ]
    rows = []
    for item in comparison.items:
        others = comparison.stored(
            item, _key(item, "baselines"), LABELS_VERSION, "Scoring the baselines", _score_baselines
        )
        for name, scores in {"sparse": StoredLabels(comparison.workspace, item).scores, **others}.items():
            rows.append({"run": item.name, "codes": name, **scores})
    notes = [
        "Random directions have the vectors' covariance, and Gaussian ones none. Both are encoded like the run.",
        "Each end of a dense dimension counts as a base, with as many words as an average base.",
    ]
    return columns, rows, notes + _fresh_label_notes(comparison)


def _fresh_label_notes(comparison: Comparison) -> list[str]:
    ungraded = [item.name for item in comparison.items if not StoredLabels(comparison.workspace, item).is_graded]
    return [f"{name} is not yet graded. These are the figures that relabelling it would give." for name in ungraded]


def _score_splits(count: int, run: Run) -> list[dict[str, float]]:
    settings = LabelSettings.from_values(run.item.settings)
    scorer, top = scorer_for(run, settings), TopWords(run.codes[run.shown_rows])
    spelled = [bool(each["pattern"]) and not each["concepts"] for each in StoredLabels(run.workspace, run.item).bases()]
    found = (scorer.refit(top, spelled, settings.seed + split).retrieval for split in range(count))
    return [{key: float(values.mean()) if len(values) else 0.0 for key, values in vars(each).items()} for each in found]


def splits(comparison: Comparison) -> Content:
    count, measures = comparison.settings.splits, (MAP, HELDOUT_MAP, TAB, TAC)
    columns = [RUN]
    for column in measures:
        columns += [column, Column(f"{column.key}_sd", "±", "float", "Sample standard deviation over the splits.")]
    rows = []
    for item in comparison.items:
        scores = comparison.stored(
            item, _key(item, f"splits/{count}"), LABELS_VERSION, "Scoring splits", partial(_score_splits, count)
        )
        row: Row = {"run": item.name}
        for column in measures:
            values = [each[column.key] for each in scores]
            row |= {column.key: mean(values), f"{column.key}_sd": stdev(values)}
        rows.append(row)
    note = f"Means over {count} splits of each concept's words; the first is the run's own."
    return columns, rows, [note, *_fresh_label_notes(comparison)]
