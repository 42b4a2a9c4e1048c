"""MAP, held-out MAP, TAB and TAC: how well labels fitted on training words retrieve a base's words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Bools, Floats
from engine.labels.links import Links
from engine.labels.top_words import TopWords

# The paper's.
CUT_OFFS = 50
# What a relevant word at each rank adds to the mean of the precisions at cut-offs 1 to 50.
_RANK_VALUES = np.cumsum(1 / np.arange(CUT_OFFS, 0, -1))[::-1] / CUT_OFFS

_UNLINKED, _TEST, _TRAINING = range(3)


@dataclass(frozen=True)
class Retrieval:
    """A score for each base, 0 where it has no label; `tac` has one for each assigned concept with test words."""

    map: Floats
    heldout_map: Floats
    tab: Floats
    tac: Floats


def score_labels(top: TopWords, labels: Sequence[Sequence[int]], links: Links, is_training: Bools) -> Retrieval:
    """Judge each base's concepts by the whole of C. A word that trained any of them is not a test word of the label."""
    scores = np.zeros((3, top.base_count))
    for base, concepts in enumerate(labels):
        if concepts:
            pairs = np.concatenate([np.arange(*links.starts[concept : concept + 2]) for concept in concepts])
            roles = np.zeros(top.word_count, np.int8)
            roles[links.pair_words[pairs]] = _TEST
            roles[links.pair_words[pairs[is_training[pairs]]]] = _TRAINING
            ranked = roles[top.words(base)]
            unseen = ranked[ranked != _TRAINING]
            scores[:, base] = (
                mean_precision(ranked != _UNLINKED),
                mean_precision(unseen == _TEST),
                np.count_nonzero(unseen) / max(int(np.count_nonzero(roles == _TEST)), 1),
            )
    return Retrieval(*[*scores, _accuracy_by_concept(top, labels, links, is_training)])


def harmonic_mean(first: float, second: float) -> float:
    return 2 * first * second / (first + second) if first + second else 0.0


def mean_precision(is_relevant: Bools) -> float:
    return float(_RANK_VALUES[np.flatnonzero(is_relevant[:CUT_OFFS])].sum())


def _accuracy_by_concept(top: TopWords, labels: Sequence[Sequence[int]], links: Links, is_training: Bools) -> Floats:
    carriers = defaultdict(list)
    for base, concepts in enumerate(labels):
        for concept in concepts:
            carriers[concept].append(base)
    shares = []
    for concept, bases in sorted(carriers.items()):
        pairs = links.pairs_of(concept)
        test_words = links.pair_words[pairs][~is_training[pairs]]
        if len(test_words):
            is_active = np.zeros(top.word_count, bool)
            is_active[np.concatenate([top.words(base) for base in bases])] = True
            shares.append(is_active[test_words].mean())
    return np.array(shares)
