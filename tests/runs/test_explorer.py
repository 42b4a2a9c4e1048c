import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from engine.store.items import RunItem
from engine.store.run import Run
from tests.samples import perform, topic_words


def tables(workspace, command, **values):
    return {table.key: table.rows for table in perform(workspace, command, run="greedy", **values)}


@pytest.fixture
def run(filled):
    return Run(filled, filled.item(RunItem, "greedy"))


@pytest.fixture
def boat(filled):
    return next(row["base"] for row in tables(filled, "bases")["bases"] if row["concepts"][0] == "boat")


def test_a_word_shows_its_bases_neighbours_and_edges(filled, run, boat):
    found, row = tables(filled, "word", word="BOAT1"), run.words.index("boat1")
    assert found["bases"][0]["base"] == boat
    assert sum(each["share"] for each in found["bases"]) == pytest.approx(1)
    for key, matrix in {"dense": run.rows.word_vectors, "sparse": run.codes.toarray()}.items():
        expected = np.sort(np.delete(cosine_similarity(matrix[[row]], matrix)[0], row))[::-1][:10]
        assert [each["cosine"] for each in found[key]] == pytest.approx(expected, abs=1e-5)
    assert [(each["relation"], each["concept"]) for each in found["edges"]] == [("IsA", "boat"), ("Antonym", "boat2")]


def test_a_base_shows_its_spread_its_atom_and_its_twin(filled, run, boat):
    found, column = tables(filled, "base", base=boat), run.codes.toarray()[:, boat]
    assert [each["word"] for each in found["words"]] == [run.words[row] for row in np.argsort(-column)[:30]]
    assert found["words"][0]["link"] == "✓ IsA boat"
    assert sum(each["words"] for each in found["histogram"]) == np.count_nonzero(column)
    assert all(column[run.words.index(each["word"])] == np.sort(column)[-each["rank"]] for each in found["weaker"])
    cosines = cosine_similarity(run.dictionary[[boat]], run.rows.word_vectors)[0]
    assert (found["nearest"][0]["cosine"], found["opposite"][0]["cosine"]) == pytest.approx(
        (cosines.max(), cosines.min()), abs=1e-5
    )
    [twin] = found["matches"]
    assert (twin["run"], twin["concepts"][0], twin["cosine"] > 0.95) == ("clusters", "boat", True)


def test_a_concept_splits_its_words_into_held_and_missed(filled, run, boat):
    found = tables(filled, "concept", concept="Boat")
    assert [each["base"] for each in found["bases"]] == [boat]
    members = {*topic_words("boat"), "animal", "colour"}
    held = {word for word in members if run.codes[run.words.index(word), boat] > 0}
    assert ({each["word"] for each in found["found"]}, {each["word"] for each in found["missed"]}) == (
        held,
        members - held,
    )


def test_one_search_finds_words_concepts_bases_and_notes(filled, boat):
    hits = [(hit["kind"], hit["match"]) for hit in tables(filled, "search", text="Boat")["matches"]]
    assert hits[:2] == [("word", "boat"), ("concept", "boat")]
    assert ("base", str(boat)) in hits
    perform(filled, "note", run="greedy", base=5, note="Ask about 100%_of this")
    assert [hit["match"] for hit in tables(filled, "search", text="100%_of")["matches"]] == ["5"]
    assert tables(filled, "search", text="5")["matches"][0]["kind"] == "base"
