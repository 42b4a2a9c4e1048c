"""What an edit does to association and similarity, beside the same edit of random bases."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.coding.coder import SAMPLE_ROWS
from engine.core.arrays import Floats, Ints, drawn, unit_rows
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.tables import Column, Row, Table
from engine.evaluation.association import own_effect_size, separability, weat_effect_size, weat_gap
from engine.evaluation.decomposition import Decomposed
from engine.operations.analyse.contrast import two_sets
from engine.operations.analyse.settings import EditSettings
from engine.operations.analyse.texts import look_up
from engine.operations.explore.cached_run import CachedRun
from engine.vectors.pair_scores import cosines, spearman
from engine.vectors.word_pairs import read_pairs

# Of each set. The classifier's cost is cubic in it, and it is fitted again for every draw.
MAX_CLASSIFIED = 200
FEWEST_PAIRS = 3

_COLUMNS = [
    Column("measure", "Measure"),
    Column("before", "Before", "float"),
    Column("after", "After", "float"),
    Column("random", "Random", "float", "After the same edit of as many bases drawn at random; the mean of the draws."),
    Column("random_sd", "±", "float", "Standard deviation over the draws."),
    Column("used", "In use", "float", "The same, with other bases drawn as heavily as the measured words use them."),
    Column("used_sd", "±", "float", "Standard deviation over the draws."),
    Column("key", "key", hidden=True),
]


@dataclass(frozen=True)
class Measure:
    key: str
    title: str
    # `score` is given the vectors of each of these.
    sets: list[Decomposed]
    score: Callable[..., float | None]


def measures_for(run: CachedRun, settings: EditSettings, progress: Progress) -> tuple[list[Measure], list[str]]:
    """The measures that the settings allow, and notes on them."""
    measures, notes = _association(run, settings, progress) if settings.words else ([], [])
    for path in settings.pairs:
        pairs = read_pairs(run.workspace.fetch(path, progress), progress)
        found = [run.rows.look_up(words, progress) for words in (pairs.first, pairs.second)]
        notes += [f"{pairs.name}: {note}" for each in found for note in each.notes]
        first, second = (run.parts(each.entries) for each in found)
        has_first, has_second = (np.array(each.names) != "" for each in found)
        ratings = np.array(pairs.scores)[has_first & has_second]
        if len(ratings) < FEWEST_PAIRS:
            raise InputError("Too few pairs", f"{pairs.name} has {len(ratings)} with vectors. Check its language.")
        sets = [first[np.flatnonzero(has_second[has_first])], second[np.flatnonzero(has_first[has_second])]]
        measures.append(Measure("similarity", pairs.name, sets, _similarity(ratings)))
        notes.append(f"{pairs.name}: Spearman's ρ on {len(ratings):,} of its {len(pairs.scores):,} pairs.")
    if missing := [name for name in ("words", "targets", "pairs") if not getattr(settings, name)]:
        offers = {
            "words": "“words” and “against” for their association",
            "targets": "“targets” and “other-targets” for WEAT",
            "pairs": "“pairs” for similarity scores",
        }
        notes.append(f"To measure more, give {'; '.join(offers[name] for name in missing)}.")

    sample = run.parts(run.rows.row_entries(np.sort(drawn(run.rows.usable, SAMPLE_ROWS, 0))))
    original = unit_rows(sample.vectors[sample.vectors.any(axis=1)])

    def likeness(vectors: Floats) -> float:
        return float(np.vecdot(unit_rows(vectors[sample.vectors.any(axis=1)]), original).mean())

    return [*measures, Measure("cosine", "Cosine with original", [sample], likeness)], notes


def _association(run: CachedRun, settings: EditSettings, progress: Progress) -> tuple[list[Measure], list[str]]:
    lists = list(two_sets(run, settings.words, settings.against, 2, progress))
    sets, random = [each.parts for each in lists], np.random.default_rng(settings.seed)
    fewer = [each[random.permutation(len(each.vectors))[:MAX_CLASSIFIED]] for each in sets]
    measures = [
        Measure("association", "Effect size, two sets", sets, own_effect_size),
        Measure("separability", "Told apart (AUC)", fewer, separability),
    ]
    notes = ["Told apart: how often a classifier orders two unseen words, one of each set, rightly. Chance is 0.5."]
    if settings.targets:
        lists += [
            look_up(run, "targets", settings.targets, 1, progress),
            look_up(run, "other-targets", settings.other_targets, 1, progress),
        ]
        four = [lists[2].parts, lists[3].parts, *sets]
        measures[:0] = [
            Measure("weat", "WEAT effect size", four, weat_effect_size),
            Measure("weat_gap", "WEAT gap", four, weat_gap),
        ]
    return measures, [*notes, *(note for each in lists for note in each.notes)]


def _similarity(ratings: Floats) -> Callable[[Floats, Floats], float | None]:
    places = np.arange(len(ratings))
    return lambda first, second: spearman(cosines(np.r_[first, second], places, places + len(places)), ratings)


def effects_table(
    run: CachedRun, measures: list[Measure], bases: Ints, factors: Floats, settings: EditSettings, progress: Progress
) -> Table:
    random, rows = np.random.default_rng(settings.seed), []
    is_alive = (np.bincount(run.codes.indices, minlength=run.item.facts.bases) > 0).astype(float)

    def score(measure: Measure, chosen: Ints) -> float | None:
        directions = run.directions(chosen)
        return measure.score(*(each.edited(chosen, factors, directions) for each in measure.sets))

    progress.stage("Editing random bases", 2 * len(measures))
    for measure in measures:
        before = measure.score(*(each.vectors for each in measure.sets))
        row: Row = {"key": measure.key, "measure": measure.title, "before": before, "after": score(measure, bases)}
        # Most bases are active in none of a few words, so those that are make the harder control.
        use = np.sum([each.codes.sum(axis=0) for each in measure.sets], axis=0)
        for key, weights in (("random", is_alive), ("used", use)):
            draws = _draws(weights, bases, settings.draws, random)
            scores = [value for chosen in draws if (value := score(measure, chosen)) is not None]
            spread = (float(np.mean(scores)), float(np.std(scores, ddof=1))) if scores[1:] else (None, None)
            row[key], row[f"{key}_sd"] = spread
            progress.advance()
        rows.append(row)
    note = f"Random and In use edit as many other bases, {settings.draws:,} times: any, or those that the words use."
    return Table("edit", f"{settings.name} against the original vectors", _COLUMNS, rows, [note])


def _draws(weights: Floats, edited: Ints, count: int, random: np.random.Generator) -> list[Ints]:
    """Sets of as many bases as were edited, from among the others; none if there are too few."""
    weights = np.array(weights, float)
    weights[edited] = 0
    if np.count_nonzero(weights) < len(edited):
        return []
    return [random.choice(len(weights), len(edited), replace=False, p=weights / weights.sum()) for _ in range(count)]
