"""The default labeller: up to three concepts that between them account for a base's top words."""

import numpy as np

from engine.core.arrays import Floats, Ints, Sparse, unit_rows
from engine.core.threads import blocks, parallel_map
from engine.labels.evidence import Evidence
from engine.labels.label import RUNNERS_UP, Label
from engine.labels.lexicon import Lexicon
from engine.labels.ranking import Ranking, rank_weights, weighted_rows

CANDIDATES = 24
NEARNESS_WEIGHT = 2.0
MOST_CONCEPTS = 3
# A further concept must add this share of the first one's score, on words that are still unexplained.
LEAST_GAIN = 0.4
# Concepts whose vectors have a higher cosine than this say the same thing.
SAME_MEANING = 0.6
BLOCK_BASES = 128


def label_bases(ranking: Ranking, evidence: Evidence, support: int) -> list[Label]:
    """Labels are tentative: their significance, not `support`, decides whether they stand."""
    weights = rank_weights(ranking.word_count)
    weights /= weights.sum()
    credit, lexicon = evidence.credit, evidence.lexicon
    chance, directions = credit.sum(axis=0) / ranking.word_count, lexicon.directions

    def label_block(block: slice) -> list[Label]:
        words = ranking.leading(np.arange(block.start, block.stop), len(weights))
        top = weighted_rows(words, weights, ranking.word_count)
        sums, centres = top @ credit, unit_rows(top @ directions)
        # The credit of each base's top words, one base after another.
        stacked = credit[top.indices]
        labels = []
        for row, centre in enumerate(centres):
            entries, ranks = (slice(*matrix.indptr[row : row + 2]) for matrix in (sums, top))
            counted, concepts = top.data[ranks], sums.indices[entries]
            concepts = _best(concepts, sums.data[entries] - counted.sum() * chance[concepts])
            shares = _submatrix(stacked, ranks, concepts)
            excess = (shares - chance[concepts]) * _nearness_bonus(concepts, lexicon, centre)
            labels.append(_compose(concepts.tolist(), shares, excess, counted, lexicon))
        return labels

    return [label for labels in parallel_map(label_block, blocks(ranking.base_count, BLOCK_BASES)) for label in labels]


def _best(concepts: Ints, scores: Floats) -> Ints:
    """The concepts of highest positive score, in ascending order."""
    least = np.partition(scores, -CANDIDATES)[-CANDIDATES] if len(scores) > CANDIDATES else 0
    return np.sort(concepts[(scores >= least) & (scores > 0)])


def _submatrix(matrix: Sparse, rows: slice, columns: Ints) -> Floats:
    """`matrix[rows][:, columns]` as an array, in a fraction of the time that SciPy's indexing takes."""
    starts = matrix.indptr[rows.start : rows.stop + 1]
    places = np.full(matrix.shape[1], -1, np.int32)
    places[columns] = np.arange(len(columns))
    found = places.take(matrix.indices[starts[0] : starts[-1]])
    kept = np.flatnonzero(found >= 0)
    part = np.zeros((len(starts) - 1, len(columns)), np.float32)
    part[np.searchsorted(starts, starts[0] + kept, side="right") - 1, found[kept]] = matrix.data[starts[0] + kept]
    return part


def _nearness_bonus(concepts: Ints, lexicon: Lexicon, centre: Floats) -> Floats:
    """A factor that favours concepts whose own vector lies among the top words. One with none gets the mean cosine."""
    words = lexicon.concept_words[concepts]
    cosines = lexicon.directions[words] @ centre
    cosines[words < 0] = cosines[words >= 0].mean() if (words >= 0).any() else 0
    return np.exp(NEARNESS_WEIGHT * cosines)


def _compose(concepts: list[int], credit: Floats, excess: Floats, weights: Floats, lexicon: Lexicon) -> Label:
    """Take the best concept, discount the words that it explains, and look again. Matrices are ranks × concepts."""
    scores = gains = weights @ excess
    chosen: dict[int, float] = {}
    while len(chosen) < MOST_CONCEPTS:
        worthy = np.flatnonzero(gains > LEAST_GAIN * max(chosen.values(), default=0))
        ordered = worthy[np.argsort(-gains[worthy], kind="stable")].tolist()
        fresh = (place for place in ordered if not any(_repeats(concepts[place], each, lexicon) for each in chosen))
        if (best := next(fresh, None)) is None:
            break
        chosen[concepts[best]] = float(scores[best])
        weights = weights * (1 - credit[:, best])
        gains = weights @ excess
    others = [place for place in np.argsort(-scores, kind="stable").tolist() if concepts[place] not in chosen]
    return Label(chosen, {concepts[place]: float(scores[place]) for place in others[:RUNNERS_UP]}, is_tentative=True)


def _repeats(concept: int, other: int, lexicon: Lexicon) -> bool:
    """Whether the two differ only in their endings, as farm and farmer do, or mean much the same."""
    name, other_name = lexicon.concept_names[concept], lexicon.concept_names[other]
    stem = max(4, min(len(name), len(other_name)) - 2)
    word, other_word = lexicon.concept_words[concept], lexicon.concept_words[other]
    is_near = min(word, other_word) >= 0 and lexicon.directions[word] @ lexicon.directions[other_word] > SAME_MEANING
    return name[:stem] == other_name[:stem] or bool(is_near)
