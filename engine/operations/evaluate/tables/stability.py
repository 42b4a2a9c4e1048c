"""Whether two runs found the same bases."""

from itertools import combinations
from statistics import mean, median

from engine.core.tables import Column
from engine.evaluation.matching import Profiles, match_bases
from engine.evaluation.shared_words import rows_in
from engine.operations.evaluate.comparison import RUN, Comparison, Content
from engine.store.items import RunItem
from engine.store.labels import StoredLabels
from engine.store.run import Run

CLOSE = 0.7


def stability(comparison: Comparison) -> Content:
    columns = [
        RUN,
        Column("other", "Against"),
        Column("matched", "Pairs", "int", "Bases matched one to one."),
        Column("mean", "Mean", "float", "Mean cosine of matched bases' coefficients, over the words of both runs."),
        Column("median", "Median", "float", "Median of those cosines."),
        Column("close", "Close", "float", f"Share of pairs with a cosine of at least {CLOSE}.", ".1%"),
        Column("same_concept", "Same concept", "float", "Share of pairs whose labels have a concept in common.", ".1%"),
    ]
    rows = []
    for first, second in combinations(comparison.items, 2):

        def match(run: Run, second: RunItem = second) -> list[tuple[int, int, float]]:
            other = comparison.run(second)
            by_base = run.codes[run.vocabulary.rows].T.tocsr()
            found = match_bases(Profiles(by_base, other.codes, rows_in(other.vocabulary, run.vocabulary)))
            return list(zip(*(part.tolist() for part in found), strict=True))

        pairs = comparison.stored(first, f"matches/{second.id}", 1, "Matching the bases", match)
        ours, theirs = (StoredLabels(comparison.workspace, item).bases() for item in (first, second))
        cosines = [cosine for _, _, cosine in pairs]
        rows.append(
            {
                "run": first.name,
                "other": second.name,
                "matched": len(pairs),
                "mean": mean(cosines),
                "median": median(cosines),
                "close": sum(cosine >= CLOSE for cosine in cosines) / len(pairs),
                "same_concept": sum(bool({*ours[a]["concepts"]} & {*theirs[b]["concepts"]}) for a, b, _ in pairs)
                / len(pairs),
            }
        )
    return columns, rows, [] if rows else ["Stability compares two runs. Build another with a different seed."]
