"""Whether a name picks out its own base, and whether an intruder stands out among a base's words."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Floats, Ints, Sparse, unit_rows
from engine.core.threads import blocks
from engine.labels.top_words import BLOCK_BASES, indicator, weighted_rows

# These define the scores, and are not tuned. Identification reads so many of a base's top words.
JUDGED_WORDS = 24
# A word “starts like” another with so many letters.
START = 4
# An intruder joins so many top words, so many times for each base.
GROUP_WORDS, TRIALS = 5, 10


def _echoes(names: Sequence[str], spellings: Sequence[str]) -> Sparse:
    """Names × words, 1 where the word starts like a word of the name."""
    starting = defaultdict(list)
    for word, spelling in enumerate(spellings):
        starting[spelling.lower()[:START]].append(word)
    parts = ((row, part) for row, name in enumerate(names) for part in re.findall(r"\w[\w'-]*", name.lower()))
    pairs = np.array([(row, word) for row, part in parts for word in starting[part[:START]]], int).reshape(-1, 2)
    return indicator(pairs[:, 0], pairs[:, 1], (len(names), len(spellings)))


class Judge:
    """Knows the bases' top words only by their vectors."""

    def __init__(self, top: Ints, vectors_of: Callable[[Ints], Floats]) -> None:
        """`top` has a row of words for each base, with -1 where they run out."""
        self.words: Ints = np.unique(top[top >= 0])
        self._top = np.where(top >= 0, np.searchsorted(self.words, top), -1)
        vectors = unit_rows(vectors_of(self.words))
        self._mean = vectors.sum(axis=0) / max(1, len(vectors))
        self._vectors = unit_rows(vectors - self._mean)

    def identifies(self, names: Sequence[str], vectors: Floats, spellings: Sequence[str]) -> Bools:
        """For each base, whether its name is nearer to its words, by mean cosine, than to those of any other base.

        `vectors` are the names', and `spellings` those of `words`. Words that start like a word of the name are left
        out, so that repeating a top word earns nothing. An empty name is a miss.
        """
        queries, all_echoes = unit_rows(unit_rows(vectors) - self._mean), _echoes(names, spellings)
        members = weighted_rows(self._top, 1, len(self._vectors))
        sums, sizes, found = members @ self._vectors, members.sum(axis=1), []
        for block in blocks(len(names), BLOCK_BASES):
            echoes = all_echoes[block].tocoo()
            cosines = np.einsum("ij,ij->i", queries[block][echoes.row], self._vectors[echoes.col])
            echoed = sparse.csr_array((cosines, (echoes.row, echoes.col)), shape=echoes.shape)
            totals = queries[block] @ sums.T - (echoed @ members.T).toarray()
            means = totals / (sizes - (echoes @ members.T).toarray()).clip(min=1)
            found.append(means.argmax(axis=1) == np.arange(block.start, block.stop))
        return np.asarray(np.concatenate(found) & np.array(list(map(bool, names))))

    def finds_intruders(self, is_active: Callable[[Ints, Ints], Bools], seed: int) -> float | None:
        """How often the word least like the others is the intruder, among a base's top five and one from elsewhere.

        An intruder is among the top five of another base, and does not use this one. `is_active` takes words and bases.
        """
        whole = np.flatnonzero(self._top[:, GROUP_WORDS - 1] >= 0)
        if not len(whole):
            return None
        bases = np.repeat(whole, TRIALS)
        intruders = np.random.default_rng(seed).choice(self._top[whole, :GROUP_WORDS].ravel(), len(bases))
        is_fair = ~is_active(self.words[intruders], bases)
        groups = self._vectors[np.column_stack([intruders, self._top[bases, :GROUP_WORDS]])[is_fair]]
        likeness = np.einsum("gwd,gd->gw", groups, groups.sum(axis=1))
        return float(np.mean(likeness[:, 0] < likeness[:, 1:].min(axis=1))) if len(groups) else None
