import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Lasso, orthogonal_mp

from engine.coding import greedy
from engine.coding.coder import load_coder
from engine.coding.pursuit import Pursuit, SelectivePursuit
from engine.coding.screening import CHUNK, PANEL, rough_directions, rough_products, steepest, unit_copy
from engine.coding.transform import Transform
from engine.core.kernels import kernel
from tests.coding.data import DICTIONARIES, WORDS, code, gaussian, planted, same_codes, unit


def errors(words, codes, dictionary):
    return ((words - codes @ dictionary) ** 2).sum(axis=1)


@pytest.mark.parametrize("dimensions", [1, 7, 300, 4096])
def test_rough_products_are_close_even_for_spikes_and_for_a_row_that_is_an_atom(dimensions):
    atoms = unit(gaussian(50, dimensions))
    atoms[:2] = np.eye(1, dimensions) * [[1], [-1]]
    rows = np.vstack([atoms[:8], -atoms[:8], unit(gaussian(9, dimensions, seed=1))])
    products, scales = np.zeros((CHUNK, 64), np.int16), np.zeros(CHUNK, np.float32)
    rough_products(rough_directions(atoms)[0], unit_copy(rows)[0], np.arange(25), products, scales)
    assert products[:25, :50] * scales[:25, None] == pytest.approx(rows @ atoms.T, abs=0.02)


compiled_steepest = kernel()(steepest)


@given(st.integers(1, 20), st.integers(1, 90), st.sampled_from([2, 300, 32_767]), st.integers(0, 99))
def test_the_steepest_are_those_that_sorting_finds(panels, wanted, spread, seed):
    products = np.random.default_rng(seed).integers(-spread, spread + 1, panels * PANEL).astype(np.int16)
    chosen = np.zeros(wanted, np.intp)
    chosen = chosen[: compiled_steepest(products, 0, chosen, wanted, np.empty(16 * wanted, np.int16))]
    assert len(set(chosen)) == len(chosen)
    assert sorted(products[chosen]) == sorted(products[products > 0])[-wanted:]


@pytest.mark.parametrize("nonzeros", [1, 8, 30])
@pytest.mark.parametrize("name", DICTIONARIES)
def test_codes_are_the_least_squares_fit_of_a_few_atoms(name, nonzeros):
    dictionary = DICTIONARIES[name]
    codes = Pursuit(dictionary, Transform(), nonzeros).encode(WORDS)
    assert codes.dtype == np.float32 and codes.has_canonical_format and (codes.data > 0).all()
    assert np.diff(codes.indptr).max() <= nonzeros
    for word, row in zip(WORDS, codes.toarray(), strict=True):
        active = unit(dictionary[row > 0])
        best = errors(word[None], np.linalg.lstsq(active.T, word, rcond=1e-5)[0], active)[0]
        assert errors(word[None], row, dictionary)[0] == pytest.approx(best, abs=2e-3 * float(word @ word))


def test_the_fit_is_as_good_as_scikit_learns_pursuit():
    words, atoms = gaussian(100, 64, seed=1), unit(gaussian(300, 64))
    # With every atom's opposite at hand, non-negative codes can do what signed ones do.
    both = np.vstack([atoms, -atoms])
    ours = errors(words, Pursuit(both, Transform(), 12).encode(words), both)
    assert ours.mean() < 1.02 * errors(words, orthogonal_mp(atoms.T, words.T, n_nonzero_coefs=12).T, atoms).mean()


@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
def test_nothing_is_shrunk_and_no_base_is_added_for_nothing(scale):
    codes = Pursuit(np.diag(np.float32([1, 2, 1])), Transform(), 3).encode(np.array([[3, 0.5, -2], [0, 0, 0]]) * scale)
    assert codes.toarray() / scale == pytest.approx(np.array([[3, 0.25, 0], [0, 0, 0]]), abs=1e-5) and codes.nnz == 2


def test_one_huge_direction_does_not_hide_the_others():
    atoms = unit(gaussian(200, 100))
    expected = np.zeros((1, 200))
    expected[0, [3, 50, 51, 52]] = 300, 1, 1, 1
    assert Pursuit(atoms, Transform(), 8).encode(expected @ atoms).toarray() == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("tolerance", [1e-5, -1], ids=["by descent", "by SciPy"])
def test_a_toll_gives_the_lassos_weights_on_the_chosen_atoms_at_the_scale_that_fits_best(tolerance):
    atoms, rounds = unit(gaussian(100, 30)), [(24, 5), (24, 8)]
    rough = rough_directions(atoms)[0]
    penalties = 0.1 * np.linalg.norm(greedy.pursue(rough, WORDS, rounds[:1])[1], axis=1)
    # No step is ever below a negative tolerance, so every row is then left to the slower solver.
    codes, residuals = greedy.pursue(rough, WORDS, rounds, tolerance, 0.1)
    codes = codes.toarray()[:, :100]
    assert residuals[:, :30] == pytest.approx(WORDS - codes @ atoms, abs=5e-3)
    for word, row, penalty in zip(WORDS, codes, penalties, strict=True):
        active = atoms[row > 0].astype(float)
        shrunk = Lasso(penalty / 30, fit_intercept=False, positive=True, tol=1e-9).fit(active.T, word).coef_
        rebuilt = shrunk @ active
        assert row[row > 0] == pytest.approx(shrunk * (word @ rebuilt) / (rebuilt @ rebuilt), abs=2e-3)


@pytest.mark.parametrize("name", DICTIONARIES)
def test_selective_codes_fit_nearly_as_well_and_do_not_depend_on_the_other_rows(name):
    words, dictionary = np.vstack([WORDS, 0 * WORDS[:1]]), DICTIONARIES[name]
    coder = SelectivePursuit(dictionary, Transform(), 8)
    codes, best = coder.encode(words), Pursuit(dictionary, Transform(), 8).encode(words)
    assert codes.has_canonical_format and (codes.data > 0).all() and np.diff(codes.indptr).max() <= 8
    assert errors(words, codes, dictionary).sum() < errors(words, best, dictionary).sum() + 0.1 * (words**2).sum()
    assert same_codes(coder.encode(words[::-3]), codes[::-3])


def test_selective_pursuit_shrinks_nothing_of_a_row_that_its_atoms_rebuild():
    atoms, expected = unit(gaussian(200, 100)), np.zeros((1, 200))
    expected[0, [3, 50, 51]] = 5, 4, 3
    codes = SelectivePursuit(atoms, Transform(), 8).encode(expected @ atoms)
    assert codes.toarray() == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(("method", "missed"), [("pursuit", 0), ("selective", 3)])
def test_learning_recovers_planted_atoms_and_the_coder_is_saved_whole(tmp_path, method, missed):
    words, atoms = planted()
    coding = code(words, method=method, bases=40, nonzeros=3)
    assert ((atoms @ coding.dictionary.T).max(axis=1) < 0.97).sum() <= missed
    coding.coder.save(tmp_path)
    assert same_codes(load_coder(method, tmp_path, coding.dictionary, Transform(), None).encode(words), coding.codes)
    other = coding.coder.with_atoms(unit(gaussian(27, 24)), words, 2)
    assert other.encode(words).nnz / len(words) == pytest.approx(2, rel=0.15)
