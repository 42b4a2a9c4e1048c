import sys
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_limits

from engine.coding.lasso_solver import LassoSolver
from engine.coding.methods import dlsc, kmeans, ksvd
from engine.coding.methods import spams as spams_method
from engine.coding.penalty import Sparsity
from engine.coding.problem import Problem
from engine.coding.transform import Transform
from engine.core import threads
from engine.core.errors import InputError, SettingError
from engine.core.progress import Progress
from tests.coding.data import code, gaussian, objectives, planted, same_codes, unit

WORDS, ATOMS = planted()
OWN_METHODS = ["dlsc", "pursuit", "selective", "kmeans", "gmpo", "ksvd"]
needs_spams = pytest.mark.skipif(not find_spec("spams"), reason="the spams extra is not installed")


def held_out_objective(words, dictionary, penalty):
    return objectives(words, LassoSolver(dictionary).encode(words, penalty).toarray(), dictionary, penalty).mean()


@pytest.mark.parametrize("method", ["dlsc", "ksvd"])
def test_learning_recovers_planted_atoms(method):
    progress = Progress()
    dictionary = code(WORDS, progress=progress, method=method, bases=40, penalty=0.2).dictionary
    assert np.linalg.norm(dictionary, axis=1) == pytest.approx(1, abs=1e-5)
    assert (ATOMS @ dictionary.T).max(axis=1).min() > 0.97
    assert progress.objectives[-1] < 0.9 * progress.objectives[0]
    assert progress.objectives[-1] == pytest.approx(held_out_objective(WORDS, dictionary, 0.2), rel=0.05)


def test_a_few_whole_batches_with_momentum_do_as_well_as_many_without(monkeypatch):
    words = np.tanh(gaussian(1200, 12) @ gaussian(12, 40, seed=1))
    plain = code(words[:800], bases=100, penalty=0.5).dictionary
    monkeypatch.setattr(dlsc, "SMALLEST_BATCH", 100)
    progress = Progress()
    quick = code(words[:800], progress=progress, bases=100, penalty=0.5).dictionary
    assert len(progress.objectives) == dlsc.WHOLE_STEPS
    assert held_out_objective(words[800:], quick, 0.5) < 1.01 * held_out_objective(words[800:], plain, 0.5)


@needs_spams
def test_dlsc_is_as_good_as_spams_on_held_out_words(monkeypatch):
    monkeypatch.setattr(spams_method, "ITERATIONS", 100)
    monkeypatch.setenv(threads.THREADS_VARIABLE, "1")
    ours, theirs = (code(WORDS[:1200], method=method, bases=40, penalty=0.2) for method in ("dlsc", "spams"))
    scores = [held_out_objective(WORDS[1200:], each.dictionary, 0.2) for each in (ours, theirs)]
    assert scores[0] < 1.002 * scores[1] < held_out_objective(WORDS[1200:], unit(WORDS[:40]), 0.2)


def test_missing_spams_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "spams", None)
    with pytest.raises(SettingError, match="spams-bin"):
        code(WORDS, method="spams")


@pytest.mark.parametrize("method", ["dlsc", "ksvd"])
def test_repeated_and_zero_words_leave_no_dead_or_duplicate_atoms(method):
    words = np.vstack([np.tile(WORDS[:3], (100, 1)), np.zeros((300, 24), np.float32), WORDS[:600]])
    coding = code(words, method=method, bases=24, penalty=0.2)
    assert (coding.codes.sum(axis=0) > 0).all()
    assert np.triu(coding.dictionary @ coding.dictionary.T, 1).max() < 0.99


def test_ksvd_refits_as_a_plain_loop_does():
    words, atoms = WORDS[:200], unit(gaussian(12, 24))
    codes = LassoSolver(atoms).encode(words, 0.3)
    expected, values = atoms.astype(float), codes.toarray().astype(float)
    for atom in range(len(atoms)):
        users = np.flatnonzero(values[:, atom])
        left = words[users] - values[users] @ expected + np.outer(values[users, atom], expected[atom])
        for _ in range(ksvd.POWER_ROUNDS):
            expected[atom] = unit(values[None, users, atom] @ left)
            values[users, atom] = np.maximum(left @ expected[atom] - 0.3, 0)
    assert ksvd.refit(atoms, words, codes.tocsc(), 0.3, 1) == pytest.approx(expected, abs=1e-4)


