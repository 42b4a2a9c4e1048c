"""Stand-ins for people's ratings, made from edges that a method is not allowed to see."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.enrich.word_graph import Hidden, WordGraph

# People rate everyday words, so pairs are drawn among the best connected.
COMMON_WORDS = 5000
# Leaves some thousands of pairs to choose on, and as many to report on.
PAIRS_PER_CLASS = 2000
# No class gives up more than this share of its pairs, and this share of the common words lose all their edges.
LARGEST_SHARE, STRIPPED_SHARE = 0.1, 0.08
# A task with fewer pairs than this outside its commonest grade says too little.
FEWEST_PAIRS = 50
# Large and odd, so that neighbouring rows fall into the halves at random.
_SCRAMBLE = 2654435761

# The grade of each class of pairs in each task.
GRADES = {
    "similarity": {"synonyms": 3, "hypernyms": 2, "strong": 1, "antonyms": 0, "random": 0},
    "relatedness": {"strong": 3, "weak": 2, "indirect": 1, "random": 0},
}


class Task(NamedTuple):
    first: Ints
    second: Ints
    grades: Ints


@dataclass(frozen=True)
class Tasks:
    """Graded pairs, by the task's name. No edge that is left joins any of them."""

    # Both words keep their other edges.
    linked: dict[str, Task]
    # One of the words, at least, keeps none.
    stripped: dict[str, Task]


@dataclass(frozen=True)
class HeldOut:
    """Settings are chosen on some pairs, and scores are reported on others."""

    hidden: Hidden
    choosing: Tasks
    reporting: Tasks


def hold_out(graph: WordGraph, seed: int) -> HeldOut:
    random = np.random.default_rng(seed)
    common = graph.best_connected(COMMON_WORDS)
    stripped = random.permutation(common)[: int(STRIPPED_SHARE * len(common))]
    ends = np.stack([graph.first, graph.second])
    # Rated sets hold no two forms of one word.
    eligible = np.isin(ends, common).all(axis=0) & (graph.weights["form"] == 0)
    classes, is_stripped = _classify(graph, eligible), np.asarray(np.isin(ends, stripped).any(axis=0))

    def draw(chosen: Bools, share: float) -> dict[str, Ints]:
        members = {name: random.permutation(np.flatnonzero(each & chosen)) for name, each in classes.items()}
        drawn = {name: ends[:, each[: min(PAIRS_PER_CLASS, int(share * len(each)))]] for name, each in members.items()}
        # Weak pairs are stretched by one more edge, and shuffled.
        (first, second), links = drawn["weak"], graph.matrix(eligible)
        onward = links.indices[random.integers(links.indptr[second], links.indptr[second + 1])]
        foils = {"indirect": np.stack([first, onward]), "random": np.stack([first, random.permutation(second)])}
        for name, pairs in foils.items():
            drawn[name] = pairs[:, (pairs[0] != pairs[1]) & ~graph.joins(*pairs)]
        return drawn

    groups = draw(~is_stripped, LARGEST_SHARE), draw(is_stripped, 1)
    hidden = Hidden(stripped, *np.hstack([groups[0][name] for name in classes]))
    linked, bare = (
        {name: pairs[:, np.isin(pairs, stripped).any(axis=0) == wanted] for name, pairs in group.items()}
        for group, wanted in zip(groups, (False, True), strict=True)
    )
    return HeldOut(hidden, *(Tasks(_tasks(linked, half), _tasks(bare, half)) for half in (0, 1)))


def _classify(graph: WordGraph, eligible: Bools) -> dict[str, Bools]:
    """Classes of joined pairs that do not overlap. Light edges are often slips, such as "birthday IsA happy"."""

    def heaviest(kind: str, members: Bools, share: float) -> Bools:
        """That share of the members, and any that tie with them."""
        weights = graph.weights[kind]
        members = members & eligible & (weights > 0)
        return members & (weights >= np.quantile(weights[members], 1 - share)) if members.any() else members

    neutral = ~graph.alike & ~graph.opposed
    associated = heaviest("associated", neutral & (graph.weights["hypernym"] == 0), 1)
    # Where all weights are equal, none is strong.
    strong = heaviest("associated", associated, 0.15)
    strong &= (associated & ~strong).any()
    return {
        "synonyms": heaviest("synonym", graph.alike, 0.5),
        "hypernyms": heaviest("hypernym", neutral, 0.3),
        "antonyms": heaviest("antonym", graph.opposed, 0.5),
        "strong": strong,
        "weak": associated & ~strong,
    }


def _tasks(classes: dict[str, Ints], half: int) -> dict[str, Task]:
    """A pair's half follows from its rows alone, so no seed moves it to the other."""
    tasks = {}
    for name, grades in GRADES.items():
        pairs = [classes[each][:, (classes[each].sum(axis=0) * _SCRAMBLE >> 20) % 2 == half] for each in grades]
        (first, second), graded = np.hstack(pairs), np.repeat(list(grades.values()), [len(each.T) for each in pairs])
        if len(graded) - np.bincount(graded).max(initial=0) >= FEWEST_PAIRS:
            tasks[name] = Task(first, second, graded)
    return tasks
