"""The paper's labeller: the concept of highest NPPMI, with those that are close to it."""

from collections.abc import Iterator

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse
from engine.core.threads import blocks
from engine.labels.evidence import Evidence
from engine.labels.label import RUNNERS_UP, Label
from engine.labels.top_words import BLOCK_BASES, TopWords

# The paper's.
LEAST_CLOSENESS, SHARE_OF_CLOSEST = 0.5, 0.95

Counts = Floats | Ints | int


def nppmi(shared: Counts, sizes: Counts, other_sizes: Counts, word_count: int) -> Floats:
    """max(0, ln(P(a,b) / (P(a)P(b))) / −ln P(a,b)) from counts. Sets that share no word, or every word, score 0."""
    joint = np.asarray(shared, np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.log(joint * word_count / sizes / other_sizes) / np.log(word_count / joint)
    return np.where(values > 0, values, 0.0)


def label_bases(top: TopWords, evidence: Evidence, support: int) -> list[Label]:
    direct = evidence.direct
    scored = list(_best_concepts(top.among(evidence.lexicon.words.vocabulary).active(), direct, support))
    leaders = sorted({next(iter(scores)) for scores in scored if scores})
    close = dict(zip(leaders, _close_concepts(leaders, direct), strict=True))
    labels = []
    for scores in scored:
        chosen = [best := next(iter(scores)), *close[best]] if scores else []
        others = [concept for concept in scores if concept not in chosen][:RUNNERS_UP]
        labels.append(Label({each: scores.get(each, 0.0) for each in chosen}, {each: scores[each] for each in others}))
    return labels


def _best_concepts(active: Sparse, direct: Sparse, support: int) -> Iterator[dict[int, float]]:
    for concepts, values in _scored_rows(active, direct, support):
        best = np.lexsort((concepts, -values))[: 4 * RUNNERS_UP]
        yield dict(zip(concepts[best].tolist(), values[best].tolist(), strict=True))


def _close_concepts(leaders: list[int], direct: Sparse) -> Iterator[list[int]]:
    for leader, (concepts, values) in zip(leaders, _scored_rows(direct.T.tocsr()[leaders], direct, 1), strict=True):
        values[concepts == leader] = 0
        close = values >= max(LEAST_CLOSENESS, SHARE_OF_CLOSEST * float(values.max(initial=0)))
        yield concepts[close][np.lexsort((concepts[close], -values[close]))].tolist()


def _scored_rows(word_sets: Sparse, direct: Sparse, support: int) -> Iterator[tuple[Ints, Floats]]:
    """For each row of `word_sets`, the concepts of positive NPPMI that share `support` words with it."""
    sizes, set_sizes = direct.sum(axis=0), np.diff(word_sets.indptr)
    for block in blocks(len(set_sizes), BLOCK_BASES):
        shared = word_sets[block] @ direct
        for row, set_size in enumerate(set_sizes[block]):
            entries = slice(shared.indptr[row], shared.indptr[row + 1])
            supported = shared.data[entries] >= support
            concepts = shared.indices[entries][supported]
            values = nppmi(shared.data[entries][supported], sizes[concepts], set_size, direct.shape[0])
            yield concepts[values > 0], values[values > 0]
