"""Which dictionary is best, when each setting was built with several seeds."""

import re
from dataclasses import dataclass, field
from statistics import mean

from engine.core.tables import Column, Row
from engine.core.text import listed
from engine.evaluation.paired import estimate, paired_gap
from engine.operations.evaluate.comparison import Comparison, Content
from engine.operations.evaluate.fit_columns import EXPLAINED, NONZEROS, SERIES, series_names
from engine.operations.evaluate.settings import SCORES
from engine.operations.runs.seeds import is_seeded, recipe
from engine.store.data_warnings import require_all_activations
from engine.store.items import RunItem
from engine.store.labels import StoredLabels

# A dictionary that explains this much more of the variance fits better in a way that matters.
FIT_MARGIN = 0.02


@dataclass
class _Setting:
    first: RunItem
    # Both by seed.
    scores: dict[int, float] = field(default_factory=dict)
    fits: dict[int, Row] = field(default_factory=dict)


def _columns(score: str) -> list[Column]:
    return [
        Column("setting", "Setting", help="Runs that differ only in their seed."),
        Column("verdict", "Verdict", help="A setting wins if it is significantly ahead of all, and fits as well."),
        Column("score", SCORES[score], "float", "The mean over the seeds.", is_score=True),
        NONZEROS,
        EXPLAINED,
        Column("gap", "Gap", "float", "Its score less the best setting's, seed by seed.", "+.3f"),
        Column("gap_low", "from", "float", "Lower end of its 95% interval, widened for picking the best.", "+.3f"),
        Column("gap_high", "to", "float", "Upper end. Below 0, the setting is significantly behind.", "+.3f"),
        *(Column(key, key, "float", hidden=True) for key in ("low", "high")),
        Column("seeds", "seeds", "int", hidden=True),
        Column("run", "run", hidden=True),
        SERIES,
    ]


def seeds(comparison: Comparison) -> Content:
    key, by_recipe = comparison.settings.score, dict[str, _Setting]()
    require_all_activations(*comparison.items if key in ("tab", "tac") else ())
    for item in comparison.items:
        setting, seed = by_recipe.setdefault(recipe(item), _Setting(item)), item.settings["seed"]
        setting.scores[seed] = StoredLabels(comparison.workspace, item).scores[key]  # type: ignore[literal-required]
        setting.fits[seed] = comparison.fit(item)
    settings = sorted(by_recipe.values(), key=lambda setting: -mean(setting.scores.values()))
    series = series_names(comparison.items)
    rows: list[Row] = [_row(each, settings[0], len(settings)) | {"series": series[each.first]} for each in settings]
    notes = [_judge(rows, SCORES[key])]
    if any(row["seeds"] > 1 for row in rows):
        notes.append("A seed picks the dictionary and the test words. The intervals hold for these vectors and graph.")
        if fixed := [row["setting"] for row, each in zip(rows, settings, strict=True) if not is_seeded(each.first)]:
            notes.append(f"These have one dictionary whatever the seed: {listed(fixed)}.")
    if len({(item.inputs.get("vectors"), item.inputs["kb"]) for item in comparison.items}) > 1:
        notes.append("These runs differ in their vectors or knowledge base, which moves the scores too.")
    return _columns(key), rows, notes


def _row(setting: _Setting, best: _Setting, settings: int) -> Row:
    score, name = estimate(list(setting.scores.values())), setting.first.name
    gap = (None,) * 3 if setting is best else paired_gap(setting.scores, best.scores, settings)
    fits = {key: [fit[key] for fit in setting.fits.values()] for key in (NONZEROS.key, EXPLAINED.key)}
    return {
        "setting": re.sub(r"-s\d+$", "", name) if len(setting.scores) > 1 else name,
        "run": name,
        "seeds": len(setting.scores),
        **dict(zip(("score", "low", "high", "gap", "gap_low", "gap_high"), (*score, *gap), strict=True)),
        **{key: None if None in values else mean(values) for key, values in fits.items()},
    }


def _judge(rows: list[Row], score: str) -> str:
    """Give each row its verdict, and say who wins. A higher score that was bought with a worse fit is no win."""
    best, others = rows[0], rows[1:]
    for row in others:
        fits_better = (row[EXPLAINED.key] or 0) > (best[EXPLAINED.key] or 1) + FIT_MARGIN
        behind = "fits better" if fits_better else "behind"
        row["verdict"] = "untested" if row["gap_high"] is None else behind if row["gap_high"] < 0 else "tied"
    untested, tied, closer = (
        [row for row in others if row["verdict"] == verdict] for verdict in ("untested", "tied", "fits better")
    )
    unknown = [row["setting"] for row in rows if row[EXPLAINED.key] is None]
    lead = "top score" if closer or unknown else "wins"
    best["verdict"] = "untested" if untested or not others else "tied" if tied else lead
    name = best["setting"]
    if not others:
        return "There is only one setting, and so nothing to beat."
    if untested:
        return "Nobody wins yet: a gap can be tested only on two or more seeds in common. Use “study --seeds 5”."
    if tied:
        return f"Nobody wins: {name} is not significantly ahead of {listed([row['setting'] for row in tied])}."
    if closer:
        rival = closer[0]
        return (
            f"Nobody wins outright: {name} has significantly the highest {score}, but it explains "
            f"{best[EXPLAINED.key]:.0%} of the variance with {best['nonzeros']:.0f} nonzeros, and {rival['setting']} "
            f"explains {rival[EXPLAINED.key]:.0%} with {rival['nonzeros']:.0f}."
        )
    if unknown:
        return f"Nobody wins outright: {name} has significantly the highest {score}, but {listed(unknown)} has no fit."
    return f"{name} wins: it has significantly the highest {score}, and no other setting fits clearly better."
