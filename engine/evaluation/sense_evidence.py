"""The default way to pick a sense: several kinds of evidence, weighed on part of the training text.

Most synsets are rare or absent in any tagged corpus, so their relatives, category and gloss speak for them.
"""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
from scipy import optimize, sparse

from engine.core.arrays import Floats, Ints, Sparse, row_lengths, unit_rows
from engine.core.threads import blocks
from engine.core.whitening import whitening
from engine.evaluation.senses import BLOCK_PAIRS, Candidates, Tagged, membership, sparse_scores

# The weights are fitted on one part in this many, up to so many instances, with evidence from the rest.
FITTED_PARTS, MOST_FITTED = 6, 20_000
# Parts are runs of so many instances, about a document, since one document tends to keep to one sense.
RUN_LENGTH = 600
SCATTER_ROWS = 30_000
SHRINKAGE = 0.1
GLOSSED_RELATIVES = 10
# WordNet ordered its senses by SemCor, so a weight fitted on SemCor would trust that order far too much.
# So it is fixed: this much for any lemma, and up to 1 more for a lemma that the training text hardly has.
ORDER_WEIGHT = 0.15
# What the weights of the first two kinds of evidence are drawn to, and come to where there is too little to fit on.
USUAL_WEIGHTS = (5.0, 5.0)


def default_scores(train: Tagged, candidates: Candidates) -> tuple[Floats, Floats]:
    """With WordNet's order of senses as further evidence, and without it."""
    learned = _Evidence(train)
    evidence = learned.about(candidates)
    order = (ORDER_WEIGHT + 1 / (1 + learned.lemma_counts(candidates))) * np.log1p(candidates.ranks)
    scores: Floats = evidence @ _fit_weights(train, evidence.shape[1])
    return scores - order, scores


class _Evidence:
    """What a tagged corpus says about synsets, in a space where the uses of one synset vary alike in all directions."""

    def __init__(self, train: Tagged) -> None:
        self._train, self._synsets = train, train.wordnet.synsets
        self._counts = train.by_synset.sum(axis=1)
        self._seen = np.flatnonzero(self._counts)
        self._key_counts = Counter(key for each in train.instances for key in each.keys)
        rows = unit_rows(train.rows)
        self._mean = rows.mean(axis=0, dtype=np.float64).astype(np.float32)
        rows -= self._mean
        members = train.by_synset[self._seen]
        means = members @ rows / self._counts[self._seen, None]
        self._whitening = _whitening(rows, means, members)
        self._centres = unit_rows(means @ self._whitening)
        self._words, self._word_vectors = self._learn_words(rows)

    def _learn_words(self, rows: Floats) -> tuple[dict[str, int], Floats]:
        """Each tagged word's direction, longer for a word that says more and is better attested."""
        words: dict[str, int] = {}
        pairs = [
            (words.setdefault(word, len(words)), place)
            for place, each in enumerate(self._train.instances)
            for word in dict.fromkeys((each.lemma, each.word.lower()))
        ]
        numbers, places = np.array(pairs).T
        uses = membership(numbers, places, (len(words), len(rows)))
        counts = uses.sum(axis=1)
        weights = np.log(len(rows) / counts) * counts / (counts + 1)
        return words, unit_rows(uses @ rows @ self._whitening) * weights[:, None]

    def _sense_counts(self, candidates: Candidates) -> Ints:
        return np.array([self._key_counts[key] for key in candidates.keys], int)

    def lemma_counts(self, candidates: Candidates) -> Floats:
        """For each pair, how often training has any sense of its instance's lemma."""
        return np.bincount(candidates.instances, self._sense_counts(candidates))[candidates.instances].astype(float)

    def about(self, candidates: Candidates) -> Floats:
        """Pairs × kinds of evidence."""
        tagged, synsets = candidates.tagged, [self._synsets[number] for number in candidates.synsets]
        rows = unit_rows((unit_rows(tagged.rows) - self._mean) @ self._whitening)
        sentences = np.array([each.sentence for each in tagged.instances])
        sums = membership(sentences, np.arange(len(rows)), (sentences.max() + 1, len(rows))) @ rows
        surroundings = unit_rows(sums[sentences] - rows)

        own = self._mean_centre([[number] for number in candidates.synsets])
        relatives = self._mean_centre([synset.relatives for synset in synsets])
        glosses = self._text_directions(synset.text for synset in synsets)
        related_glosses = self._text_directions(
            " ".join(self._synsets[other].text for other in synset.relatives[:GLOSSED_RELATIVES]) for synset in synsets
        )
        kinds = np.array([synset.category for synset in self._synsets])
        categories = membership(kinds[self._seen], np.arange(len(self._seen)), (kinds.max() + 1, len(self._seen)))
        category = unit_rows(categories @ self._centres)[kinds[candidates.synsets]]
        indirect = [candidates.products(centres, rows) for centres in (relatives, glosses, related_glosses, category)]
        direct = [sparse_scores(self._train, candidates), candidates.products(own, rows)]
        nearby = [candidates.products(centres, surroundings) for centres in (own, relatives, glosses, related_glosses)]
        count = self._counts[candidates.synsets][candidates.places]
        key_count = self._sense_counts(candidates)
        rarity = 1 / (1 + np.log1p(self.lemma_counts(candidates)))
        return np.column_stack(
            [
                *direct,
                *(np.log1p(count) * each for each in direct),
                *indirect,
                *((count == 0) * each for each in indirect),
                *(rarity * each for each in (*direct, *indirect, np.sign(key_count), np.log1p(key_count))),
                *nearby,
                *(scale(counts) for counts in (count, key_count) for scale in (np.sign, np.log1p)),
                np.sign(row_lengths(relatives))[candidates.places],
            ]
        )

    def _mean_centre(self, groups: list[list[int]]) -> Floats:
        """For each group of synsets, the direction of those that were seen, or 0."""
        return unit_rows(_rows_of(groups, len(self._synsets))[:, self._seen] @ self._centres)

    def _text_directions(self, texts: Iterable[str]) -> Floats:
        words = ({self._words.get(word, -1) for word in re.findall(r"\w+", text.lower())} - {-1} for text in texts)
        return unit_rows(_rows_of(list(map(sorted, words)), len(self._words)) @ self._word_vectors)


