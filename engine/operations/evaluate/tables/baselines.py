"""What the label scores would be without sparsity, without meaning, or with other test words."""

from functools import partial
from statistics import mean, stdev

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Sparse
from engine.core.tables import Column, Row
from engine.labels.fitting import Scorer
from engine.labels.ranking import shuffled
from engine.labels.records import LABELS_VERSION, Scores
from engine.labels.settings import LabelSettings
from engine.operations.evaluate.comparison import RUN, Comparison, Content
from engine.operations.evaluate.tables.labels import CHANCE, HELDOUT_MAP, MAP, TAB, TAC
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
    settings, codes = LabelSettings.from_values(run.item.settings), run.codes[run.vocabulary.rows]
    scorer = Scorer(run, settings)
    scores = {"shuffled": scorer.score(shuffled(codes, settings.seed))}
    if run.vectors:
        active = max(1, round(codes.nnz / codes.shape[1]))
        scores["dense"] = scorer.score(ends_of_dimensions(run.dense(run.vocabulary.rows), active))
    return scores


def baselines(comparison: Comparison) -> Content:
    columns = [
        RUN,
        Column("codes", "Codes", help="The run's own, the same with words shuffled, or the dense dimensions."),
        Column("confident_share", "Confident", "float", "Share of bases whose label is significant.", ".1%"),
        *(MAP, HELDOUT_MAP, CHANCE, TAB, TAC),
    ]
    rows = []
    for item in comparison.items:
        others = comparison.stored(
            item, _key(item, "baselines"), LABELS_VERSION, "Scoring the baselines", _score_baselines
        )
        for name, scores in {"sparse": StoredLabels(comparison.workspace, item).scores, **others}.items():
            rows.append({"run": item.name, "codes": name, **scores})
    return (
        columns,
        rows,
        [
            "Each end of a dense dimension counts as a base, with as many words as an average base.",
            "A base with no label scores 0, as nearly all shuffled ones should.",
        ],
    )


def _score_splits(count: int, run: Run) -> list[Scores]:
    settings, codes = LabelSettings.from_values(run.item.settings), run.codes[run.vocabulary.rows]
    scorer = Scorer(run, settings)
    return [scorer.score(codes, settings.seed + split) for split in range(count)]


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
            values = [each[column.key] for each in scores]  # type: ignore[literal-required]
            row |= {column.key: mean(values), f"{column.key}_sd": stdev(values)}
        rows.append(row)
    return columns, rows, [f"Means over {count} splits of each concept's words; the first is the run's own."]
