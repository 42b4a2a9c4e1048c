import re

import numpy as np
import pytest

from engine.coding.settings import MAX_LASSO_BASES, CodingSettings
from engine.coding.transform import Transform
from engine.core.errors import InputError, SettingError
from engine.core.progress import Progress
from tests.coding.data import code, gaussian, planted, same_codes, violations

WORDS = planted(words=600)[0] + np.float32(0.3)


def test_default_codes_rebuild_every_raw_vector_of_a_read_only_map(tmp_path):
    np.save(tmp_path / "matrix.npy", WORDS)
    coding = code(np.load(tmp_path / "matrix.npy", mmap_mode="r"), np.arange(0, 600, 2))
    assert coding.codes.shape == (600, 300 // 4) and coding.notes == []
    assert violations(WORDS, coding.codes.toarray(), coding.dictionary, coding.penalty).max() < 1e-3
    assert np.linalg.norm(WORDS - coding.codes @ coding.dictionary) < 0.4 * np.linalg.norm(WORDS)


def test_only_the_training_rows_shape_the_dictionary():
    changed, rows = WORDS.copy(), np.arange(0, 600, 2)
    changed[1::2] = 7
    first, second = (code(words, rows, bases=20, centre=True).dictionary for words in (WORDS, changed))
    assert np.array_equal(first, second)


@pytest.mark.parametrize(("asked", "expected"), [(None, 10), (3, 3), (25, 25)])
def test_codes_land_on_the_target_and_the_penalty_shown_repeats_them(asked, expected):
    words = gaussian(3000, 60)
    coding = code(words, method="gmpo", bases=120, nonzeros=asked)
    assert coding.codes.nnz / 3000 == pytest.approx(expected, rel=0.04)
    assert same_codes(coding.codes, code(words, method="gmpo", bases=120, penalty=float(f"{coding.penalty:.3g}")).codes)


def test_a_target_out_of_reach_is_reported():
    assert "short of the target of 20" in code(WORDS, method="gmpo", bases=20, nonzeros=20).notes[0]


@pytest.mark.parametrize("method", ["dlsc", "kmeans", "spams"])
def test_a_penalty_that_empties_every_code_is_refused_before_learning(method):
    progress = Progress()
    with pytest.raises(SettingError, match="leaves every code empty") as caught:
        code(WORDS / 100, progress=progress, method=method, bases=40, penalty=0.5)
    assert progress.objectives == []
    advised = float(re.search(r"need about (\S+)\. ", caught.value.message)[1])
    assert 2 < code(WORDS / 100, bases=40, penalty=advised).codes.nnz / 600 < 8


def test_many_empty_codes_are_reported():
    assert re.match(r"λ = 3 leaves \d+% of the words with no active base", code(WORDS, bases=20, penalty=3).notes[0])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bases": 601}, "601 bases cannot be made from 600 training words"),
        ({"bases": 131_073}, "at most 131,072"),
        ({"method": "pursuit", "penalty": 0.5}, "belongs to the lasso"),
        ({"nonzeros": 25}, "at most 24"),
        ({"penalty": 0}, "must be above 0"),
        ({"penalty": 0.5, "nonzeros": 5}, "both set the sparsity"),
        ({"method": "pca"}, "must be one of dlsc"),
    ],
)
def test_impossible_settings_name_their_cause(settings, message):
    with pytest.raises(SettingError, match=message):
        code(WORDS, **settings)


def test_only_the_lasso_is_limited_to_25000_bases(tmp_path):
    np.save(tmp_path / "wide.npy", gaussian(MAX_LASSO_BASES + 1, 24))
    with pytest.raises(SettingError, match="at most 25,000 for the lasso"):
        code(WORDS[:40], dictionary=str(tmp_path / "wide.npy"))
    assert code(WORDS[:40], dictionary=str(tmp_path / "wide.npy"), method="pursuit").codes.shape == (40, 25_001)


def test_the_help_states_the_limit_on_bases():
    assert f"{MAX_LASSO_BASES:,}" in next(each for each in CodingSettings.options() if each.name == "bases").hints.help


@pytest.mark.parametrize(("value", "settings"), [(0, {}), (1, {"centre": True}), (1, {"whiten": True})])
def test_vectors_with_nothing_in_them_are_refused(value, settings):
    with pytest.raises(InputError, match="Nothing to encode"):
        code(np.full((50, 4), value, np.float32), **settings)


def test_whitening_is_zca():
    transform = code(WORDS, method="gmpo", whiten=True).transform
    white = transform.apply(WORDS)
    assert white.mean(axis=0) == pytest.approx(0, abs=1e-5)
    assert white.T @ white / 600 == pytest.approx(np.eye(24), abs=1e-4)
    # Of all whitening matrices, only ZCA's is symmetric and positive.
    assert transform.whitening == pytest.approx(transform.whitening.T, abs=1e-6)
    assert np.linalg.eigvalsh(transform.whitening).min() > 0


def test_whitening_leaves_flat_directions_flat():
    words = gaussian(200, 3) @ gaussian(3, 10, seed=1)
    white = code(words, method="gmpo", whiten=True).transform.apply(words)
    assert np.linalg.eigvalsh(white.T @ white / 200) == pytest.approx([0] * 7 + [1] * 3, abs=1e-4)


def test_unit_length_comes_last_and_spares_zero_vectors():
    transform = Transform(mean=np.float32([1, 1]), unit_length=True)
    assert transform.apply(np.array([[4, 5], [1, 1]])) == pytest.approx(np.array([[0.6, 0.8], [0, 0]]))


@pytest.mark.parametrize("settings", [{}, {"centre": True}, {"whiten": True, "unit_length": True}])
def test_a_saved_transform_gives_the_words_that_were_encoded(settings, tmp_path):
    coding = code(WORDS, method="gmpo", **settings)
    coding.transform.save(tmp_path)
    words = Transform.load(tmp_path).apply(WORDS)
    assert np.array_equal(words, WORDS) == (not settings)
    assert violations(words, coding.codes.toarray(), coding.dictionary, coding.penalty).max() < 1e-3


def test_a_damaged_transform_is_reported(tmp_path):
    Transform().save(tmp_path)
    path = next(tmp_path.iterdir())
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(InputError, match="Damaged workspace"):
        Transform.load(tmp_path)
