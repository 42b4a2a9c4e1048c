"""k-means by scikit-learn's mini-batch updates. The centroids, scaled to length 1, are the atoms."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
from sklearn.cluster import MiniBatchKMeans, kmeans_plusplus
from sklearn.metrics import pairwise_distances_argmin

from engine.coding.problem import Atoms, Problem
from engine.core.arrays import Floats, row_lengths, unit_rows
from engine.core.progress import Progress

BATCH = 4_000
# A round is one pass over the words, or over this many of them for each base, or over MAX_WORDS: whichever is least.
WORDS_PER_BASE, MAX_WORDS = 400, 400_000
ROUNDS = 10
TRIAL_ROUNDS, TRIAL_SHARE = 3, 0.2
# A centroid's old place counts as this share of its words in a round, so that the first few cannot drag it away.
PRIOR_SHARE, LEAST_PRIOR = 0.04, 3
SHRINKAGE = 0.15
# k-means++ takes time in the square of the number of bases.
MAX_PLUS_PLUS = 2_000


def cluster(problem: Problem, progress: Progress) -> Atoms:
    return Atoms(unit_rows(find_centroids(problem, progress)))


def find_centroids(problem: Problem, progress: Progress) -> Floats:
    """Try each start briefly, and carry on from the best."""
    progress.stage("Choosing the first centroids")
    scale = np.float32(problem.scale)
    sample = problem.sample(problem.bases + 2 * BATCH) / scale
    # Distances lose precision far from the origin.
    mean = sample.mean(axis=0)
    sample -= mean
    batches = (batch / scale - mean for batch in problem.batches(BATCH))
    words = min(len(problem.rows), WORDS_PER_BASE * problem.bases, MAX_WORDS)
    probe = problem.probe(BATCH) / scale - mean

    trials = []
    for centroids in _starts(sample, problem.bases, problem.seed):
        for _ in range(TRIAL_ROUNDS):
            centroids = _round(centroids, batches, TRIAL_SHARE * words)
        trials.append(centroids)
    centroids = min(trials, key=lambda trial: _inertia(trial, probe))
    progress.stage("Clustering the words", ROUNDS)
    for _ in range(ROUNDS):
        centroids = _round(centroids, batches, words)
        progress.objective(_inertia(centroids, probe) * problem.scale**2)
        progress.advance()
    return np.asarray((centroids + mean) * scale)


def _starts(sample: Floats, bases: int, seed: int) -> Iterator[Floats]:
    # Word vectors are so far apart that a centroid which starts on one often keeps that word alone. Near the mean it
    # gathers many.
    yield SHRINKAGE * sample[:bases]
    # Clusters that are well separated need a start in each.
    yield kmeans_plusplus(sample, bases, random_state=seed)[0] if bases <= MAX_PLUS_PLUS else sample[:bases]


def _round(centroids: Floats, batches: Iterator[Floats], words: float) -> Floats:
    """Running means over about that many words. A fresh model forgets those that older centroids took."""
    # Nudged, so that even a settled centroid moves if it takes a word.
    centroids = centroids * np.float32(1.0001)
    model = MiniBatchKMeans(len(centroids), init=centroids, n_init=1, compute_labels=False, reassignment_ratio=0)
    prior = max(LEAST_PRIOR, PRIOR_SHARE * words / len(centroids))
    model.partial_fit(centroids, sample_weight=np.full(len(centroids), prior))
    before = model.cluster_centers_.copy()
    for batch in islice(batches, math.ceil(words / BATCH)):
        model.partial_fit(batch)
    # A centroid that has not moved took no word, so it starts again on one.
    moved: Floats = model.cluster_centers_.copy()
    empty = np.flatnonzero((moved == before).all(axis=1))[: len(batch)]
    moved[empty] = batch[: len(empty)]
    return moved


def _inertia(centroids: Floats, words: Floats) -> float:
    """The mean squared distance to a centroid. scikit-learn's score depends on the number of threads."""
    return float(np.mean(row_lengths(words - centroids[pairwise_distances_argmin(words, centroids)]) ** 2))
