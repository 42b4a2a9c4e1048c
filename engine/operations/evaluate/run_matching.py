"""The matched bases of many pairs of runs. Each run is read once, and each pair is kept."""

from functools import cache, lru_cache
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from engine.core.arrays import Ints, Sparse
from engine.core.threads import parallel_map
from engine.evaluation.shared_words import rows_in
from engine.operations.evaluate.comparison import Comparison
from engine.operations.runs.seeds import recipe
from engine.store.items import RunItem

if TYPE_CHECKING:
    from engine.store.run import Run

_VERSION = 2

# Our base, theirs, and their cosine.
Pairs = list[tuple[int, int, float]]


class Matcher:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._workspace = comparison, comparison.workspace
        self._run = cache(comparison.run)
        self._relearned = lru_cache(maxsize=2)(self._relearn)
        # Those being compared come first, as their matches are at hand.
        self._recipes = {item: recipe(item) for item in [*comparison.items, *self._workspace.items(RunItem)]}

    def matches(self, first: RunItem, others: list[RunItem]) -> dict[RunItem, Pairs]:
        found = {other: self._stored(first, other) for other in others}
        if missing := [self._run(other) for other, pairs in found.items() if not pairs]:
            run, progress = self._run(first), self._comparison.progress
            progress.stage(f"Matching the bases of {first.name}", len(missing))
            by_base = run.codes[run.vocabulary.rows].T.tocsr()
            tasks = (
                (by_base, other.codes, rows_in(other.vocabulary, run.vocabulary), _live(first, other.item))
                for other in missing
            )
            for other, pairs in zip(missing, parallel_map(lambda task: _match(*task), tasks), strict=True):
                found[other.item] = pairs
                progress.advance()
            self._workspace.save_results(first, {_key(each.item): found[each.item] for each in missing}, _VERSION)
        return found

    def reseeded(self, first: RunItem, second: RunItem, may_learn: bool) -> float | None:
        """The mean cosine that `first` would have with `second`, had it been built with another seed."""
        for twin, made_by in self._recipes.items():
            if made_by == self._recipes[first] and twin.settings["seed"] != first.settings["seed"]:
                return _mean(self.matches(twin, [second])[second])

        def measure(run: "Run") -> float:
            other = self._run(second)
            rows = rows_in(other.vocabulary, run.vocabulary)
            return _mean(_match(self._relearned(first), other.codes, rows, _live(first, second)))

        key = f"reseeded/{second.words_id}"
        if may_learn:
            return self._comparison.stored(first, key, _VERSION, "Learning another dictionary", measure)
        kept: float | None = self._workspace.result(first, key, _VERSION)
        return kept

    def _stored(self, first: RunItem, second: RunItem) -> Pairs:
        pairs: Pairs | None = self._workspace.result(first, _key(second), _VERSION)
        return pairs or [(a, b, cosine) for b, a, cosine in self._workspace.result(second, _key(first), _VERSION) or []]

    def _relearn(self, item: RunItem) -> Sparse:
        """Bases × vocabulary, under the next seed."""
        from engine.operations.runs.learning import learn_again

        run = self._run(item)
        coder = learn_again(run, self._comparison.progress, seeds_on=1).coder
        return run.rows.pool(run.vocabulary.rows, lambda rows: coder.encode(run.rows.matrix[rows])).T.tocsr()


def _key(other: RunItem) -> str:
    return f"matches/{other.words_id}"


def _mean(pairs: Pairs) -> float:
    return fmean([cosine for _, _, cosine in pairs])


def _live(*runs: RunItem) -> int:
    return max(1, min((run.facts.features or run.facts.bases) - (run.facts.dead or 0) for run in runs))


def _match(by_base: Sparse, codes: Sparse, rows: Ints, count: int) -> Pairs:
    """The best `count` pairs. A dead base is like no other, so those that are left out include all with one."""
    from engine.evaluation.matching import Profiles, match_bases  # Loads numba, which stored matches do without.

    ours, theirs, cosines = match_bases(Profiles(by_base, codes, rows))
    kept = np.sort(np.argsort(-cosines, kind="stable")[:count])
    rounded = np.round(cosines[kept].astype(float), 6)
    return list(zip(ours[kept].tolist(), theirs[kept].tolist(), rounded.tolist(), strict=True))
