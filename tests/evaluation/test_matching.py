import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from engine.core.arrays import unit_rows
from engine.evaluation import matching


@pytest.fixture
def case():
    """Their bases are noisy copies of ours, their words are in another order, and some words and bases are idle."""
    rng = np.random.default_rng(0)
    ours = rng.random((2_500, 40)) * (rng.random((2_500, 40)) < 0.1)
    ours[:, 3] = 0
    theirs = (ours + rng.random(ours.shape) * (rng.random(ours.shape) < 0.1))[:, rng.permutation(40)[:30]]
    order = rng.permutation(len(ours))
    rows = np.where(rng.random(len(ours)) < 0.8, np.argsort(order), -1)
    profiles = matching.Profiles(sparse.csr_array(ours.T), sparse.csr_array(theirs[order]), rows)
    return profiles, unit_rows(ours[rows >= 0].T) @ unit_rows(theirs[rows >= 0].T).T


def test_cosines_are_those_of_the_shared_words(case, monkeypatch):
    profiles, cosines = case
    monkeypatch.setattr(matching, "_BLOCK_CELLS", 200)
    assert np.vstack(list(profiles.cosines())) == pytest.approx(cosines, abs=1e-5)
    assert matching.best_matches(profiles).theirs.tolist() == cosines.argmax(axis=1).tolist()


@pytest.mark.parametrize("limit", [0, 10**6], ids=["wide", "narrow"])
def test_matching_has_the_largest_sum(case, monkeypatch, limit):
    profiles, cosines = case
    monkeypatch.setattr(matching, "MAX_DENSE_PAIRS", limit)
    found = matching.match_bases(profiles)
    assert len(set(found.ours)) == len(set(found.theirs)) == 30
    assert found.cosines.sum() == pytest.approx(cosines[linear_sum_assignment(cosines, maximize=True)].sum(), abs=0.02)
