import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Lasso

from engine.coding import lasso_solver
from engine.coding.active_set import finish
from engine.coding.lasso_solver import LassoSolver
from engine.core.errors import InputError
from tests.coding.data import DICTIONARIES, RANDOM, WORDS, gaussian, objectives, unit, violations


def assert_optimal(words, dictionary, penalty):
    codes = LassoSolver(dictionary).encode(words, penalty)
    assert codes.dtype == np.float32 and codes.has_canonical_format and (codes.data > 0).all()
    dense = codes.toarray()
    rounding = (5e-5 if len(dictionary) > lasso_solver.FEW_BASES else 1e-6) * (
        np.linalg.norm(words.astype(float), axis=1) + dense @ np.linalg.norm(dictionary, axis=1)
    )
    assert (violations(words, dense, dictionary, penalty) <= 5e-4 * penalty + rounding).all()


@pytest.mark.parametrize("penalty", [2, 0.5, 0.1, 0.01])
@pytest.mark.parametrize("name", DICTIONARIES)
def test_screened_codes_meet_the_optimality_conditions(name, penalty, monkeypatch):
    monkeypatch.setattr(lasso_solver, "FEW_BASES", 0)
    # The long word is beyond the screened solver, and must come back in its place.
    assert_optimal(np.vstack([WORDS[:9], 50 * WORDS[:1], 0 * WORDS[:1], WORDS[9:]]), DICTIONARIES[name], penalty)


@pytest.mark.parametrize("kind", ["plain", "binary", "three values", "one huge dimension"])
def test_screening_misses_no_atom_whatever_rounding_does_to_the_data(kind):
    shape = {
        "plain": lambda rows: rows,
        "binary": np.sign,
        "three values": np.rint,
        "one huge dimension": lambda rows: rows + 60 * np.eye(1, 290, dtype=np.float32) * rows[:, 1:2],
    }[kind]
    noise = gaussian(900, 290)
    atoms, words = unit(shape(noise[:700])), unit(shape(noise[700:] + noise[:200] + noise[200:400]))
    solver = LassoSolver(atoms)
    assert violations(words, solver.encode(words, 0.05).toarray(), atoms, 0.05).max() < 5e-4 * 0.05 + 5e-5


@pytest.mark.parametrize("penalty", [2, 0.5, 0.01, 1e-4, 1e-9])
@pytest.mark.parametrize("name", DICTIONARIES)
def test_codes_meet_the_optimality_conditions(name, penalty):
    assert_optimal(WORDS, DICTIONARIES[name], penalty)


@given(st.integers(1, 40), st.integers(1, 90), st.floats(-5, 1), st.floats(0, 5), st.integers(0, 1000))
def test_any_shape_is_solved(dimensions, bases, exponent, shift, seed):
    assert_optimal(gaussian(5, dimensions, seed), unit(gaussian(bases, dimensions, seed + 1) + shift), 10**exponent)


def test_codes_may_outgrow_the_working_set():
    words, dictionary = gaussian(2, 640), unit(gaussian(1700, 640, seed=1))
    assert LassoSolver(dictionary).encode(words, 0.01).nnz > 2 * 560
    assert_optimal(words, dictionary, 0.01)


def test_orthogonal_atoms_shrink_each_coordinate_by_the_penalty():
    words = np.array([[3, 0.25, -2], [0, 0, 0]], np.float32)
    assert LassoSolver(np.eye(3)).encode(words, 0.5).toarray().tolist() == [[2.5, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize("scale", [1e-25, 1e-6, 1e6, 1e25])
def test_codes_scale_with_the_words_and_the_atoms(scale):
    expected = LassoSolver(RANDOM).encode(WORDS, 0.5).toarray()
    assert LassoSolver(RANDOM).encode(WORDS * scale, 0.5 * scale).toarray() / scale == pytest.approx(expected, abs=5e-3)
    assert LassoSolver(RANDOM * scale).encode(WORDS, 0.5 * scale).toarray() * scale == pytest.approx(expected, abs=5e-3)


def test_codes_agree_with_scikit_learn():
    peer = Lasso(0.5 / 30, positive=True, fit_intercept=False, tol=1e-10, max_iter=100_000)
    expected = peer.fit(RANDOM.T.astype(float), WORDS.T).coef_
    assert LassoSolver(RANDOM).encode(WORDS, 0.5).toarray() == pytest.approx(expected, abs=5e-3)


@pytest.mark.parametrize("penalty", [0.5, 0.01])
@pytest.mark.parametrize("name", ["overcomplete", "undercomplete", "strongly correlated"])
def test_objective_agrees_with_spams(name, penalty):
    spams, dictionary = pytest.importorskip("spams"), DICTIONARIES[name]
    theirs = spams.lasso(WORDS.T.astype(float), D=dictionary.T.astype(float), lambda1=penalty, pos=True, numThreads=1)
    ours = LassoSolver(dictionary).encode(WORDS, penalty)
    expected = objectives(WORDS, theirs.T.toarray(), dictionary, penalty)
    assert objectives(WORDS, ours.toarray(), dictionary, penalty) == pytest.approx(expected, rel=2e-5)


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("name", ["overcomplete", "strongly correlated", "duplicates", "low rank"])
def test_the_exact_solver_needs_no_good_start(name, start):
    dictionary = DICTIONARIES[name]
    codes = np.full((len(WORDS), len(dictionary)), start, np.float32)
    for word, code in zip(WORDS, codes, strict=True):
        assert finish(dictionary @ dictionary.T, dictionary @ word - 0.1, 1e-6, code)
    assert violations(WORDS, codes, dictionary, 0.1).max() < 2e-5


def test_codes_that_did_not_converge_are_never_returned(monkeypatch):
    monkeypatch.setattr(lasso_solver, "finish", lambda *_: False)
    with pytest.raises(InputError, match="did not converge"):
        LassoSolver(DICTIONARIES["near duplicates"]).encode(WORDS, 1e-4)
