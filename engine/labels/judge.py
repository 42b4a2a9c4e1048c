"""Two tests by an outside judge: whether a name picks out its own base, and whether a base's words show an intruder."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from engine.core.arrays import Bools, Floats, Ints, unit_rows
from engine.core.threads import blocks
from engine.labels.top_words import weighted_rows

JUDGED_WORDS = 24
# A word “starts like” another with so many letters.
START = 4
GROUP_WORDS, TRIALS = 5, 10


class Judge:
    """Knows the bases' top words only by the vectors that a sentence encoder gives their spellings."""

    def __init__(self, embed: Callable[[list[str]], Floats], spellings: Sequence[str], top: Ints) -> None:
        """`top` has a row for each base: places in `spellings`, and -1 where they run out."""
        used = np.unique(top[top >= 0])
        self._embed, self._top = embed, np.where(top >= 0, np.searchsorted(used, top), -1)
        texts = [spellings[word].replace("_", " ") for word in used.tolist()]
        vectors = unit_rows(embed(texts))
        self._mean = vectors.mean(axis=0)
        self._vectors = unit_rows(vectors - self._mean)
        self._starting: dict[str, list[int]] = defaultdict(list)
        for word, text in enumerate(texts):
            self._starting[text.lower()[:START]].append(word)

    def identifies(self, names: Sequence[str]) -> Bools:
        """For each base, whether its name is nearer to its words, by mean cosine, than to those of any other base.

        Words that start like a word of the name are left out, so that repeating a top word earns nothing.
        """
        queries = unit_rows(unit_rows(self._embed(list(names))) - self._mean)
        members = weighted_rows(self._top, 1, len(self._vectors))
        sums, sizes, found = members @ self._vectors, members.sum(axis=1), []
        for block in blocks(len(names), 256):
            echoes = self._echoes(names[block]).tocoo()
            cosines = np.einsum("ij,ij->i", queries[block][echoes.row], self._vectors[echoes.col])
            echoed = sparse.csr_array((cosines, (echoes.row, echoes.col)), shape=echoes.shape)
            totals = queries[block] @ sums.T - (echoed @ members.T).toarray()
            means = totals / (sizes - (echoes @ members.T).toarray()).clip(min=1)
            found.append(means.argmax(axis=1) == np.arange(block.start, block.stop))
        return np.concatenate(found)

    def _echoes(self, names: Sequence[str]) -> sparse.lil_array:
        echoes = sparse.lil_array((len(names), len(self._vectors)), dtype=np.float32)
        for row, name in enumerate(names):
            for word in re.findall(r"\w[\w'-]*", name.lower()):
                echoes[row, self._starting.get(word[:START], [])] = 1
        return echoes

    def finds_intruders(self, is_active: Callable[[Ints, Ints], Bools], random: np.random.Generator) -> float | None:
        """How often the word least like the others is the intruder, among a base's top five and one from elsewhere.

        An intruder is among the top five of another base, and does not use this one (Chang et al., 2009).
        """
        whole = np.flatnonzero(self._top[:, GROUP_WORDS - 1] >= 0)
        if not len(whole):
            return None
        bases = np.repeat(whole, TRIALS)
        intruders = random.choice(self._top[whole, :GROUP_WORDS].ravel(), len(bases))
        is_fair = ~is_active(bases, intruders)
        groups = self._vectors[np.column_stack([intruders, self._top[bases, :GROUP_WORDS]])[is_fair]]
        likeness = np.einsum("gwd,gd->gw", groups, groups.sum(axis=1))
        return float(np.mean(likeness[:, 0] < likeness[:, 1:].min(axis=1))) if len(groups) else None