def naive_gmpo(words, bases):
    words = unit(words.astype(float))
    taken = [0]
    while len(taken) < bases:
        overlaps = np.abs(words @ words[taken].T).max(axis=1).round(12)
        overlaps[taken] = np.inf
        taken.append(int(overlaps.argmin()))
    return taken


TIED = np.random.default_rng(0).choice([-1, 1, 2], (300, 5)).astype(np.float32)


@pytest.mark.parametrize("words", [WORDS, TIED, np.tile(WORDS[:30], (4, 1))], ids=["plain", "ties", "repeats"])
def test_gmpo_takes_the_words_that_the_naive_algorithm_takes(words):
    coding = code(words, method="gmpo", bases=100)
    assert coding.atom_rows.tolist() == naive_gmpo(words, 100)
    assert coding.dictionary == pytest.approx(unit(words[coding.atom_rows]), abs=1e-6)


def test_gmpo_chooses_among_the_transformed_training_words():
    rows = np.arange(5, 900, 3)
    coding = code(WORDS, rows, method="gmpo", bases=40, centre=True)
    assert coding.atom_rows.tolist() == rows[naive_gmpo(WORDS[rows] - coding.transform.mean, 40)].tolist()


def test_gmpo_never_takes_a_zero_vector():
    words = np.vstack([np.zeros((2, 24), np.float32), WORDS[:10]])
    assert code(words, method="gmpo", bases=10).atom_rows.tolist() == [2 + row for row in naive_gmpo(WORDS[:10], 10)]
    with pytest.raises(InputError, match="Only 10 training words"):
        code(words, method="gmpo", bases=11)


BLOBS = make_blobs(3000, 20, centers=30, random_state=0)[0].astype(np.float32)


def centroids(words, seed):
    problem = Problem(words, np.arange(len(words)), Transform(), 30, Sparsity(0.5, 0), seed)
    return kmeans.find_centroids(problem, Progress())


@pytest.mark.parametrize("words", [gaussian(3000, 40), BLOBS, BLOBS + 1e4], ids=["cloud", "blobs", "far blobs"])
def test_kmeans_is_within_a_percent_of_scikit_learns_default(words):
    # Either side may merge two blobs on an unlucky seed.
    ours = [((words[:, None] - centroids(words, seed)) ** 2).sum(axis=2).min(axis=1).sum() for seed in range(5)]
    theirs = [KMeans(30, random_state=seed).fit(words).inertia_ for seed in range(5)]
    assert np.median(ours) < 1.01 * np.median(theirs)


def test_kmeans_atoms_are_the_centroids_at_length_one():
    assert code(BLOBS, method="kmeans", bases=30).dictionary == pytest.approx(unit(centroids(BLOBS, 0)), abs=1e-6)


@pytest.mark.parametrize("method", OWN_METHODS)
def test_the_seed_decides_the_result_and_the_threads_do_not(method, monkeypatch):
    def run(count, seed):
        monkeypatch.setattr(threads, "thread_count", lambda: count)
        with threadpool_limits(min(count, 2)):
            return code(WORDS[:1100], method=method, bases=40, whiten=True, seed=seed)

    one, three = run(1, seed=5), run(3, seed=5)
    assert np.array_equal(one.dictionary, three.dictionary) and same_codes(one.codes, three.codes)
    assert np.array_equal(one.dictionary, run(1, seed=6).dictionary) == (method == "gmpo")


@pytest.mark.parametrize("scale", [2.0**-70, 2.0**55])
@pytest.mark.parametrize("method", OWN_METHODS)
def test_the_scale_of_the_words_does_not_matter(method, scale):
    penalty = None if method in ("pursuit", "selective") else 0.25
    expected = code(WORDS[:300], method=method, bases=16, penalty=penalty).dictionary
    scaled = code(WORDS[:300] * np.float32(scale), method=method, bases=16, penalty=penalty and penalty * scale)
    assert scaled.dictionary == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("words", "dimensions", "bases"), [(1, 1, None), (2, 3, 2), (9, 2, 9), (50, 1, 5)])
@pytest.mark.parametrize("method", OWN_METHODS)
def test_tiny_inputs_get_codes(method, words, dimensions, bases):
    coding = code(gaussian(words, dimensions), method=method, bases=bases)
    assert coding.codes.shape == (words, bases or 1) and coding.codes.nnz
    assert np.isfinite(coding.dictionary).all()
