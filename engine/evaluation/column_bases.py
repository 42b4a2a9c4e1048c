"""Which few features go with a column of a table: chosen on some texts, and tested and scored on the others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from scipy.special import gammaln, logsumexp

from engine.core.arrays import Bools, Floats, Ints, Sparse

# One text in so many is reported on.
PARTS = 3
# A feature that correlates with a chosen one by more than this repeats it.
REPEATS_FROM = 0.8
# After the first, a feature must go with the target by so many standard errors alone, or it would only fill the list.
_STANDARD_ERRORS = 2
_SHRINKAGE = 3
_CUTS = np.linspace(0, 0.9, 10)


def text_keys(texts: Iterable[str], seed: int) -> Ints:
    """A random number for each text. Copies have the same, whatever their case and spacing."""
    spellings = (f"{seed} {' '.join(text.casefold().split())}".encode() for text in texts)
    return np.frombuffer(b"".join(blake2b(each, digest_size=8).digest() for each in spellings), ">u8").astype(np.uint64)


@dataclass(frozen=True)
class Choice:
    """Features in the order of their choice, with their weights in a least-squares fit of the target."""

    features: list[int]
    weights: Floats
    # For each, 1 if it rises with the target and -1 if it falls.
    signs: list[int]
    # For each, the features that were passed over as they repeat it.
    repeats: list[list[int]]

    def predict(self, by_feature: Sparse) -> Floats:
        return np.asarray(by_feature[:, self.features] @ self.weights)


class Chooser:
    """Forward selection: each step takes the feature that most lowers the squared error, given those before it."""

    def __init__(self, features: Sparse) -> None:
        self._by_text, self._count = features.tocsr().astype(np.float64), features.shape[0]
        self._by_feature = self._by_text.T.tocsr()
        self._means = self._by_feature.sum(axis=1) / self._count
        squares = self._by_feature.power(2).sum(axis=1)
        self._variations = squares - self._count * self._means**2
        self._varies = self._variations > 1e-9 * squares

    def choose(self, target: Floats, most: int, may_fall: bool) -> Choice:
        """A feature must add to the fit in the direction that it has alone, so that its sign means what it seems to."""
        covariations = self._covariations(target)
        signs = np.sign(covariations) if may_fall else (covariations > 0).astype(float)
        is_telling = covariations**2 > _STANDARD_ERRORS**2 * self._variations * target.var()
        is_open, left, unexplained = self._varies.copy(), covariations.copy(), self._variations.copy()
        # The rows of a Cholesky factor, which take what the chosen features explain out of all the others.
        chosen, repeats, factor = list[int](), list[list[int]](), np.empty((0, len(signs)))
        while len(chosen) < most:
            is_open &= unexplained > 1e-6 * self._variations
            gains = np.where(is_open, signs * left, 0) / np.sqrt(np.where(is_open, unexplained, 1))
            if not (gains > 1e-9).any():
                break
            best = int(gains.argmax())
            shared = self._covariations(self._by_feature[[best]].toarray()[0])
            is_repeat = is_open & (shared > REPEATS_FROM * np.sqrt(self._variations[best] * self._variations.clip(0)))
            step = (shared - factor[:, best] @ factor) / np.sqrt(unexplained[best])
            left -= step * left[best] / step[best]
            unexplained -= step**2
            is_open &= is_telling & ~is_repeat
            chosen.append(best)
            repeats.append([other for other in np.flatnonzero(is_repeat).tolist() if other != best])
            factor = np.vstack([factor, step])
        weights = np.linalg.solve(factor[:, chosen].T @ factor[:, chosen], covariations[chosen])
        return Choice(chosen, weights, signs[chosen].astype(int).tolist(), repeats)

    def _covariations(self, values: Floats) -> Floats:
        """Of every feature with a value for each text. Most values are 0, and their texts are not read."""
        texts = np.flatnonzero(values)
        return np.asarray(values[texts] @ self._by_text[texts] - values.sum() * self._means)


@dataclass(frozen=True)
class Cuts:
    """A feature *marks* the texts where it is above its cut. It should mark those on one side of the target's."""

    feature: float
    target: float
    sign: int

    @classmethod
    def best(cls, feature: Floats, target: Floats, sign: int) -> "Cuts":
        """The two cuts whose sides agree most, by their correlation."""
        feature_cuts = np.r_[0, np.quantile(feature[feature > 0], _CUTS[1:], method="lower")]
        signed = sign * target
        target_cuts = np.unique(np.quantile(signed[signed < signed.max()], _CUTS, method="lower"))
        sides = [_standard(each > cuts[:, None]) for each, cuts in ((feature, feature_cuts), (signed, target_cuts))]
        first, second = divmod(int((sides[0] @ sides[1].T).argmax()), len(target_cuts))
        return cls(float(feature_cuts[first]), float(target_cuts[second]), sign)

    def sides(self, feature: Floats, target: Floats) -> tuple[Bools, Bools]:
        """Which texts are marked, and which should be."""
        return feature > self.feature, self.sign * target > self.target


