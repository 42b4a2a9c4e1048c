"""Where a word belongs if no edge says: near the networks' guess, and near the words that are most like it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from engine.core.arrays import Floats, Ints, unit_rows
from engine.core.progress import Progress
from engine.core.threads import one_blas_thread, parallel_map
from engine.enrich.linear_maps import stretching
from engine.enrich.neighbour_search import best_among
from engine.enrich.network import TEMPERATURE, Network, train
from engine.enrich.pull_push import Forces

# A word borrows from its nearest among the best-connected words: 0.03 on disjoint SimVerb.
LENDERS, NEAREST = 16_000, 16
# Guesses part opposites too timidly, so those directions are widened: 0.015 on disjoint SimVerb for 0.02 on MEN.
WIDEN = 0.25


@dataclass(frozen=True)
class Guesser:
    """Several short trainings err less together than one long one, and they run side by side."""

    networks: list[Network]

    @classmethod
    def trained(
        cls, rows: Floats, forces: Forces, lean: float, training: tuple[int, ...], seed: int, progress: Progress
    ) -> Self:
        """`training` holds each network's most steps. Too few edges give no network, and guesses move nothing."""
        # A long training would learn a small graph by heart, and lose 0.03 on MEN with 3,000 pairs.
        most = int(0.4 * math.sqrt(len(forces.graph.first))) - 15
        steps = [min(each, most) for each in training]
        if most < 1 or not lean:
            return cls([])
        progress.stage("Learning what the edges do", sum(steps))
        targets, lessons = forces.move(rows, lean), forces.lessons(rows)

        def train_one(number: int) -> Network:
            return train(rows, targets, *lessons, steps[number], [seed, number], progress)

        return cls(list(parallel_map(train_one, range(len(steps)))))

    def __call__(self, rows: Floats) -> Floats:
        guesses = unit_rows(np.sum([network(rows) for network in self.networks], axis=0)) if self.networks else rows
        return guesses * rows.any(axis=1, keepdims=True)


@dataclass(frozen=True)
class Carry:
    guess: Guesser
    # For each lender: what it is found by, and where its edges took it.
    keys: Floats
    lent: Floats
    widening: Floats

    @classmethod
    def of(cls, guess: Guesser, rows: Floats, moved: Floats, forces: Forces, lenders: Ints) -> Self:
        graph = forces.graph
        widening = stretching(moved, [(graph.first[graph.opposed], graph.second[graph.opposed], WIDEN)])
        with one_blas_thread():
            return cls(guess, unit_rows(rows[lenders] + guess(rows[lenders])), moved[lenders], widening)

    def __call__(self, rows: Floats) -> Floats:
        guessed = self.guess(rows)
        nearest, cosines = best_among(unit_rows(rows + guessed), self.keys, min(NEAREST, len(self.keys)))
        borrowed = np.einsum("wn,wnd->wd", softmax(cosines / TEMPERATURE, axis=1), self.lent[nearest])
        return unit_rows((guessed + borrowed) @ self.widening) * rows.any(axis=1, keepdims=True)
