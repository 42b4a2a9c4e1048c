from math import ceil

import numpy as np
import pytest

from engine.labels.retrieval import score_labels
from engine.labels.settings import LABELLERS
from engine.labels.top_words import TopWords
from tests.labels import plain
from tests.labels.worlds import assess, codes_ranking, make_scorer, topics


def harmonic(first, last):
    return sum(1 / k for k in range(first, last + 1))


def test_a_case_worked_by_hand():
    words = list("abcdefghij")
    edges = [("IsA", word, "pet") for word in "abcde"] + [("IsA", word, "tool") for word in "fghij"]
    codes = codes_ranking(words, "afdb", "e", "gh", "ij")
    links = make_scorer(edges, words, codes).links
    # Both concepts train on their first three words, leaving d, e and i, j. The last base has no label.
    is_training = np.array([1, 1, 1, 0, 0] * 2, bool)
    pet, tool = 0, 1

    found = score_labels(TopWords(codes), [[pet], [pet], [tool], []], links, is_training)

    # a f d b has 1, 1, 2, 3, 3, … relevant words at cut-offs 1, 2, 3, 4, 5, …
    first = (1 + 1 / 2 + 2 / 3 + 3 * harmonic(4, 50)) / 50
    assert found.map == pytest.approx([first, harmonic(1, 50) / 50, (1 + 2 * harmonic(2, 50)) / 50, 0])
    # Without the training words, the rankings are f d; e; nothing.
    assert found.heldout_map == pytest.approx([harmonic(2, 50) / 50, harmonic(1, 50) / 50, 0, 0])
    assert found.tab == pytest.approx([1 / 2, 1 / 2, 0, 0])
    assert found.tac == pytest.approx([1, 0])


@pytest.mark.parametrize("labeller", LABELLERS)
@pytest.mark.parametrize("seed", [0, 1])
def test_scores_equal_the_plain_version(labeller, seed):
    edges, words, codes = topics(seed)
    scorer = make_scorer(edges, words, codes, labeller=labeller, concept_size=4)
    assessment = assess(scorer, codes)
    labels = [[scorer.lexicon.concept_names[concept] for concept in each] for each in assessment.refit.labels]
    training = plain.sets_of(scorer, words, assessment.refit.is_training)

    expected = plain.scores(plain.rankings(words, codes), labels, plain.concept_sets(edges, words, 4), training)

    assert max(map(len, labels)) > 1
    assert {key: assessment.scores[key] for key in expected} == pytest.approx(expected)


def test_the_split_is_sixty_percent_and_follows_only_the_seed():
    edges, words, codes = topics(0)
    concepts = plain.concept_sets(edges, words, 1)

    def training(other_seed=None, **settings):
        scorer = make_scorer(edges, words, codes, concept_size=1, **settings)
        return plain.sets_of(scorer, words, scorer.refit(TopWords(codes), seed=other_seed).is_training)

    first = training()
    assert {name: len(members) for name, members in first.items()} == {
        name: ceil(len(members) * 3 / 5) for name, members in concepts.items()
    }
    assert first == training(labeller="nppmi", support=9)
    assert first != training(seed=1) == training(other_seed=1)
