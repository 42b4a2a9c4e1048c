import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.core.errors import InputError
from engine.knowledge import adjacency
from engine.knowledge.base import DATABASE_FILE, KnowledgeBase, Link
from engine.knowledge.overlap import check_overlap
from engine.knowledge.vocabulary import Vocabulary, choose_vocabulary
from tests.knowledge.helpers import dump_line, import_edges, import_text, stored_edges

EDGES = [
    ("IsA", "dog", "pet", 2.828),
    ("IsA", "puppy", "dog", 4),
    ("RelatedTo", "dog", "door", 0.5),
    ("Synonym", "/c/fr/chien", "dog", 1),
    ("PartOf", "door", "dog house", 1),
    ("IsA", "e_mail", "do_b%", 1),
    ("IsA", "elephant", "pet", 1),
]


@pytest.fixture
def knowledge(workspace):
    return KnowledgeBase(import_edges(workspace, EDGES).folder)


def test_finding_terms(knowledge):
    ids = knowledge.find(["/c/en/dog", "/c/en/cat", "/c/en/e_mail", "/c/fr/chien"])
    assert ids[1] == -1
    assert knowledge.uris(ids[[0, 2, 3]]) == ["/c/en/dog", "/c/en/e_mail", "/c/fr/chien"]
    assert knowledge.degrees(ids).tolist() == [4, 0, 1, 1]
    assert knowledge.find_words(["DOG", "\udcff", "E-mail", "/c/FR/Chien/n"], "en").tolist() == ids.tolist()


def test_capitals_in_a_dump_are_reached_by_uri(workspace):
    knowledge = KnowledgeBase(import_text(workspace, dump_line("IsA", "/c/en/Apple", "/c/en/apple")).folder)
    assert knowledge.uris(knowledge.find_words(["/c/en/Apple", "Apple"], "en")) == ["/c/en/Apple", "/c/en/apple"]


def test_edges_of_a_term_come_heaviest_first(knowledge):
    expected = [Link("IsA", "in", "/c/en/puppy", 4), Link("IsA", "out", "/c/en/pet", 2.828)]
    assert knowledge.edges_of("Dog", "en", 2) == expected
    assert knowledge.edges_of("cat", "en", 2) == []


def test_completion_puts_the_best_connected_first(knowledge):
    assert knowledge.complete("Do", "en", 3) == ["dog", "door", "do_b%"]
    assert knowledge.complete("dog ", "en", 3) == ["dog_house"]
    assert knowledge.complete("do_", "en", 3) == ["do_b%"]
    assert knowledge.complete("/c/fr/ch", "en", 3) == ["/c/fr/chien"]
    assert knowledge.complete("%", "en", 3) == knowledge.complete("", "en", 3) == []


@pytest.mark.parametrize(
    ("typed", "meant"), [("dgo", "dog"), ("bog", "dog"), ("Elefant", "elephant"), ("/c/fr/chein", "/c/fr/chien")]
)
def test_suggestions(knowledge, typed, meant):
    assert knowledge.suggest(typed, "en", 3)[0] == meant


def test_arrays_agree_with_the_database(workspace, monkeypatch):
    monkeypatch.setattr(adjacency, "_TERMS_PER_BLOCK", 7)
    rng = random.Random(0)
    uris = [f"/c/{language}/w{number}" for language in ("de", "en", "enm") for number in range(20)]
    item = import_edges(workspace, [(rng.choice("abc"), *rng.sample(uris, 2), rng.randint(1, 9)) for _ in range(900)])
    knowledge, stored = KnowledgeBase(item.folder), stored_edges(item)

    edges = knowledge.edges_within("en")
    relations = [knowledge.relations[code] for code in edges.relation]
    found = zip(relations, knowledge.uris(edges.start), knowledge.uris(edges.end), edges.weight, strict=True)
    english = [(*key, weight) for key, weight in stored.items() if all("/en/" in uri for uri in key[1:])]
    assert sorted(found) == sorted(english)
    assert len(knowledge.edges_within("xx")) == 0
    degrees = Counter(uri for key in stored for uri in key[1:])
    assert knowledge.degrees(knowledge.find(uris)).tolist() == [degrees[uri] for uri in uris]


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-3])])
def test_the_cache_is_rebuilt(knowledge, harm):
    files = {path: path.read_bytes() for path in knowledge.folder.iterdir()}
    harm(knowledge.folder / "adjacency-neighbours.npy")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: knowledge.complete("d", "en", 1), range(4))) == [["dog"]] * 4
    assert {path: path.read_bytes() for path in knowledge.folder.iterdir()} == files


def test_a_cache_that_cannot_be_written_stays_in_memory(knowledge, monkeypatch):
    def refuse(*_):
        raise PermissionError

    (knowledge.folder / "adjacency-offsets.npy").unlink()
    # Permissions would not stop a test that runs as root.
    monkeypatch.setattr(adjacency.np, "save", refuse)
    assert len(knowledge.edges_of("Dog", "en", 9)) == 4
    assert not (knowledge.folder / "adjacency-offsets.npy").exists()


def test_a_damaged_database_is_reported(knowledge):
    (knowledge.folder / DATABASE_FILE).write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="Damaged workspace"):
        knowledge.find(["/c/en/dog"])


def test_vocabulary_takes_the_highest_degrees_in_row_order(knowledge, tmp_path):
    words = ["cat", "puppy", "Pet", "elephant", "Dog", "dog", "chien"]
    choose_vocabulary(words, knowledge, "en", 3).save(tmp_path)
    vocabulary = Vocabulary.load(tmp_path)
    assert (vocabulary.rows.tolist(), vocabulary.terms) == ([1, 2, 5], ["puppy", "pet", "dog"])
    assert knowledge.uris(vocabulary.ids) == ["/c/en/puppy", "/c/en/pet", "/c/en/dog"]
    assert choose_vocabulary(["e-mail", "e_mail"], knowledge, "en", 9).rows.tolist() == [1]


@pytest.mark.parametrize(
    ("language", "words", "complaint"),
    [
        ("en", ["dog_NOUN", "en_pet"], "None of the 2 words .* like dog_NOUN, en_pet; the terms look like dog, "),
        ("de", ["hund"], "no terms in the language “de”. The words look like hund; the terms look like /c/en/"),
        ("fr", ["chien"], "1 words are terms in “fr”, but only 0 have an edge"),
    ],
)
def test_words_that_miss_the_graph_are_shown_beside_its_terms(knowledge, language, words, complaint):
    with pytest.raises(InputError, match=complaint):
        check_overlap(words, knowledge, language, [language])


def test_few_is_a_share_of_the_smaller_side(workspace, knowledge):
    assert check_overlap(["chien"], knowledge, "fr", ["fr", "en"]) == []
    large = KnowledgeBase(import_edges(workspace, [("IsA", f"w{number}", "thing") for number in range(100)]).folder)
    tagged = [f"w{number}_NOUN" for number in range(1000)]
    assert check_overlap([*tagged, *(f"w{number}" for number in range(60))], large, "en", ["en"]) == []
    assert "Only 9 of" in check_overlap([*tagged, *(f"w{number}" for number in range(9))], large, "en", ["en"])[0]
    with pytest.raises(InputError, match="set “vocabulary” to 2"):
        check_overlap([*tagged, "w1", "w2"], large, "en", ["en"], 500)
    assert check_overlap([*tagged, "w1", "w2"], large, "en", ["en"], 2) == []
