"""A short run without some edges. It chooses how far to move these vectors, and scores each step."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.progress import Progress
from engine.enrich.following_edges import (
    Strengths,
    blend,
    everyday_rows,
    finish,
    follow_relations,
    move_fully,
    whitening_of,
)
from engine.enrich.held_out import COMMON_WORDS, HeldOut, Task, hold_out
from engine.enrich.linear_maps import Whitening
from engine.enrich.settings import MethodSettings
from engine.enrich.step import Step
from engine.enrich.word_graph import WordGraph
from engine.vectors.pair_scores import cosines, spearman

# These two bound the trial's time.
WORDS, TRAINING = 16_000, (100,)
# The whitenings and the shares of a move that are tried.
POWERS = (0.0, 0.25, 0.5, 0.75, 1.0)
SHARES = tuple(round(0.1 * tenths, 1) for tenths in range(11))
# Held-out edges have neighbours among the edges that pull, so they flatter a full pull. With this taken off, they peak
# where MEN does. MiniLM gains 0.02 more on MEN there than at a full pull.
FLATTERY = 0.07
# For each point of relatedness that whitening gains, the moves may give up this many: 0.1 on SimVerb with GloVe.
ALLOWANCE = 2
# Smaller differences between two scores are chance. To move on through them buys 0.04 on SimVerb with a sparse graph.
NOISE = 0.01
# Above the default, each point of `similarity` allows this much more. At 1 it buys 0.02 on SimVerb with MiniLM.
LEAN_ALLOWANCE = 0.4
# A graph on one subject cannot vouch for words outside it, so below this coverage less is carried: 0.03 on MEN.
ENOUGH_COVERAGE = 0.5
# A choice made on fewer pairs is luck: graphs of one kind and size then get pulls from 0.1 to 0.4.
FEWEST_TO_CHOOSE = 500
# With nothing to judge by. At 0.8, a large graph without associations costs MiniLM 0.05 on MEN.
CAUTIOUS_PULL = 0.4
# A graph too small to spoil the space is followed further: up to 0.02 on SimVerb, and no change on MEN.
SMALL_PULL, SMALL_PAIRS = 0.8, 1000

Scores = dict[str, float | None]


@dataclass(frozen=True)
class Trial:
    """The best-connected `rows` of some vectors, and their graph less the held-out edges."""

    rows: Ints
    matrix: Floats
    graph: WordGraph
    held: HeldOut
    # The share of the words that have edges: of the first words, or of all if that is more.
    coverage: float

    @classmethod
    def of(cls, matrix: Floats, graph: WordGraph, seed: int) -> Self:
        rows, is_linked = graph.best_connected(WORDS), graph.degrees > 0
        coverage = float(max(is_linked[:COMMON_WORDS].mean(), is_linked.mean()))
        graph = graph.among(rows)
        held = hold_out(graph, seed)
        return cls(rows, matrix[rows], graph.without(held.hidden), held, coverage)

    @property
    def reported(self) -> dict[str, Task]:
        tasks = self.held.reporting
        return tasks.linked | {f"{name}_no_edges": task for name, task in tasks.stripped.items()}

    @property
    def can_choose(self) -> bool:
        tasks = (each.get("relatedness") for each in (self.held.choosing.linked, self.held.choosing.stripped))
        return all(task and len(task.grades) >= FEWEST_TO_CHOOSE for task in tasks)

    def scores(self, steps: Iterable[Step]) -> list[Scores]:
        return [{name: _score(step.matrix, task) for name, task in self.reported.items()} for step in steps]

    def try_relations(self, settings: MethodSettings, progress: Progress) -> tuple[Strengths, list[Scores]]:
        """The strengths that suit these vectors, but for those that the settings give, and the scores of each step."""
        choosing, matrix, graph = self.held.choosing, self.matrix, self.graph
        if not self.can_choose:
            pull_anyway = SMALL_PULL if len(graph.first) < SMALL_PAIRS else CAUTIOUS_PULL
            strengths = _given(settings, Strengths(whitening=0, pull=pull_anyway, carry=0))
            steps = follow_relations(matrix, graph, settings, strengths, progress, TRAINING)
            return strengths, self.scores(steps) if self.reported else []

        linked, stripped = choosing.linked["relatedness"], choosing.stripped["relatedness"]
        both = Task(*map(np.concatenate, zip(linked, stripped, strict=True)))
        whitening, gain = self._choose_whitening(both, settings.whitening)
        scores = []
        for step in move_fully(matrix, graph, settings, TRAINING, progress):
            scores += self.scores([step])
        whitened = whitening_of(matrix, graph, whitening)(matrix)
        allowance = ALLOWANCE * gain * (gain > NOISE) + LEAN_ALLOWANCE * max(settings.similarity - 0.5, 0)

        def strongest(task: Task, shares_of: Callable[[float], Floats], flattery: float) -> float:
            rows, local = _own_rows(task)
            blends = (blend(whitened[rows], step.matrix[rows], shares_of(share)[rows]) for share in SHARES)
            return strongest_share(np.array([_score(each, local) or 0 for each in blends]), flattery, allowance)

        pull = settings.pull
        if pull is None:
            pull = strongest(linked, lambda share: np.full(len(matrix), share), FLATTERY)
        carry = strongest(stripped, lambda share: np.where(graph.degrees > 0, pull, share), 0)
        carry = min(carry, round(self.coverage / ENOUGH_COVERAGE, 1))
        strengths = _given(settings, Strengths(whitening, pull, carry))
        return strengths, scores + self.scores(finish(matrix, step.matrix, graph, settings, strengths))

    def _choose_whitening(self, task: Task, given: float | None) -> tuple[float, float]:
        """The power with the best relatedness, and its gain on the vectors as they came."""
        (rows, local), powers = _own_rows(task), POWERS if given is None else (given,)
        whitenings = Whitening.fit(self.matrix[everyday_rows(self.graph)], powers)
        scores = np.array([_score(whitening(self.matrix[rows]), local) or 0 for whitening in whitenings])
        return powers[scores.argmax()], float(scores.max()) - (_score(self.matrix, task) or 0)


def strongest_share(relatedness: Floats, flattery: float, allowance: float) -> float:
    """The last of `SHARES` that is within `allowance` of the best, or else is cautious and does no visible harm."""
    shares = np.array(SHARES)
    worth = relatedness - flattery * shares
    is_harmless = (shares <= CAUTIOUS_PULL) & (relatedness >= relatedness[0] - NOISE)
    return float(shares[(worth >= worth.max() - allowance) | is_harmless].max())


def _given(settings: MethodSettings, chosen: Strengths) -> Strengths:
    return replace(chosen, **{name: value for name in vars(chosen) if (value := getattr(settings, name)) is not None})


def _own_rows(task: Task) -> tuple[Ints, Task]:
    """The rows that a task uses, and the task on those alone."""
    rows, places = np.unique([task.first, task.second], return_inverse=True)
    return rows, Task(places[0], places[1], task.grades)


def _score(matrix: Floats, task: Task) -> float | None:
    return spearman(cosines(matrix, task.first, task.second), task.grades)
