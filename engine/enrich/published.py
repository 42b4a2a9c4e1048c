"""The five steps of Nugaliyadde et al., with the gaps in their paper closed as docs/methods/enrichment.md says."""

from collections.abc import Iterator

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse, unit_rows
from engine.core.progress import Progress
from engine.enrich.block_algebra import fill, principal_components
from engine.enrich.neighbour_search import EXACT_ROWS, exact_nearest, nearest_rows
from engine.enrich.settings import MethodSettings
from engine.enrich.step import Step

# The paper's settings for its self-organising map.
RATE = 0.005
UPDATES = 500
MAP_NEIGHBOURS = 4
# In the sum, a word counts twice as much as all its related words together.
OWN_WEIGHT = 2
# The sample that an approximate search is checked on.
_CHECKED_WORDS = 500


def follow_paper(matrix: Floats, related: Sparse, settings: MethodSettings, progress: Progress) -> Iterator[Step]:
    """`related` is as `heaviest_edges.related_words` gives it."""
    progress.stage("Gathering related words")
    counts = np.rint(related.sum(axis=1))[:, None]
    current = np.empty(matrix.shape, dtype=np.float32)
    fill(current, lambda block: np.where(counts[block] > 0, related[block] @ matrix, matrix[block]))
    yield Step("Related words", current)

    fill(current, lambda block: _combine(matrix[block], current[block], counts[block], settings.combine))
    yield Step(f"Combined by {settings.combine}", current)

    nearest = nearest_rows(current, MAP_NEIGHBOURS, settings.seed, progress)
    notes = (_recall_note(current, nearest, settings.seed),) if len(matrix) > EXACT_ROWS else ()
    progress.stage("Running the map")
    current = _organise(current, nearest)
    yield Step("Self-organising map", current, notes)

    # Σ [v + a(v_ci − v)] over n related words is n(1 − a)v + aΣv_ci.
    scales = np.where(counts > 0, counts * (1 - RATE), 1)
    fill(current, lambda block: scales[block] * current[block] + RATE * (related[block] @ matrix))
    yield Step("Equation 5", current)

    progress.stage("Finding principal components")
    yield Step("PCA", principal_components(current, settings.size or matrix.shape[1]))


def _combine(own: Floats, related: Floats, counts: Floats, how: str) -> Floats:
    combined = (
        unit_rows(own) * unit_rows(related) if how == "product" else OWN_WEIGHT * unit_rows(own) + unit_rows(related)
    )
    return unit_rows(np.where(counts > 0, combined, own))


def _organise(rows: Floats, nearest: Ints) -> Floats:
    """Kohonen updates w ← w + a(x − w), where x is each neighbour in turn. They are linear, so done in one sum."""
    left = RATE * (1 - RATE) ** np.arange(UPDATES)[::-1]
    shares = left.reshape(-1, MAP_NEIGHBOURS).sum(axis=0).astype(np.float32)
    # A word stands in for any neighbour that it lacks, and a zero vector stays zero.
    nearest = np.where((nearest >= 0) & rows.any(axis=1, keepdims=True), nearest, np.arange(len(rows))[:, None])
    organised = np.empty_like(rows)
    fill(organised, lambda block: (1 - RATE) ** UPDATES * rows[block] + shares @ rows[nearest[block]])
    return organised


def _recall_note(rows: Floats, nearest: Ints, seed: int) -> str:
    sample = np.random.default_rng(seed).integers(len(rows), size=_CHECKED_WORDS)
    exact = exact_nearest(rows, sample, MAP_NEIGHBOURS, Progress())
    recall = (exact[:, :, None] == nearest[sample, None, :]).any(axis=2).mean()
    return (
        f"Above {EXACT_ROWS:,} words the map's search is approximate: "
        f"it found {recall:.0%} of the nearest neighbours of {_CHECKED_WORDS} sampled words."
    )
