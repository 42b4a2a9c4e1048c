from math import ceil
from statistics import fmean

import numpy as np
import pytest

from engine.labels.fitting import Scorer
from engine.labels.ranking import Ranking
from engine.labels.retrieval import score_labels
from engine.labels.settings import LABELLERS, LabelSettings
from tests.labels import plain
from tests.labels.worlds import codes_ranking, make_run, topics


def harmonic(first, last):
    return sum(1 / k for k in range(first, last + 1))


def test_a_case_worked_by_hand(workspace):
    words = list("abcdefghij")
    edges = [("IsA", word, "pet") for word in "abcde"] + [("IsA", word, "tool") for word in "fghij"]
    codes = codes_ranking(words, "afdb", "e", "gh", "ij")
    links = Scorer(make_run(workspace, edges, words, codes), LabelSettings()).links
    # Both concepts train on their first three words, leaving d, e and i, j. The last base has no label.
    is_training = np.array([1, 1, 1, 0, 0] * 2, bool)
    pet, tool = 0, 1

    found = score_labels(Ranking(codes), [[pet], [pet], [tool], []], links, is_training)

    # a f d b has 1, 1, 2, 3, 3, … relevant words at cut-offs 1, 2, 3, 4, 5, …
    first = (1 + 1 / 2 + 2 / 3 + 3 * harmonic(4, 50)) / 50
    assert found.map == pytest.approx([first, harmonic(1, 50) / 50, (1 + 2 * harmonic(2, 50)) / 50, 0])
    # Without the training words, the rankings are f d; e; nothing.
    assert found.heldout_map == pytest.approx([harmonic(2, 50) / 50, harmonic(1, 50) / 50, 0, 0])
    assert found.tab == pytest.approx([1 / 2, 1 / 2, 0, 0])
    assert found.tac == pytest.approx([1, 0])
    # The second base's one word would be a pet 5 times in 10, and 2 times in 7 among those not trained on.
    assert found.chance_map[1] == pytest.approx(5 / 10 * harmonic(1, 50) / 50)
    assert found.chance_heldout_map[1] == pytest.approx(2 / 7 * harmonic(1, 50) / 50)


@pytest.mark.parametrize("labeller", LABELLERS)
@pytest.mark.parametrize("seed", [0, 1])
def test_scores_equal_the_plain_version(workspace, labeller, seed):
    edges, words, codes = topics(seed)
    scorer = Scorer(make_run(workspace, edges, words, codes), LabelSettings(labeller=labeller, concept_size=4))
    assessment = scorer.assess(codes)
    labels = [[scorer.lexicon.concept_names[concept] for concept in each.concepts] for each in assessment.refitted]
    training = plain.sets_of(scorer, words, assessment.is_training)

    expected = plain.scores(plain.rankings(words, codes), labels, plain.concept_sets(edges, words, 4), training)

    assert max(map(len, labels)) > 1
    assert {key: assessment.scores[key] for key in expected} == pytest.approx(expected)


def test_chance_is_what_words_drawn_at_random_score(workspace):
    edges, words, codes = topics(0)
    scorer = Scorer(make_run(workspace, edges, words, codes), LabelSettings(labeller="nppmi", concept_size=4))
    assessment, concepts = scorer.assess(codes), plain.concept_sets(edges, words, 4)
    training, random = plain.sets_of(scorer, words, assessment.is_training), np.random.default_rng(0)
    maps, heldout_maps = [], []
    for ranking, verdict in zip(plain.rankings(words, codes), assessment.refitted, strict=True):
        label = [scorer.lexicon.concept_names[concept] for concept in verdict.concepts]
        linked, trained = ({word for concept in label for word in sets[concept]} for sets in (concepts, training))
        for _ in range(300):
            drawn = [words[row] for row in random.permutation(len(words))]
            unseen = [word for word in drawn if word not in trained][: len(set(ranking) - trained)]
            maps.append(plain.mean_precision(drawn[: len(ranking)], linked))
            heldout_maps.append(plain.mean_precision(unseen, linked))

    assert assessment.scores["chance_map"] == pytest.approx(fmean(maps), rel=0.05)
    assert assessment.scores["chance_heldout_map"] == pytest.approx(fmean(heldout_maps), rel=0.08)


def test_the_split_is_sixty_percent_and_follows_only_the_seed(workspace):
    edges, words, codes = topics(0)
    run, concepts = make_run(workspace, edges, words, codes), plain.concept_sets(edges, words, 1)

    def training(other_seed=None, **settings):
        scorer = Scorer(run, LabelSettings(concept_size=1, **settings))
        return plain.sets_of(scorer, words, scorer.assess(codes, other_seed).is_training)

    first = training()
    assert {name: len(members) for name, members in first.items()} == {
        name: ceil(len(members) * 3 / 5) for name, members in concepts.items()
    }
    assert first == training(labeller="nppmi", support=9)
    assert first != training(seed=1) == training(other_seed=1)
