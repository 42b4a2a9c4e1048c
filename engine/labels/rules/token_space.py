"""Which words and pieces lie near each other in a model's own table of tokens."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from engine.core.arrays import Floats, Ints, Sparse, unit_rows
from engine.core.threads import blocks, one_blas_thread, parallel_map
from engine.core.whitening import whitening
from engine.labels.top_words import BLOCK_BASES
from engine.vectors.token_table import TokenTable

# Bounds on time: the table's mean and covariance come from so many tokens, and a wider table is projected at random.
SAMPLE_TOKENS, MOST_DIMENSIONS = 8_192, 1_024
# The table's main directions are evened out only in part, since they hold the broad classes of words.
SHRINKAGE = 1.0
# Nearness rises from 0 at so many times the scatter of unrelated tokens' cosines, with this power.
UNRELATED, STEEPNESS = 2.6, 1.2
# A common token has bases of its own, and a rare one borrows from its neighbours. So nearness to a token is scaled by
# its number over this one, to this power, within these limits. That buys about 0.02 of correlation.
USUAL_RANK, RARITY_POWER, RARITIES = 15_000, 0.4, (0.1, 1.5)
# No other word counts as much as the word itself.
MOST_NEARNESS = 0.9
# A memory bound.
LEAST_NEARNESS = 0.05


class TokenSpace:
    """A spelling is a word, or with “-” in front a piece that carries a word on."""

    def __init__(self, table: TokenTable) -> None:
        self.table = table
        sample = table.rows(np.arange(0, table.tokens, max(1, table.tokens // SAMPLE_TOKENS)))
        self._mean, width = sample.mean(axis=0), sample.shape[1]
        self._map: Floats = np.eye(width, dtype=np.float32)
        if width > MOST_DIMENSIONS:
            self._map = np.random.default_rng(0).standard_normal((width, MOST_DIMENSIONS), np.float32)
        with one_blas_thread():
            centred = (sample - self._mean) @ self._map
            self._map = self._map @ whitening(centred.T @ centred, SHRINKAGE)
        self._unrelated = min(0.5, UNRELATED / self._map.shape[1] ** 0.5)

    def embed(self, spellings: Sequence[str]) -> tuple[Floats, Floats]:
        """The direction of each spelling, which is the mean of its tokens', and how far it may be near others."""
        found = list(map(self._ids, spellings))
        counts = np.array(list(map(len, found)), int)
        ids, places = np.unique(np.array([each for ids in found for each in ids], int), return_inverse=True)
        members = sparse.csr_array(
            (np.ones(len(places), np.float32), places, np.r_[0, counts.cumsum()]), (len(found), len(ids))
        )
        # Tokenizers number their tokens roughly from common to rare.
        ranks = np.array([each[0] if len(each) == 1 else USUAL_RANK for each in found])
        rarities = ((ranks / USUAL_RANK) ** RARITY_POWER).clip(*RARITIES)
        return unit_rows(members @ self._directions(ids)), rarities.astype(np.float32)

    def nearness(self, spellings: Sequence[str] | None, directions: Floats, rarities: Floats) -> Sparse:
        """Spellings × others that were embedded, from 0 to 1. None stands for those same others, at half the cost."""
        own = directions if spellings is None else self.embed(spellings)[0]
        least = self._unrelated + (1 - self._unrelated) * (LEAST_NEARNESS / rarities) ** (1 / STEEPNESS)

        def compare(block: slice) -> tuple[Ints, Ints, Floats]:
            first = block.start if spellings is None else 0
            cosines = own[block] @ directions[first:].T
            rows, others = np.divmod(np.flatnonzero(cosines >= least.min(initial=1)), cosines.shape[1])
            rows, others, cosines = rows + block.start, others + first, cosines[rows, others]
            if spellings is None:  # The pairs beyond this block serve both ways.
                back = others >= block.stop
                rows, others, cosines = (
                    np.r_[rows, others[back]],
                    np.r_[others, rows[back]],
                    np.r_[cosines, cosines[back]],
                )
            kept = cosines >= least[others]
            return rows[kept].astype(np.int32), others[kept].astype(np.int32), cosines[kept]

        rows, others, cosines = map(
            np.concatenate, zip(*parallel_map(compare, blocks(len(own), BLOCK_BASES)), strict=True)
        )
        rise = (cosines - self._unrelated) / (1 - self._unrelated)
        values = np.minimum(rise**STEEPNESS * rarities[others], MOST_NEARNESS)
        return sparse.csr_array((values, (rows, others)), (len(own), len(directions)))

    def _directions(self, ids: Ints) -> Floats:
        with one_blas_thread():
            return unit_rows((self.table.rows(ids) - self._mean) @ self._map)

    def _ids(self, spelling: str) -> list[int]:
        if len(spelling) > 1 and spelling[0] == "-" and spelling[1] != "-":
            return self.table.ids(spelling[1:], starts_word=False)
        return self.table.ids(spelling, starts_word=spelling[:1].isalnum())
