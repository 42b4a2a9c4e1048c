import sqlite3
from contextlib import closing

import pytest

from db.knowledge import DATABASE_FILE
from engine.knowledge.base import KnowledgeBase
from engine.knowledge.terms import term_of
from engine.knowledge.vocabulary import meet_terms
from engine.knowledge.word_finder import WordFinder
from tests.knowledge.helpers import dump_line, import_edges, import_text
from tests.samples import perform

# What `standardized_concept_uri` of ConceptNet 5.7 gives.
CONCEPTNET = [
    ("de", "Straße", "strasse"),
    ("el", "λόγος", "λόγοσ"),
    ("tr", "İstanbul", "istanbul"),
    ("tr", "ILIK", "ılık"),
    ("fr", "l'eau", "l_eau"),
    ("fr", "aujourd'hui", "aujourd'hui"),
    ("fr", "Cafe\u0301", "café"),
    ("ro", "ţară", "țară"),
    ("sh", "симетрија", "simetrija"),
    ("ar", "كَلْب", "كلب"),
    ("ja", "ＣＤ", "cd"),
    ("zh", "北京大学", "北京大学"),
    ("it", "a casa", "a_casa"),
    ("en", "U.S.", "u.s"),
    ("en", "won't", "won't"),
    ("en", "e-mail", "e_mail"),
    ("en", "km/h", "km_h"),
    ("en", "3.14", "3.14"),
    ("en", "to run", "run"),
    ("en", "kick the bucket", "kick_bucket"),
    ("en", "The", "the"),
    ("en", " NEW\u00a0York_", "new_york"),
]


def met(knowledge, word, language):
    return knowledge.uris(knowledge.find_words([word], language))[0]


def test_spellings_meet_conceptnets_terms(workspace):
    lines = "".join(dump_line("RelatedTo", f"/c/{language}/{term}", "/c/en/hub") for language, _, term in CONCEPTNET)
    knowledge = KnowledgeBase(import_text(workspace, lines).folder)
    for language, word, term in CONCEPTNET:
        assert (term_of(word, language), met(knowledge, word, language)) == (term, f"/c/{language}/{term}")
    assert met(knowledge, "l’eau", "fr") == "/c/fr/l_eau"


def test_terms_as_the_first_release_stored_them_are_found(workspace):
    terms = [f"/c/{language}/{word.lower()}" for language, word, _ in CONCEPTNET[:6]]
    knowledge = KnowledgeBase(import_text(workspace, "".join(dump_line("IsA", t, "/c/en/hub") for t in terms)).folder)
    assert met(knowledge, "ILIK", "tr") is None  # In Turkish, ilik is another word.
    with closing(sqlite3.connect(knowledge.folder / DATABASE_FILE)) as connection:
        connection.executescript("DROP TABLE aliases; PRAGMA user_version = 1")
    assert [met(KnowledgeBase(knowledge.folder), word, language) for language, word, _ in CONCEPTNET[:6]] == terms


def test_a_table_keeps_apart_what_conceptnet_would_merge(workspace):
    words = ["c", "C++", "C#", "vitamin", "vitamin A", "Maße", "Masse"]
    knowledge = KnowledgeBase(import_edges(workspace, [("IsA", word, "thing", 1) for word in words]).folder)
    assert len(set(knowledge.find_words(words, "en").tolist()) - {-1}) == len(words)


def test_the_closest_spelling_stands_for_a_term(workspace):
    knowledge = KnowledgeBase(import_edges(workspace, [("IsA", "dog", "pet", 1), ("IsA", "/c/fr/le", "cat", 1)]).folder)
    found = meet_terms(["dog.", "Dog", "DOG", "Pet", "pet", "/c/fr/le", "cat!"], knowledge, "en")
    assert (found.rows.tolist(), found.terms) == ([1, 4, 6], ["dog", "pet", "cat"])


WORDS = ["Apple", "apple", "Paris", "PARIS", "New_York", "/c/en/u.s", "/c/fr/le", "c", "e-mail", "vitamin", " x"]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        *zip(WORDS, WORDS, strict=True),
        *[("APPLE", "apple"), (" Apple ", "Apple"), ("paris", "Paris"), ("new york", "New_York")],
        *[("U.S.", "/c/en/u.s"), ("e mail", "e-mail"), ("le", None), ("c++", None), ("vitamin A", None), ("", None)],
    ],
)
def test_a_typed_word_finds_its_row(typed, found):
    assert WordFinder(WORDS, "en").row(typed) == (WORDS.index(found) if found else -1)


def test_a_row_keeps_its_spelling_in_every_view(workspace, tmp_path):
    rows = {"apple": "1 0 0", "Apple": "0 1 0", "pear": "0.9 0 0.1", "Microsoft": "0 0.9 0.1", "sky": "0 0 1"}
    (tmp_path / "v.txt").write_text("".join(f"{word} {values}\n" for word, values in rows.items()))
    perform(workspace, "vectors import", source=str(tmp_path / "v.txt"), name="v")
    kb = import_edges(workspace, [("IsA", word, "thing", 1) for word in rows]).name
    perform(workspace, "build", vectors="v", kb=kb, name="r", method="gmpo", bases=3, penalty=0.1)

    def words(command, key, column="word", **values):
        table = next(table for table in perform(workspace, command, run="r", **values) if table.key == key)
        return [row[column] for row in table.rows]

    assert words("word", "dense", word="Apple")[0] == "Microsoft"
    assert words("word", "dense", word="apple")[0] == "pear"
    assert words("word", "sparse", word="microsoft")[0] == "Apple"
    assert words("search", "matches", "match", text="Apple")[:2] == ["Apple", "apple"]
    assert "Microsoft" in words("concept", "missed", concept="thing") + words("concept", "found", concept="thing")
    assert ["Apple", "Microsoft"] in words("bases", "bases", "words")


def test_a_phrase_does_not_answer_for_one_of_its_words():
    finder = WordFinder(["bank", "The_Hague", "e_mail"], "en")
    assert finder.rows(["the bank", "the hague", "hague", "E-mail"]).tolist() == [-1, 1, -1, 2]
