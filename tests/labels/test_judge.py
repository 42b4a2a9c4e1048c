import numpy as np
import pytest

from engine.labels.judge import Judge
from tests.samples import perform


def test_identification_equals_the_plain_version():
    random = np.random.default_rng(0)
    spellings = [f"{word % 40:04}{word}" for word in range(120)]
    vectors, top = random.normal(size=(120, 8)) + 1, random.permutation(120).reshape(30, 4)
    top[0, 2:] = -1
    names = [f"{spellings[first]} · other" for first in top[:, 0]]
    queries = vectors[top[:, 0]] + vectors[top[:, 1]]

    def unit(rows):
        return rows / np.linalg.norm(rows, axis=-1, keepdims=True)

    mean, expected = unit(vectors[top[top >= 0]]).mean(axis=0), []
    for base, name in enumerate(names):
        cosines = unit(unit(vectors) - mean) @ unit(unit(queries[base]) - mean)
        kept = [[word for word in row if word >= 0 and spellings[word][:4] != name[:4]] for row in top]
        expected.append(np.argmax([cosines[words].mean() for words in kept]) == base)

    judge = Judge(top, vectors.__getitem__)
    assert judge.identifies(names, queries, [spellings[word] for word in judge.words]).tolist() == expected
    assert 0 < sum(expected) < 30
    assert not judge.identifies([""] * 30, queries, [spellings[word] for word in judge.words]).any()


def test_intruders_among_unrelated_words_are_found_one_time_in_six():
    top, vectors = np.arange(2000).reshape(400, 5), np.random.default_rng(0).normal(size=(2000, 20))
    found = Judge(top, vectors.__getitem__).finds_intruders(lambda words, bases: words // 5 == bases, 0)
    assert found == pytest.approx(1 / 6, abs=0.03)


def test_the_table_is_judged_by_the_encoder_given(filled, tiny_model):
    table = perform(filled, "evaluate", runs="greedy", table="identification", encoder=str(tiny_model("sentence")))[0]
    assert table.rows[0]["bases"] == 8
    assert all((8 * table.rows[0][key]).is_integer() for key in ("identification", "top_word", "concepts_only"))