def _standard(sides: Bools) -> Floats:
    shares = sides.mean(axis=1, keepdims=True, dtype=np.float32)
    return np.asarray((sides - shares) / np.sqrt(shares * (1 - shares)).clip(min=1e-9))


def fisher_p(marked: Bools, wanted: Bools) -> float:
    """Fisher's exact test: the chance that so many of the marked texts would be wanted ones, were they drawn blind."""
    total, drawn, good = len(marked), int(marked.sum()), int(wanted.sum())
    hits = np.arange(np.count_nonzero(marked & wanted), min(drawn, good) + 1)

    def log_ways(count: int, taken: Ints | int) -> Floats:
        return np.asarray(gammaln(count + 1) - gammaln(taken + 1) - gammaln(count - taken + 1))

    chances = log_ways(good, hits) + log_ways(total - good, drawn - hits) - log_ways(total, drawn)
    # A p of 0 would claim more than a test can show.
    return float(np.exp(np.clip(logsumexp(chances), np.log(1e-300), 0)))


def holm(p: Floats) -> Floats:
    """Holm's correction, after which each p allows for all the tests."""
    order, corrected = np.argsort(p, kind="stable"), np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return corrected


def average_precision(scores: Floats, is_member: Floats) -> float:
    """The mean, over a class's texts, of the class's share of the texts that score at least as high."""
    own = np.sort(scores[is_member > 0])
    ranks = len(scores) - np.sort(scores).searchsorted(own)
    return float(np.mean((len(own) - own.searchsorted(own)) / ranks))


def ranks_of(values: Floats, among: Floats | None = None) -> Floats:
    """Among themselves, or among others. Equal values share the mean of their ranks."""
    ordered = np.sort(values if among is None else among)
    return np.asarray((ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / 2)


def rank_correlation(scores: Floats, target: Floats) -> float:
    """Spearman's. Scores that are all the same have 0."""
    from engine.vectors.pair_scores import spearman  # Slow to load, and classes do without it.

    return spearman(scores, target) or 0.0


def class_probe(rows: Floats, classes: Ints, others: Floats) -> Iterator[Floats]:
    """For each class from 0, the log-odds of the `others`, by linear discriminant analysis."""
    counts = np.bincount(classes)
    means = np.array([rows[classes == each].mean(axis=0) for each in range(len(counts))])
    weights = np.linalg.solve(_shrunk_covariance(rows - means[classes]), means.T)
    scores = others @ weights + np.log(counts) - (means * weights.T).sum(axis=1) / 2
    # A probability would round to 1 for many texts, which would then tie.
    best, top = scores.argmax(axis=1), scores.max(axis=1)
    rest = logsumexp(np.where(np.arange(len(counts)) == best[:, None], -np.inf, scores), axis=1)
    for each, own in enumerate(scores.T):
        share = np.minimum(own - np.logaddexp(top, rest), -np.log(2))
        yield np.where(best == each, top - rest, share - np.log1p(-np.exp(share)))


def number_probe(rows: Floats, target: Floats, others: Floats) -> Floats:
    """Predictions for the `others`, by ridge regression."""
    centred = rows - rows.mean(axis=0)
    return np.asarray(others @ np.linalg.solve(_shrunk_covariance(centred), (target - target.mean()) @ centred))


def _shrunk_covariance(centred: Floats) -> Floats:
    """The fewer rows there are for each dimension, the more is added to the diagonal."""
    count, dimensions = centred.shape
    covariance: Floats = (centred.T @ centred).astype(np.float64) / count
    covariance[np.diag_indices(dimensions)] += _SHRINKAGE * np.trace(covariance) / count + 1e-12
    return covariance