def _rows_of(groups: list[list[int]], width: int) -> Sparse:
    owners = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    return membership(owners, np.array([member for group in groups for member in group], int), (len(groups), width))


def _whitening(rows: Floats, means: Floats, members: Sparse) -> Floats:
    """Evens out how rows scatter round their own synset's mean."""
    pairs = sparse.coo_array(members)
    repeated: Ints = np.flatnonzero(members.sum(axis=1)[pairs.row] > 1)
    chosen, size = repeated[:: len(repeated) // SCATTER_ROWS + 1], rows.shape[1]
    scatter = np.zeros((size, size))
    for block in blocks(len(chosen), BLOCK_PAIRS):
        offsets = rows[pairs.col[chosen[block]]] - means[pairs.row[chosen[block]]]
        scatter += offsets.T @ offsets
    # With few rows the scatter is itself mostly noise.
    return whitening(scatter, SHRINKAGE + size / max(len(chosen), 1))


def _fit_weights(train: Tagged, count: int) -> Floats:
    """Logistic regression over each instance's candidates."""
    usual = np.pad(USUAL_WEIGHTS, (0, count - len(USUAL_WEIGHTS)))
    places = np.arange(len(train.instances))
    run_length = min(RUN_LENGTH, max(1, len(places) // (4 * FITTED_PARTS)))
    fitted = places[places // run_length % max(FITTED_PARTS, len(places) // MOST_FITTED) == 1]
    candidates = Candidates(train.part(fitted))
    if not candidates.is_right.any():
        return usual
    evidence = _Evidence(train.part(np.setdiff1d(places, fitted))).about(candidates)
    starts, owner = np.flatnonzero(candidates.ranks == 0), np.cumsum(candidates.ranks == 0) - 1
    is_answerable = np.logical_or.reduceat(candidates.is_right, starts)[owner]
    is_right = candidates.is_right | ~is_answerable
    # In units of their spread, so that one penalty suits all. The floor is for evidence that never varies.
    spread = evidence.std(axis=0).clip(0.01)
    scaled, centre = evidence / spread, usual * spread

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = scaled @ weights
        odds = np.exp(np.maximum(scores - np.maximum.reduceat(scores, starts)[owner], -300))
        every, right = np.add.reduceat(odds, starts), np.add.reduceat(odds * is_right, starts)
        gradient = scaled.T @ (odds / every[owner] - odds * is_right / right[owner]) + weights - centre
        return float(np.log(every / right).sum() + np.square(weights - centre).sum() / 2), gradient

    return np.asarray(optimize.minimize(loss, centre, jac=True, method="L-BFGS-B").x / spread)
