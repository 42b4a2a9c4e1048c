from math import log

import pytest

from engine.labels.fitting import Scorer
from engine.labels.settings import LabelSettings
from tests.labels import plain
from tests.labels.worlds import codes_ranking, label, make_run, topics


def test_a_case_worked_by_hand(workspace):
    words = list("abcdefghij")
    linked = {"pet": "abcd", "companion": "abcde", "tool": "efghij"}
    edges = [("IsA", word, concept) for concept, members in linked.items() for word in members]
    run = make_run(workspace, edges, words, codes_ranking(words, "abcf", "a"))

    first, second = label(run, labeller="nppmi", support=2).bases

    assert first["concepts"] == ["pet", "companion"]
    assert first["nppmi"] == first["score"] == pytest.approx(log(0.3 / (0.4 * 0.4)) / -log(0.3))
    # The paper's label stands although four words prove nothing.
    assert (first["label"], first["confident"]) == ("IsA pet, IsA companion", False)
    assert (second["concepts"], second["nppmi"], second["p"]) == ([], 0, 1)


@pytest.mark.parametrize(("concept_size", "support"), [(1, 1), (4, 3), (10, 12)])
def test_meta_concepts_equal_the_plain_version(workspace, concept_size, support):
    edges, words, codes = topics(2)
    settings = LabelSettings(labeller="nppmi", concept_size=concept_size, support=support)
    scorer = Scorer(make_run(workspace, edges, words, codes), settings)
    assessment, concepts = scorer.assess(codes), plain.concept_sets(edges, words, concept_size)
    training = plain.sets_of(scorer, words, assessment.is_training)

    assert plain.sets_of(scorer, words, slice(None)) == concepts
    for verdicts, known in (assessment.fitted, concepts), (assessment.refitted, training):
        for verdict, ranking in zip(verdicts, plain.rankings(words, codes), strict=True):
            found = [scorer.lexicon.concept_names[concept] for concept in verdict.concepts]
            expected = plain.meta_concept(set(ranking), known, len(words), support)
            assert (found[:1], set(found)) == (expected[:1], set(expected))
