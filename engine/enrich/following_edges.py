"""The `relations` method: words follow what each edge says, and words with no edges follow the others."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Ints, unit_rows
from engine.core.progress import Progress
from engine.enrich.block_algebra import fill, principal_components
from engine.enrich.carry import LENDERS, Carry, Guesser
from engine.enrich.linear_maps import Whitening, stretching
from engine.enrich.pull_push import Forces
from engine.enrich.settings import MethodSettings
from engine.enrich.step import Step
from engine.enrich.word_graph import WordGraph

# Whitening is fitted on so many words, since rare ones would crowd the common ones together: 0.01 on SimVerb.
EVERYDAY_WORDS = 8000
# Spreads out the words that the pulls have crowded together: 0.05 on MEN and 0.01 on SimVerb.
REWHITENING = 0.4
# How far the map shrinks the directions in which alike or associated words differ, and widens opposites'.
# They move the vectors, but no development score.
SHRINK_ALIKE, SHRINK_ASSOCIATED, WIDEN_OPPOSED = 0.2, 0.6, 0.2
# The weight of the networks' guess beside a word's own 1: 0.02 on SimVerb for 0.01 on MEN.
GUESS = 2.0
# The weight of a word's associates. It restores what pushing costs: 0.04 on MEN.
COMPANY = 0.26
# The most steps of each network. With the carrying that needs them, the networks buy 0.16 on disjoint SimVerb.
TRAINING = (200, 200)
# A mere association neither pulls nor pushes, so it leaves a word to be carried.
# This moves the vectors of rare words, but no development score.
_PLACING = ("synonym", "form", "hypernym", "antonym")


@dataclass(frozen=True)
class Strengths:
    """From 0 to 1: how far to whiten, and how far to move the words with edges and those with none."""

    whitening: float
    pull: float
    carry: float


def follow_relations(
    matrix: Floats,
    graph: WordGraph,
    settings: MethodSettings,
    strengths: Strengths,
    progress: Progress,
    training: tuple[int, ...] = TRAINING,
) -> Iterator[Step]:
    for step in move_fully(matrix, graph, settings, training, progress):
        yield step
    yield from finish(matrix, step.matrix, graph, settings, strengths)


def move_fully(
    matrix: Floats, graph: WordGraph, settings: MethodSettings, training: tuple[int, ...], progress: Progress
) -> Iterator[Step]:
    progress.stage("Whitening")
    lean, current = 2 * settings.similarity, np.empty(matrix.shape, dtype=np.float32)
    # To whiten the words of a small graph in full would part them from the rest: 0.01 on MEN with MiniLM.
    reach = float(np.mean(graph.degrees[everyday_rows(graph)] > 0))
    whiten = whitening_of(matrix, graph, reach)
    fill(current, lambda block: whiten(matrix[block]))
    yield Step("Whitened", current)

    progress.stage("Learning a map from the edges")
    powers = (
        (graph.alike, -lean * SHRINK_ALIKE),
        ((graph.weights["associated"] > 0) & ~graph.alike & ~graph.opposed, -SHRINK_ASSOCIATED),
        (graph.opposed, lean * WIDEN_OPPOSED),
    )
    stretch = stretching(current, [(graph.first[chosen], graph.second[chosen], power) for chosen, power in powers])
    fill(current, lambda block: unit_rows(current[block] @ stretch))
    yield Step("Mapped", current)

    yield from _follow_edges(current, graph, settings, training, progress)

    progress.stage("Whitening again")
    whiten = whitening_of(current, graph, reach * REWHITENING)
    fill(current, lambda block: whiten(current[block]))
    yield Step("Whitened again", current)


def _follow_edges(
    current: Floats, graph: WordGraph, settings: MethodSettings, training: tuple[int, ...], progress: Progress
) -> Iterator[Step]:
    linked, lean = np.flatnonzero(graph.degrees), 2 * settings.similarity
    is_placed = graph.totals(np.sum([graph.weights[kind] for kind in _PLACING], axis=0)) > 0
    mapped, placed = current[linked], is_placed[linked]
    forces = Forces.of(graph.among(linked), mapped)
    guess = Guesser.trained(mapped, forces, lean, training, settings.seed, progress)

    progress.stage("Pulling and pushing")
    start = np.empty_like(mapped)
    fill(start, lambda block: unit_rows(mapped[block] + lean * GUESS * guess(mapped[block])))
    moved = forces.move(start, lean)
    del start
    company = forces.company(mapped)
    company *= (1.5 - settings.similarity) * COMPANY
    fill(moved, lambda block: unit_rows(moved[block] + company[block]))
    current[linked] = moved
    current[linked[~placed]] = mapped[~placed]
    yield Step("Pulled and pushed", current)

    lenders = forces.graph.best_connected(LENDERS)
    if guess.networks and placed[lenders].any():
        progress.stage("Carrying to words with no edges", len(current))
        carry = Carry.of(guess, mapped, moved, forces, lenders[placed[lenders]])

        def carried(block: slice) -> Floats:
            rows, loose = current[block], ~is_placed[block]
            rows[loose] = carry(rows[loose])
            return rows

        fill(current, carried, progress)
    current[linked[~placed]] = unit_rows(current[linked[~placed]] + company[~placed])
    yield Step("Carried", current)


def finish(
    matrix: Floats, moved: Floats, graph: WordGraph, settings: MethodSettings, strengths: Strengths
) -> Iterator[Step]:
    """Take each word part of the way from its lightly whitened vector to its moved one, which is overwritten."""
    whiten = whitening_of(matrix, graph, strengths.whitening)
    shares = np.where(graph.degrees > 0, strengths.pull, strengths.carry)
    fill(moved, lambda block: blend(whiten(matrix[block]), moved[block], shares[block]))
    yield Step("Blended", moved)
    if settings.size and settings.size < matrix.shape[1]:
        yield Step("PCA", unit_rows(principal_components(moved, settings.size)))


def blend(whitened: Floats, moved: Floats, shares: Floats) -> Floats:
    """A zero vector stays zero, whatever its edges say."""
    mixed = unit_rows(whitened + shares[:, None].astype(np.float32) * (moved - whitened))
    return mixed * whitened.any(axis=1, keepdims=True)


def everyday_rows(graph: WordGraph) -> Ints:
    """The best-connected words, and then the first, which in most files are the most frequent."""
    return np.sort(np.argsort(-graph.degrees, kind="stable")[:EVERYDAY_WORDS])


def whitening_of(rows: Floats, graph: WordGraph, power: float) -> Whitening:
    return Whitening.fit(rows[everyday_rows(graph)], (power,))[0]
