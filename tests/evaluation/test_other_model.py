"""The test behind `diff`, on topics whose truth is known."""

import numpy as np
import pytest
from scipy import sparse

from engine.evaluation.other_model import Space, express

TOPICS, WORDS, DIMENSIONS = 60, 30, 48
TOPIC_OF = np.repeat(np.arange(TOPICS), WORDS)
EVERY_ROW = np.arange(len(TOPIC_OF))


def model(seed, dimensions=DIMENSIONS, strength=1.0):
    """Each seed places the same topics quite differently."""
    rng = np.random.default_rng(seed)
    return strength * rng.normal(size=(TOPICS, dimensions))[TOPIC_OF] + rng.normal(size=(len(TOPIC_OF), dimensions))


def judge(other, rows=EVERY_ROW, words=EVERY_ROW, lacking_counts=True):
    codes = sparse.csr_array((1 + np.random.default_rng(0).random(len(TOPIC_OF)), (EVERY_ROW, TOPIC_OF)))
    return express(codes, words, Space(model(0), EVERY_ROW), Space(other, rows), lacking_counts)


@pytest.mark.parametrize("other", [model(1), model(2, dimensions=200), model(3, strength=0.7)])
def test_another_seed_size_or_more_noise_lacks_nothing(other):
    found = judge(other)
    assert found.only.mean() <= 0.05
    assert found.shared.mean() > 0.85


@pytest.mark.parametrize("removal", ["scattered", "averaged", "projected"])
def test_a_removed_topic_is_found(removal):
    other, members = model(1), TOPIC_OF == 7
    if removal == "scattered":
        other[members] = other[np.random.default_rng(0).choice(len(other), WORDS)]
    elif removal == "averaged":
        other[members] = other.mean(axis=0)
    else:
        direction = other[members].mean(axis=0) / np.linalg.norm(other[members].mean(axis=0))
        other -= np.outer(other @ direction, direction)
    assert np.flatnonzero(judge(other).only).tolist() == [7]


def test_a_model_of_noise_expresses_nothing():
    found = judge(model(1, strength=0))
    assert found.only.all()
    assert abs(found.usual) < 0.05


def test_missing_words_count_only_where_they_are_no_accident():
    without_topic = np.where(TOPIC_OF == 7, -1, EVERY_ROW)
    assert np.flatnonzero(judge(model(1), without_topic).only).tolist() == [7]
    found = judge(model(1), without_topic, lacking_counts=False)
    assert not found.only[7] and not found.shared[7]
    assert not judge(model(1), np.where(np.random.default_rng(1).random(len(TOPIC_OF)) < 0.3, EVERY_ROW, -1)).only.any()


def test_repeats_of_one_word_are_no_evidence():
    found = judge(model(1, strength=0), words=TOPIC_OF)
    assert not found.only.any() and not found.shared.any()
