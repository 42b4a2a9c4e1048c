import numpy as np
import pytest

from engine.coding.lasso import Lasso
from tests.coding.data import code, gaussian, same_codes, unit

WORDS = gaussian(600, 24) + np.float32(0.3)


@pytest.mark.parametrize("settings", [{}, {"centre": True, "unit_length": True}, {"whiten": True}])
def test_a_coder_repeats_the_codes_and_rebuilds_the_rows_in_their_own_space(settings):
    coding = code(WORDS, method="gmpo", bases=200, penalty=1e-4, **settings)
    coder = Lasso(coding.dictionary, coding.transform, 1e-4)
    assert same_codes(coder.encode(WORDS), coding.codes)
    assert coder.decode(coding.codes) == pytest.approx(coding.transform.apply(WORDS), abs=0.02)
    assert coder.reconstruct(WORDS[:50]) == pytest.approx(WORDS[:50], abs=0.02)
    assert coder.encode(WORDS[:0]).shape == (0, 200)


@pytest.mark.parametrize("count", [60, 30])
def test_other_atoms_are_active_as_often_as_asked(count):
    other = code(WORDS, bases=60, nonzeros=6).coder.with_atoms(unit(gaussian(count, 24)), WORDS, 4)
    assert other.encode(WORDS).nnz / len(WORDS) == pytest.approx(4, rel=0.05)
