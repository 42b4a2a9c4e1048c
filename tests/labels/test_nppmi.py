from math import log

import pytest

from engine.labels.records import NO_CLEAR_CONCEPT
from tests.labels import plain
from tests.labels.worlds import assess, codes_ranking, label, make_scorer, topics


def test_a_case_worked_by_hand():
    words = list("abcdefghij")
    linked = {"pet": "abcd", "companion": "abcde", "tool": "efghij"}
    edges = [("IsA", word, concept) for concept, members in linked.items() for word in members]

    first, second = label(edges, words, codes_ranking(words, "abcf", "a"), labeller="nppmi", support=2).bases

    assert first["concepts"] == ["pet", "companion"]
    assert first["nppmi"] == first["score"] == pytest.approx(log(0.3 / (0.4 * 0.4)) / -log(0.3))
    # The paper's label stands, in its own wording, although four words prove nothing.
    assert (first["label"], first["grade"], first["confident"]) == ("IsA pet, IsA companion", "weak", False)
    assert (second["label"], second["grade"], second["nppmi"], second["p"]) == (NO_CLEAR_CONCEPT, "none", 0, 1)


@pytest.mark.parametrize(("concept_size", "support"), [(1, 1), (4, 3), (10, 12)])
def test_meta_concepts_equal_the_plain_version(concept_size, support):
    edges, words, codes = topics(2)
    scorer = make_scorer(edges, words, codes, labeller="nppmi", concept_size=concept_size, support=support)
    assessment, concepts = assess(scorer, codes), plain.concept_sets(edges, words, concept_size)
    training = plain.sets_of(scorer, words, assessment.refit.is_training)

    assert plain.sets_of(scorer, words, slice(None)) == concepts
    for labels, known in (
        ([each.concepts for each in assessment.verdicts], concepts),
        (assessment.refit.labels, training),
    ):
        found = [[scorer.lexicon.concept_names[concept] for concept in each] for each in labels]
        expected = [plain.meta_concept(set(top), known, len(words), support) for top in plain.rankings(words, codes)]
        assert [(each[:1], set(each)) for each in found] == [(each[:1], set(each)) for each in expected]


def test_words_outside_the_vocabulary_change_no_label_or_score():
    edges, words, codes = topics(0)
    alone = label(edges, words, codes, labeller="nppmi")
    among = label(edges, ["unknown", *words], [codes.max(axis=0), *codes], labeller="nppmi")
    assert [each["concepts"] for each in alone.bases] == [each["concepts"] for each in among.bases]
    assert (alone.scores["map"], alone.scores["tab"]) == (among.scores["map"], among.scores["tab"])
