"""How well each base answers a description, and why."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Sparse
from engine.labels.search.index import Index
from engine.labels.search.query import Wish
from engine.labels.search.terms import Side, forms, shown
from engine.vectors.neighbours import highest

# What a term counts for, where a wish's own word counts 1: as the graph's neighbour, and on another side.
NEIGHBOUR, OTHER_SIDE = 0.25, 0.25
# The same for a word's code in the run, as against its entry in the index.
CODE = 0.25
# How much more a wish counts if it was quoted, and if it names marks or classes.
QUOTED, NAMED = 3.0, 1.5
# Evidence is measured against this much, plus so many times what the average base has. So a rare wish counts most.
FLOOR, USUAL = 0.005, 1.5
# Bounds what the sum of many terms can come to.
MOST_EVIDENCE = 2.0
# So many reasons are given, if each adds this share of what the first does.
REASONS, TELLING = 3, 0.25


@dataclass(frozen=True)
class Clues:
    """All that a ranking knows of a run."""

    indices: Sequence[Index]
    is_english: bool
    # The graph's neighbours of some spellings of one word, with their strengths.
    related: Callable[[Sequence[str]], Mapping[str, float]]
    # Those of some words that the run has, and these × bases: how near each comes to the base's highest code, up to 1.
    codes: Callable[[Sequence[str]], tuple[list[str], Sparse]]


class _Answer(NamedTuple):
    """To one wish."""

    wish: Wish
    keys: list[tuple[Side, str]]
    # Keys × bases.
    evidence: Sparse
    scores: Floats


class Ranking:
    def __init__(self, wishes: Sequence[Wish], clues: Clues) -> None:
        self._clues = clues
        self._answers = list(map(self._answer, wishes))
        self.scores: Floats = sum((each.scores for each in self._answers), np.zeros(clues.indices[0].matrix.shape[1]))

    def reasons(self, bases: Sequence[int]) -> list[str]:
        """For each base, the best term of each wish that adds much to its score."""
        best = [each.evidence[:, np.array(bases, int)].toarray() for each in self._answers]
        found = []
        for place, base in enumerate(bases):
            scores = np.array([each.scores[base] for each in self._answers])
            chosen = highest(scores, REASONS, above=TELLING * scores.max(initial=0))
            reasons = (self._reason(self._answers[each], int(best[each][:, place].argmax())) for each in chosen)
            found.append(", ".join(dict.fromkeys(reasons)))
        return found

    def _reason(self, answer: _Answer, key: int) -> str:
        wish, (side, term) = answer.wish, answer.keys[key]
        is_own = term in (*wish.named, *forms(wish.text, self._clues.is_english))
        return shown(side, term) if is_own else f"{wish.text} → {shown(side, term)}"

    def _answer(self, wish: Wish) -> _Answer:
        keys, parts = [], []
        for some, strengths, matrix in self._evidence(wish):
            keys += some
            parts.append(sparse.diags_array(np.array(strengths, np.float32)) @ matrix if some else matrix)
        evidence = sparse.vstack(parts, "csr")
        total = evidence.sum(axis=0)
        total /= 1 + total / MOST_EVIDENCE
        weight = QUOTED if wish.is_quoted else NAMED if wish.named else 1
        return _Answer(wish, keys, evidence, weight * np.log1p(total / (FLOOR + USUAL * total.mean())))

    def _evidence(self, wish: Wish) -> Iterator[tuple[list[tuple[Side, str]], list[float], Sparse]]:
        """Keys, how far each stands for the wish, and keys × bases."""
        own = [] if " " in wish.text else forms(wish.text, self._clues.is_english)
        related = {} if wish.is_quoted or wish.named else self._clues.related(own)
        words = {term: NEIGHBOUR * strength for term, strength in related.items()} | {
            each: 1 / len(own) for each in own
        }
        terms = words | dict.fromkeys(wish.named, 1)
        sides = {side: 1 if side == wish.side else OTHER_SIDE for side in wish.sides}
        for index in self._clues.indices:
            keys = [(side, term) for term in terms if term in index for side in sides]
            yield keys, [sides[side] * terms[term] for side, term in keys], index[keys]
        if "on" in sides:
            known, codes = self._clues.codes(list(words))
            yield [("on", word) for word in known], [CODE * sides["on"] * words[word] for word in known], codes
