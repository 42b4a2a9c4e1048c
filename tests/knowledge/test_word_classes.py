import pytest

from engine.knowledge.word_classes import CLASSES, _entries, classes_of, lemma_of


@pytest.mark.parametrize(
    ("words", "classes"),
    [
        ("Smith smith SMITH Bush Einstein", ("surname", "proper noun")),
        ("Erica john", ("first name", "proper noun")),
        ("Paris zurich Zürich", ("city", "proper noun")),
        ("May june", ("month", "proper noun")),
        ("French american", ("nationality", "adjective")),
        ("the The", ("determiner",)),
        ("will Will may", ("modal",)),
        ("reading bush Street", ("noun",)),
        ("dogs Mice", ("noun", "plural noun")),
        ("went", ("verb", "past-tense verb")),
        ("bigger", ("adjective", "comparative")),
        ("because", ("conjunction",)),
        ("qzx 1984", ()),
    ],
)
def test_a_word_has_the_classes_of_its_main_reading(words, classes):
    assert {classes_of(word) for word in words.split()} == {classes}


def test_lemmas():
    words = ["Mice", "said", "problems", "was", "running", "best", "news", "Paris", "Qzx", ""]
    assert list(map(lemma_of, words)) == ["mouse", "say", "problem", "be", "run", "good", "news", "paris", "qzx", ""]


def test_the_lists_have_every_class_and_no_other():
    assert {name for classes, _, _ in set(_entries().values()) for name in classes} == set(CLASSES)
