import numpy as np
import pytest

from engine.labels.word_forms import lemmas
from tests.labels.worlds import make_scorer

ENGLISH = [("IsA", "dog", "animal"), ("IsA", "hound", "animal"), ("IsA", "cat", "animal"), ("IsA", "hammer", "tool")]


def credit(edges, concept):
    words = sorted({term for _, *ends in edges for term in ends if term.startswith("~")})
    scorer = make_scorer(ENGLISH + edges, words, np.eye(len(words)), concept_size=0)
    assert not any(name.startswith("~") for name in scorer.lexicon.concept_names)
    column = scorer.evidence.credit.toarray()[:, scorer.lexicon.concept_names.index(concept)]
    return {word: value for word, value in zip(words, column.tolist(), strict=True) if value}


def test_an_ambiguous_translation_counts_for_less():
    edges = [("Synonym", "~gatto", "cat"), ("Synonym", "~cane", "dog"), ("Synonym", "hammer", "~cane")]
    edges += [("Synonym", "~segugio", "dog"), ("Synonym", "~segugio", "hound")]
    # Three edges leave dog and two leave hammer, so dog is the likelier meaning.
    share = 3**0.5 / (3**0.5 + 2**0.5)
    assert credit(edges, "animal") == pytest.approx({"~gatto": 1, "~cane": share**0.5, "~segugio": 1})


def test_the_languages_own_edges_are_used_too():
    edges = [("Synonym", "~animale", "animal"), ("IsA", "~volpe", "~animale"), ("FormOf", "~volpi", "~volpe")]
    edges += [("Antonym", "~pianta", "~animale"), ("RelatedTo", "~micio", "cat")]
    assert credit(edges, "animal") == {"~animale": 1, "~volpe": 1, "~volpi": 1, "~micio": 1}


def test_endings_are_learned_from_the_words_themselves():
    pairs = {"gatti": "gatto", "libri": "libro", "treni": "treno", "дома": "дом", "леса": "лес", "сада": "сад"}
    # One ending that no other pair has, and one regular pair that differs in meaning.
    words = [*pairs.values(), "carta", "porto", *pairs, "cartone", "porti"]
    directions = np.eye(9, dtype=np.float32)[[*range(8), *range(7), 8]]
    found = lemmas(words, np.repeat([5, 1], 8), directions)
    assert {word: words[lemma] for word, lemma in zip(words, found, strict=True) if lemma >= 0} == pairs
