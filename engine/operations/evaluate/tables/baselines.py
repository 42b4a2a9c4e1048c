"""What the label scores would be without sparsity, without meaning, or with other test words."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import mean, stdev
from typing import Any

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Sparse
from engine.core.progress import Progress
from engine.core.tables import Column, Row
from engine.core.text import listed
from engine.core.threads import made_ahead, one_blas_thread, parallel_map
from engine.labels.calibration import Calibration
from engine.labels.random_bases import COVARIANCE, GAUSSIAN, WORDS, shuffled
from engine.labels.records import LABELS_VERSION, Scores
from engine.labels.retrieval import Retrieval
from engine.labels.scorer import Scorer
from engine.labels.settings import LabelSettings
from engine.labels.top_words import TopWords
from engine.operations.evaluate.comparison import RUN, Comparison, Content
from engine.operations.evaluate.tables.labels import CHANCE, HELDOUT_MAP, MAP, TAB, TAC
from engine.operations.labels.controls import controls, random_bases
from engine.operations.labels.labelling import scorer_for
from engine.store.items import RunItem
from engine.store.labels import LABELS_PREFIX, StoredLabels
from engine.store.run import Run

# Gives a JSON value for each of some runs that share a scorer, which it gets by a call.
Measure = Callable[[Callable[[], Scorer], list[Run], Progress], Iterator[tuple[RunItem, object]]]

# A memory bound: each holds a direction for every concept.
_SPLITS_AT_ONCE = 2
_MEASURES = (MAP, HELDOUT_MAP, TAB, TAC)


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
    return f"{LABELS_PREFIX}{name}/{_settings(item).record()}"


def _measured(comparison: Comparison, name: str, stage: str, measure: Measure) -> dict[RunItem, Any]:
    """A stored value for each run. Those that lack one are measured in groups that can share a scorer."""
    groups: dict[object, list[Run]] = {}
    for item in comparison.items:
        if comparison.workspace.result(item, _key(item, name), LABELS_VERSION) is None:
            groups.setdefault(_words_and_graph(run := comparison.run(item)), []).append(run)
    fresh = {}
    for shared, runs in groups.items():
        comparison.progress.stage(f"{stage} of {listed([run.item.name for run in runs])}", len(runs))
        scorer = partial(comparison.kept, shared, partial(scorer_for, runs[0], _settings(runs[0].item)))
        for item, value in measure(scorer, runs, comparison.progress):
            fresh[item] = comparison.workspace.cached(item, _key(item, name), LABELS_VERSION, lambda: value)  # noqa: B023
    stored = partial(comparison.workspace.result, version=LABELS_VERSION)
    return {item: fresh.get(item) or stored(item, _key(item, name)) for item in comparison.items}


def _settings(item: RunItem) -> LabelSettings:
    return LabelSettings.from_values(item.settings)


def _words_and_graph(run: Run) -> object:
    """Equal for runs whose scorers differ in nothing but the seed."""
    # A few vectors show whether the runs transform them alike.
    arrays = run.shown_rows, run.vocabulary.rows, run.vocabulary.ids, run.dense(run.shown_rows[:8])
    sources = run.rows.folder, run.item.inputs["kb"], run.item.label_language
    return *sources, replace(_settings(run.item), seed=0), *(array.tobytes() for array in arrays)


def _score_baselines(
    scorer: Callable[[], Scorer], runs: list[Run], progress: Progress
) -> Iterator[tuple[RunItem, object]]:
    """Scoring is mostly Python, so another thread encodes the random bases meanwhile."""
    runs = sorted(runs, key=lambda run: _settings(run.item).seed)
    # Two threads must not set and restore BLAS's count by turns.
    with one_blas_thread(), made_ahead(map(_meaningless_codes, runs), 1) as drawn:
        shared = scorer()
        for run, others in zip(runs, drawn, strict=True):
            yield run.item, _baselines_of(run, shared.with_seed(_settings(run.item).seed), others)
            progress.advance()


def _meaningless_codes(run: Run) -> dict[str, Sparse]:
    seed = _settings(run.item).seed
    # A fresh draw, since those that set the bar pass it at a fixed rate.
    fresh = random_bases(run, seed, draw=1, kinds=(WORDS, COVARIANCE, GAUSSIAN))
    return fresh | {"shuffled": shuffled(run.labelled_codes, seed)}


def _baselines_of(run: Run, scorer: Scorer, others: dict[str, Sparse]) -> dict[str, Scores]:
    settings, codes = scorer.settings, run.labelled_codes
    kept = StoredLabels(run.workspace, run.item).calibration()
    calibration = Calibration(**kept) if kept else scorer.calibrate(controls(run, settings.seed), TopWords(codes))
    if not kept:
        others = {"sparse": codes, **others}
    scores: dict[str, Any] = {name: scorer.assess(TopWords(each), calibration).scores for name, each in others.items()}
    for name, dense in run.dense_baseline(run.shown_rows).items():
        live = max(1, len(np.unique(codes.indices)))
        ends = ends_of_dimensions(dense, max(1, round(codes.nnz / live)))
        scores[name] = scorer.assess(TopWords(ends), calibration).scores
        # Every other row has the run's share of dead bases, which score 0.
        for key in ("confident_share", MAP.key, HELDOUT_MAP.key, TAB.key):
            scores[name][key] *= live / codes.shape[1]
    return scores


def baselines(comparison: Comparison) -> Content:
    columns = [
        RUN,
        Column("codes", "Codes", help="The run's own, random bases, its own with words shuffled, or dense dimensions."),
        Column("confident_share", "Strong", "float", "Share of bases with a strong label.", ".1%"),
        *(replace(column, is_score=False) for column in _MEASURES),
        replace(CHANCE, hidden=True),
    ]
    rows = []
    for item, others in _measured(comparison, "baselines", "Scoring the baselines", _score_baselines).items():
        for name, scores in {"sparse": StoredLabels(comparison.workspace, item).scores, **others}.items():
            rows.append({"run": item.name, "codes": name, **scores})
    notes = [
        "Random words are a dictionary with no training, whose atoms are rows of the data. Random directions have the "
        "vectors' covariance, and Gaussian ones none. All three are encoded like the run.",
        "Each end of a dense dimension counts as a base, with as many words as an average base.",
    ]
    return columns, rows, notes + _fresh_label_notes(comparison)


def _fresh_label_notes(comparison: Comparison) -> list[str]:
    older = [item.name for item in comparison.items if not StoredLabels(comparison.workspace, item).is_current]
    return [f"These are the figures that relabelling would give, not the stored ones: {listed(older)}."] * bool(older)


def _score_splits(
    count: int, scorer: Callable[[], Scorer], runs: list[Run], progress: Progress
) -> Iterator[tuple[RunItem, object]]:
    """Split by split, since making one costs more than scoring a run on it."""
    found: dict[RunItem, list[dict[str, float]]] = {}
    tasks: dict[int, list[tuple[RunItem, TopWords, list[bool]]]] = {}
    for run in runs:
        labels, top, seed = (
            StoredLabels(run.workspace, run.item),
            TopWords(run.labelled_codes),
            _settings(run.item).seed,
        )
        spelled = [bool(each["pattern"]) and not each["concepts"] for each in labels.given_bases()]
        # The first split is the run's own, whose scores it has already.
        own: Any = labels.scores
        found[run.item] = [{column.key: own[column.key] for column in _MEASURES}] if labels.is_current else []
        for split in range(len(found[run.item]), count):
            tasks.setdefault(seed + split, []).append((run.item, top, spelled))

    def score(shared: Scorer, seed: int) -> list[tuple[RunItem, Retrieval]]:
        own = shared.apart()
        return [(item, own.refit(top, spelled, seed).retrieval) for item, top, spelled in tasks[seed]]

    for scored in parallel_map(partial(score, scorer()), sorted(tasks), _SPLITS_AT_ONCE):
        for item, retrieval in scored:
            found[item].append({key: float(each.mean()) if len(each) else 0.0 for key, each in vars(retrieval).items()})
        progress.advance(len(runs) / len(tasks))
    yield from found.items()


def splits(comparison: Comparison) -> Content:
    count = comparison.settings.splits
    columns = [RUN]
    for column in _MEASURES:
        columns += [column, Column(f"{column.key}_sd", "±", "float", "Sample standard deviation over the splits.")]
    rows = []
    for item, scores in _measured(
        comparison, f"splits/{count}", "Scoring splits", partial(_score_splits, count)
    ).items():
        row: Row = {"run": item.name}
        for column in _MEASURES:
            values = [each[column.key] for each in scores]
            row |= {column.key: mean(values), f"{column.key}_sd": stdev(values)}
        rows.append(row)
    note = f"Means over {count} splits of each concept's words; the first is the run's own."
    return columns, rows, [note, *_fresh_label_notes(comparison)]
