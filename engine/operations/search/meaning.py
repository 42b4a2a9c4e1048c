"""Hand a run's index, graph and codes to the ranking."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
from scipy import sparse

from engine.core.arrays import Sparse
from engine.core.progress import Progress
from engine.labels.search.index import Index, text_entries
from engine.labels.search.query import Wish
from engine.labels.search.ranking import Clues, Ranking
from engine.labels.search.related import related
from engine.operations.search.indexing import has_english, open_index, word_trust
from engine.store.labels import StoredLabels
from engine.store.run import Run


def rank_by_meaning(run: Run, labels: StoredLabels, wishes: Sequence[Wish], progress: Progress) -> Ranking:
    is_english, index = has_english(labels.run), open_index(labels, progress)
    # The user's own words change too often to be stored with the rest.
    own = (
        text_entries(base, "on", f"{marks['own_label']} {marks['note']}", 1, is_english)
        for base, marks in labels.marks.items()
    )
    indices = [index, Index.of(chain.from_iterable(own), labels.run.facts.bases)]
    languages = {run.rows.language.lower(), labels.run.label_language.lower()}
    neighbours = partial(related, run.knowledge, languages=languages)
    return Ranking(wishes, Clues(indices, is_english, neighbours, partial(_codes, run, index)))


def _codes(run: Run, index: Index, words: Sequence[str]) -> tuple[list[str], Sparse]:
    rows = run.rows.finder.rows(words)
    codes = run.codes[rows[rows >= 0]]
    shares = word_trust(run.item) * (codes.data / index.peaks[codes.indices]) ** 2
    known = [words[place] for place in np.flatnonzero(rows >= 0).tolist()]
    return known, sparse.csr_array((shares, codes.indices, codes.indptr), codes.shape)
