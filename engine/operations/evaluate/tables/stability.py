"""Whether two runs found the same bases, beside how well each finds its own again from another seed."""

from dataclasses import replace
from functools import cache
from itertools import combinations
from statistics import fmean, median

from engine.core.tables import Column, Row
from engine.operations.evaluate.comparison import RUN, Comparison, Content
from engine.operations.evaluate.run_matching import Matcher
from engine.operations.runs.seeds import is_seeded, same_seed_warnings, share_a_seed
from engine.store.items import RunItem
from engine.store.labels import StoredLabels

CLOSE = 0.7
# Learning a dictionary again takes as long as a build, so it is done only for this table alone, of so few runs.
MAX_RELEARNED = 4

_COLUMNS = [
    RUN,
    Column("other", "Against"),
    Column("mean", "Mean", "float", "Mean cosine of matched bases' coefficients, over the words of both runs."),
    Column("floor", "Seed floor", "float", "Mean, of each run with itself under another seed; the average of the two."),
    Column("reseeded", "Reseeded", "float", "For runs that share a seed: Mean when the first has another."),
    Column("median", "Median", "float", "Median cosine of the matched bases."),
    Column("close", "Close", "float", f"Share of pairs with a cosine of at least {CLOSE}.", ".1%"),
    Column("same_concept", "Same concept", "float", "Share of pairs whose labels have a concept in common.", ".1%"),
    Column("matched", "Pairs", "int", "Bases matched one to one. Dead ones are left out."),
]


def stability(comparison: Comparison) -> Content:
    items, rows = comparison.items, list[Row]()
    if len(items) < 2:
        return _COLUMNS, [], ["Stability compares two runs. Build another with a different seed."]
    is_thorough = len(items) <= MAX_RELEARNED and getattr(comparison.settings, "table", "") == "stability"
    matcher = Matcher(comparison)
    concepts = {
        item: [{*base["concepts"]} for base in StoredLabels(comparison.workspace, item).bases()] for item in items
    }

    @cache
    def floor(item: RunItem) -> float | None:
        return matcher.reseeded(item, item, may_learn=is_thorough) if is_seeded(item) else None

    for place, first in enumerate(items):
        for second, pairs in matcher.matches(first, items[place + 1 :]).items():
            cosines, ours, theirs = [cosine for _, _, cosine in pairs], concepts[first], concepts[second]
            rows.append(
                {
                    "run": first.name,
                    "other": second.name,
                    "matched": len(pairs),
                    "mean": fmean(cosines),
                    "median": median(cosines),
                    "close": fmean([cosine >= CLOSE for cosine in cosines]),
                    "same_concept": fmean([not ours[a].isdisjoint(theirs[b]) for a, b, _ in pairs]),
                }
            )
    for row, (first, second) in zip(rows, combinations(items, 2), strict=True):
        is_flattered = is_thorough and share_a_seed(first, second)
        row["reseeded"] = matcher.reseeded(first, second, may_learn=True) if is_flattered else None
        floors = [value for item in (first, second) if (value := floor(item)) is not None]
        row["floor"] = fmean(floors) if floors else None
    notes = ["A Mean near the seed floor is as alike as two dictionaries get. “diff” tests what the models lack."]
    notes += same_seed_warnings(combinations(items, 2))
    if has_reseeded := any(row["reseeded"] is not None for row in rows):
        notes.append("For those, read Reseeded in place of Mean.")
    if any(is_seeded(item) and floor(item) is None for item in items):
        notes.append(f"For the other floors, build other seeds, or ask for this table of up to {MAX_RELEARNED} runs.")
    return [replace(each, hidden=each.key == "reseeded" and not has_reseeded) for each in _COLUMNS], rows, notes
