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

# Whitening is fitted on so many words, since rare ones would crowd the common ones together: 0.02 on SimVerb.
EVERYDAY_WORDS = 8000
# How far the map shrinks the directions in which joined words differ: 0.01 on SimVerb, and 0.04 with a small graph.
SHRINKING = 0.6
# The weight of a word's associates beside its own 1. It restores what pushing costs: 0.05 on MEN.
COMPANY = 0.26
# Spreads out the words that the pulls have crowded together: 0.05 on MEN and 0.03 on SimVerb.
REWHITENING = 0.4
# The most steps of each network. The networks buy 0.09 on disjoint SimVerb.
TRAINING = (200, 200)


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
    for step in move_fully(matrix, graph, settings, strengths.whitening, training, progress):
        yield step
    yield from finish(matrix, step.matrix, graph, settings, strengths)


def move_fully(
    matrix: Floats,
    graph: WordGraph,
    settings: MethodSettings,
    whitening: float,
    training: tuple[int, ...],
    progress: Progress,
) -> Iterator[Step]:
    progress.stage("Whitening")
    current = np.empty(matrix.shape, dtype=np.float32)
    whiten = whitening_of(matrix, graph, whitening)
    fill(current, lambda block: whiten(matrix[block]))
    yield Step("Whitened", current)

    progress.stage("Learning a map from the edges")
    shrink = stretching(current, graph.first[~graph.opposed], graph.second[~graph.opposed], -SHRINKING)
    fill(current, lambda block: unit_rows(current[block] @ shrink))
    yield Step("Mapped", current)

    yield from _follow_edges(current, graph, settings, training, progress)

    progress.stage("Whitening again")
    # A graph that moves few words crowds little, and whitening its words alone would part them from the rest.
    pulled_share = float(np.mean(graph.degrees[everyday_rows(graph)] > 0))
    whiten = whitening_of(current, graph, REWHITENING * pulled_share)
    fill(current, lambda block: whiten(current[block]))
    yield Step("Whitened again", current)


def _follow_edges(
    current: Floats, graph: WordGraph, settings: MethodSettings, training: tuple[int, ...], progress: Progress
) -> Iterator[Step]:
    linked, lean = np.flatnonzero(graph.degrees), 2 * settings.similarity
    mapped, forces = current[linked], Forces.of(graph.among(linked))
    guess = Guesser.trained(mapped, forces, lean, training, settings.seed, progress)

    progress.stage("Pulling and pushing")
    # The guess stands in for missing edges: 0.01 on SimVerb with a sparse graph.
    start = np.empty_like(mapped)
    fill(start, lambda block: unit_rows(mapped[block] + lean * guess(mapped[block])))
    moved = forces.move(start, lean)
    del start
    company = forces.company(mapped)
    company *= COMPANY
    fill(moved, lambda block: unit_rows(moved[block] + company[block]))
    current[linked] = moved
    yield Step("Pulled and pushed", current)

    if guess.networks:
        progress.stage("Carrying to words with no edges", len(current))
        carry = Carry.of(guess, mapped, moved, forces, forces.graph.best_connected(LENDERS))

        def carried(block: slice) -> Floats:
            rows, loose = current[block], graph.degrees[block] == 0
            rows[loose] = carry(rows[loose])
            return rows

        fill(current, carried, progress)
    yield Step("Carried", current)


def finish(
    matrix: Floats, moved: Floats, graph: WordGraph, settings: MethodSettings, strengths: Strengths
) -> Iterator[Step]:
    """Take each word part of the way from its whitened vector to its moved one, which is overwritten."""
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
