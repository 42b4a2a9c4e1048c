"""Vectors moved by what each edge says: alike words are pulled together, and opposites pushed apart."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Floats, Ints, Sparse, unit_rows
from engine.core.progress import Progress
from engine.enrich.block_algebra import fill, inner_products, principal_components
from engine.enrich.linear_maps import carry_over, stretch, whiten
from engine.enrich.method import Step
from engine.enrich.settings import MethodSettings
from engine.enrich.word_graph import Pairs, WordGraph, both_ways

ROUNDS = 4
# Whitening is fitted on the words with edges, and on this many of the first words in case those are few.
FIRST_WORDS = 10_000
# Opposition weighs in full from this weight, which is that of WordNet's edges.
SURE_WEIGHT = 2
# A word with more synonyms × antonyms than this passes no opposition on, which keeps the work linear.
MOST_INFERRED = 1000


@dataclass(frozen=True)
class Tuning:
    """Chosen on held-out edges by benchmarks/tune_relations.py, and never on rated pairs."""

    whitening: float = 1.0
    # How far the map shrinks the directions in which alike or associated words differ, and widens opposites'.
    shrink_alike: float = 0.2
    shrink_associated: float = 0.6
    widen_opposed: float = 0.2
    # The pull of an edge of each kind.
    synonym: float = 1.5
    similar: float = 1.4
    form: float = 0.25
    hypernym: float = 0.35
    associated: float = 0.05
    # The share of a pull that grows with the pair's first cosine.
    trust: float = 0.4
    # How far a word that is pulled by many others pulls each of them less.
    hub_damping: float = 0.15
    # How far each round begins again from the first vector.
    anchor: float = 0.75
    push: float = 0.3
    # The weight of opposition to an antonym's synonyms.
    inferred: float = 0.25
    rewhitening: float = 0.4
    # How far words with no edges follow the others.
    carry: float = 1.0


TUNED = Tuning()


def follow_relations(
    matrix: Floats, graph: WordGraph, settings: MethodSettings, progress: Progress, tuning: Tuning = TUNED
) -> Iterator[Step]:
    linked = np.flatnonzero(graph.degrees)
    fitted = np.union1d(linked, np.arange(min(FIRST_WORDS, len(matrix))))
    pairs, lean = graph.pairs, 2 * settings.similarity
    alike, opposed = _alike_and_opposed(pairs)

    progress.stage("Whitening")
    current = np.empty(matrix.shape, dtype=np.float32)
    fill(current, lambda block: unit_rows(matrix[block]))
    whiten(current, fitted, tuning.whitening)
    yield Step("Whitened", current)

    progress.stage("Learning a map from the edges")
    powers = (
        (alike, -lean * tuning.shrink_alike),
        ((pairs.weights["associated"] > 0) & ~alike & ~opposed, -tuning.shrink_associated),
        (opposed, lean * tuning.widen_opposed),
    )
    stretch(current, [(pairs.first[chosen], pairs.second[chosen], power) for chosen, power in powers])
    yield Step("Mapped", current)

    progress.stage("Pulling and pushing", ROUNDS)
    start = current[linked]
    pairs = Pairs(np.searchsorted(linked, pairs.first), np.searchsorted(linked, pairs.second), pairs.weights)
    moved = _move(start, pairs, lean, tuning, progress)
    carry_over(current, np.flatnonzero(graph.degrees == 0), start, moved, tuning.carry)
    current[linked] = moved
    del start, moved
    yield Step("Pulled and pushed", current)

    progress.stage("Whitening again")
    whiten(current, fitted, tuning.rewhitening)
    yield Step("Whitened again", current)

    if settings.size and settings.size < matrix.shape[1]:
        yield Step("PCA", unit_rows(principal_components(current, settings.size)))


def _alike_and_opposed(pairs: Pairs) -> tuple[Bools, Bools]:
    """Where edges disagree, opposition wins unless likeness weighs twice as much."""
    likeness = pairs.weights["synonym"] + pairs.weights["similar"]
    opposed = pairs.weights["antonym"] + pairs.weights["distinct"] > likeness / 2
    return (likeness > 0) & ~opposed, opposed


def _move(start: Floats, pairs: Pairs, lean: float, tuning: Tuning, progress: Progress) -> Floats:
    cosines = inner_products(start, pairs.first, pairs.second).clip(0)
    pulls = _pulls(pairs, cosines, len(start), lean, tuning)
    first, second, opposition = _oppositions(pairs, cosines, len(start), tuning)
    moved, pulled = start.copy(), np.empty_like(start)

    def pull(block: slice) -> Floats:
        return unit_rows(tuning.anchor * start[block] + (1 - tuning.anchor) * moved[block] + pulls[block] @ moved)

    def push(block: slice) -> Floats:
        return unit_rows(pulled[block] - pushes[block] @ pulled)

    for _ in range(ROUNDS):
        fill(pulled, pull)
        # Opposites push only while they are close.
        pushes = both_ways(first, second, opposition * inner_products(pulled, first, second).clip(0), len(start))
        pushes = sparse.diags_array(lean * tuning.push / np.sqrt(1 + pushes.sum(axis=1))) @ pushes
        fill(moved, push)
        progress.advance()
    return moved


def _pulls(pairs: Pairs, cosines: Floats, size: int, lean: float, tuning: Tuning) -> Sparse:
    evidence = {kind: np.minimum(weight, 1) for kind, weight in pairs.weights.items()}
    likeness = sum(getattr(tuning, kind) * evidence[kind] for kind in ("synonym", "similar", "form", "hypernym"))
    strengths = lean * likeness + (2 - lean) * tuning.associated * evidence["associated"]
    # An edge between words that text keeps apart is probably about a rare sense.
    strengths *= (1 - tuning.trust + 2 * tuning.trust * cosines) * ~_alike_and_opposed(pairs)[1]
    pulls = both_ways(pairs.first, pairs.second, strengths, size)
    totals = 1 + pulls.sum(axis=1)
    return sparse.diags_array(totals**-0.5) @ pulls @ sparse.diags_array(totals**-tuning.hub_damping)


def _oppositions(pairs: Pairs, cosines: Floats, size: int, tuning: Tuning) -> tuple[Ints, Ints, Floats]:
    """Pairs to push apart, and their weights: stated opposites, and each one's synonyms."""
    alike, opposed = _alike_and_opposed(pairs)
    sureness = np.minimum((pairs.weights["antonym"] + pairs.weights["distinct"]) / SURE_WEIGHT, 1)
    stated = both_ways(pairs.first, pairs.second, sureness * opposed, size)
    synonyms = both_ways(pairs.first, pairs.second, cosines * alike, size)
    modest = np.diff(stated.indptr).astype(np.int64) * np.diff(synonyms.indptr) <= MOST_INFERRED
    inferred = synonyms[:, modest] @ stated[modest]
    inferred = (tuning.inferred * (inferred + inferred.T)).minimum(1)
    inferred -= inferred * both_ways(pairs.first, pairs.second, alike.astype(np.float32), size)
    found = sparse.triu(stated.maximum(inferred), k=1, format="coo")
    return found.row, found.col, found.data
