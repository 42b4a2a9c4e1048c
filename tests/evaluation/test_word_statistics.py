"""The statistics of `contrast`, `edit` and `study --seeds`, against SciPy, scikit-learn and plain loops."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cosine
from sklearn.linear_model import Ridge

from engine.core.arrays import unit_rows
from engine.evaluation.association import own_effect_size, separability, weat_effect_size, weat_gap
from engine.evaluation.contrast import contrast
from engine.evaluation.paired import critical_t, paired_gap


def random_codes(rng, words, bases):
    return rng.exponential(size=(words, bases)) * (rng.random((words, bases)) < 0.4) * rng.exponential(size=bases)


def test_p_is_the_share_of_deals_in_which_any_base_has_so_large_a_statistic():
    rng = np.random.default_rng(0)
    codes, lengths = random_codes(rng, 9, 12) + 0.01 * np.arange(9)[:, None], rng.uniform(0.5, 2, 12)
    codes[:4, 5] += 5
    roots = (codes * lengths) ** 0.5

    def statistic(first):
        gap = roots[list(first)].mean(axis=0) - np.delete(roots, list(first), axis=0).mean(axis=0)
        return np.abs(gap) / (roots.std(axis=0) + roots.std(axis=0).max() / 2)

    largest = np.array([statistic(deal).max() for deal in combinations(range(9), 4)])
    expected = [(largest >= each - 1e-9).mean() for each in statistic(range(4))]
    first, second = sparse.csr_array(codes[:4]), sparse.csr_array(codes[4:])
    assert contrast(first, second, lengths, 1_000, 0).p == pytest.approx(expected)
    assert contrast(first, second, lengths, 125, 0).p == pytest.approx(expected, abs=0.15)


def test_a_large_difference_is_significant_and_a_steady_trace_is_not():
    # As on a language model: each word has a base of its own, and its mean code has traces of very many.
    rng = np.random.default_rng(0)
    codes = np.hstack([np.zeros((14, 2)), 0.6 * np.eye(14), 0.002 * random_codes(rng, 14, 2_000)])
    codes[:7, 0], codes[7:, 1] = [0.01, 0.56, 0.64, 0.3, 0, 0.22, 0.4], 0.001
    found = contrast(sparse.csr_array(codes[:7]), sparse.csr_array(codes[7:]), np.ones(2_016), 20_000, 0)
    assert found.bases[found.p <= 0.05].tolist() == [0]
    assert found.p[1] == 1


def test_unrelated_sets_are_seldom_parted_however_many_bases_there_are():
    rng, false_alarms = np.random.default_rng(1), 0
    for seed in range(200):
        codes = sparse.csr_array(random_codes(rng, 20, 300))
        false_alarms += (contrast(codes[:8], codes[8:], np.ones(300), 199, seed).p <= 0.05).any()
    assert 3 <= false_alarms <= 18


def test_effect_sizes_equal_their_definition():
    x, y, a, b = np.random.default_rng(0).normal(size=(4, 6, 10))

    def leaning(word):
        sides = [[1 - cosine(word, each) for each in side if (each != word).any()] for side in (a, b)]
        return np.mean(sides[0]) - np.mean(sides[1])

    def effect(*sets):
        values = np.array([[leaning(word) for word in words] for words in sets])
        return (values[0].mean() - values[1].mean()) / values.std(ddof=1)

    assert weat_effect_size(x, y, a, b) == pytest.approx(effect(x, y), rel=1e-4)
    assert weat_gap(x, y, a, b) == pytest.approx((sum(map(leaning, x)) - sum(map(leaning, y))) / 6, rel=1e-4)
    assert own_effect_size(a, b) == pytest.approx(effect(a, b), rel=1e-4)


def test_separability_equals_fitting_again_for_each_pair():
    rows = np.random.default_rng(0).normal(size=(13, 20))
    rows[:6] += 0.4
    scaled, signs, right = unit_rows(rows - rows.mean(axis=0)), np.where(np.arange(13) < 6, 1, -1), []
    for pair in map(list, product(range(6), range(6, 13))):
        scores = Ridge(1).fit(np.delete(scaled, pair, axis=0), np.delete(signs, pair)).predict(scaled[pair])
        right.append(scores[0] > scores[1])
    assert 0.5 < separability(rows[:6], rows[6:]) == pytest.approx(np.mean(right))


def test_a_gap_is_paired_by_seed():
    ours, theirs = {0: 0.11, 1: 0.52, 2: 0.33, 7: 9}, {2: 0.31, 1: 0.49, 0: 0.10}
    expected = stats.ttest_rel([0.11, 0.52, 0.33], [0.10, 0.49, 0.31]).confidence_interval()
    assert paired_gap(ours, theirs, 2)[1:] == pytest.approx(expected)
    assert paired_gap({0: 0.5}, {1: 0.25}, 2) == (0.25, None, None)


@pytest.mark.parametrize(("settings", "seeds"), [(2, 3), (3, 2), (12, 3), (12, 5)])
@pytest.mark.parametrize("noisiest", [1, 5])
def test_one_study_in_twenty_finds_an_equal_setting_behind_the_best(settings, seeds, noisiest):
    rng, noise = np.random.default_rng(1), np.geomspace(1, noisiest, settings)[:, None]
    scores = noise * rng.normal(size=(10_000, settings, seeds)) + 9 * rng.normal(size=(10_000, 1, seeds))
    ranked = np.take_along_axis(scores, np.argsort(-scores.mean(axis=2))[..., None], axis=1)
    t = stats.ttest_1samp(ranked[:, :1] - ranked[:, 1:], 0, axis=2).statistic
    is_behind = t > critical_t(settings, seeds)
    assert (0.04 if noisiest == 1 else 0.02) < is_behind.any(axis=1).mean() < 0.058
    for (best, *others), verdicts in zip(ranked[:40].tolist(), is_behind[:40].tolist(), strict=True):
        gaps = [paired_gap(dict(enumerate(each)), dict(enumerate(best)), settings) for each in others]
        assert [gap.high < 0 for gap in gaps] == verdicts
