"""How a description is read, and the sums behind a ranking."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from engine.labels.rules.classes import CLASS_NAMES
from engine.labels.rules.matcher import Sites
from engine.labels.rules.places import POSITIONS, Places
from engine.labels.search import names
from engine.labels.search.index import Index
from engine.labels.search.profiles import place_parts
from engine.labels.search.query import wishes_in
from engine.labels.search.ranking import Clues, Ranking
from engine.labels.search.shared_activity import surprises
from engine.labels.search.terms import CLOSING_QUOTE, OPENING_QUOTE, SIDES, tokens
from engine.models.context import Context
from engine.operations.search.examples import unmarked


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("words for boats", [("on", "boats")]),
        ("a verb after to", [("on", "a verb"), ("after", "to")]),
        ("the word and", [("on", "and")]),
        ("the", [("on", "the")]),
        ("“Of” before years; also rivers", [("on", "of"), ("before", "a year"), ("on", "rivers")]),
        ("Nixon's 'in' and dogs' tails", [("on", "nixon"), ("on", "in"), ("on", "dogs"), ("on", "tails")]),
        ("Semicolons or a dollar sign", [("on", ";"), ("on", "$")]),
        ("the beginning of a quotation", [("on", OPENING_QUOTE)]),
        ("past-tense verbs in brackets", [("on", "a past-tense verb"), ("on", "in brackets")]),
        ("fires on cats, leads to mice after dark", [("on", "cats"), ("leads to", "mice"), ("leads to", "dark")]),
    ],
)
def test_a_description_gives_its_telling_words_and_their_sides(text, expected):
    assert [(wish.side, *(wish.named or [wish.text])) for wish in wishes_in(text)] == expected


def test_every_name_can_be_typed_and_stands_for_something_that_bases_have():
    known = {*CLASS_NAMES, *POSITIONS, OPENING_QUOTE, CLOSING_QUOTE}
    for spellings, terms in names._NAMES.items():
        assert all(tokens(term) == [term] for term in terms.split()) if isinstance(terms, str) else known >= {*terms}
        for name in spellings.split(", "):
            [wish] = wishes_in(name)
            assert [term.strip() for term in wish.named] == (terms.split() if isinstance(terms, str) else [*terms])


@given(st.text() | st.text("ab '\"“”*.,;", max_size=12))
def test_any_text_is_read(text):
    assert all(wish.text and wish.side in wish.sides for wish in wishes_in(text))


ENTRIES = st.lists(
    st.tuples(st.integers(0, 3), st.tuples(st.sampled_from(SIDES), st.sampled_from("xyé")), st.integers(1, 9))
)


@given(st.lists(ENTRIES, min_size=1, max_size=3))
def test_an_index_adds_up_the_heaviest_entries_of_its_parts_and_survives_its_files(tmp_path_factory, parts):
    expected = defaultdict(float)
    for entries in parts:
        for place in {entry[:2] for entry in entries}:
            expected[place] += max(weight for *own, weight in entries if tuple(own) == place)
    folder = tmp_path_factory.mktemp("index")
    index = Index.load(folder, Index.sum([Index.of(each, 4).as_part() for each in parts], 4).save(folder), 4)
    keys = [(side, term) for term in index.terms for side in SIDES]
    assert {(base, keys[row]): weight for (row, base), weight in index[keys].todok().items()} == expected


def ranked(text, index, graph=None):
    def no_codes(words):
        return [], sparse.csr_array((0, index.matrix.shape[1]))

    ranking = Ranking(wishes_in(text), Clues([index], True, lambda own: (graph or {}).get(own[-1], {}), no_codes))
    order = [base for base in np.argsort(-ranking.scores, kind="stable").tolist() if ranking.scores[base]]
    return list(zip(order, ranking.reasons(order), strict=True))


def test_strongest_places_tell_apart_bases_of_one_word():
    texts = ['He said "go" then', 'He said "go" then', "We ran to town", "Glad to help"]
    spans = [(8, 9), (11, 12), (7, 9), (5, 7)]
    places = Places.of(Context(text, [span]) for text, span in zip(texts, spans, strict=True))
    index = Index.sum(place_parts(Sites(places, np.arange(4)), sparse.eye_array(4, format="csr"), True), 4)
    assert ranked("start of a quote", index) == [(0, "an opening quote")]
    assert ranked("end of a quotation", index) == [(1, "a closing quote")]
    assert ranked('"to" after an adjective', index)[0] == (3, "“to”, after an adjective")
    assert ranked('"to" after run', index)[0] == (2, "“to”, after “run”")


def test_own_word_beats_neighbour_rare_beats_common_and_a_side_can_be_kept_to():
    entries = [(0, ("on", "dog"), 1), (1, ("on", "pet"), 1), (2, ("leads to", "pet"), 1)]
    index = Index.of([*entries, *((base, ("on", "big"), 1) for base in range(3, 9))], 9)
    graph = {"pet": {"dog": 0.3}}
    assert ranked("pets", index, graph) == [(1, "“pet”"), (2, "leads to “pet”"), (0, "pets → “dog”")]
    assert [base for base, _ in ranked("fires on pets", index, graph)] == [1, 0]
    assert [base for base, _ in ranked("leads to pets", index, graph)] == [2]
    assert [base for base, _ in ranked('"pet"', index, graph)] == [1, 2]
    assert ranked("big pets", index)[0][0] == 1


def test_surprise_is_that_of_a_plain_count():
    random = np.random.default_rng(0)
    usual, highest = (random.random(shape) * (random.random(shape) < 0.4) for shape in ((200, 12), (3, 12)))
    sizes, expected = np.array([1, 4, 9]), np.zeros(12)
    for (example, base), value in np.ndenumerate(highest):
        share = (np.sum(usual[:, base] >= value) + 1) / 201
        expected[base] += (-np.log(1 - (1 - share) ** sizes[example])) ** 0.5 / 3 if value else 0
    assert surprises(sparse.csr_array(highest), sizes, sparse.csr_array(usual)) == pytest.approx(expected**2)


@pytest.mark.parametrize(
    ("example", "marked"),
    [("*I* am *not so* sure*!*", ["I", "not so", "!"]), ("2 * 3 * 4", []), ("a *star", []), ("un*like*ly", ["like"])],
)
def test_stars_mark_what_they_touch(example, marked):
    text, spans = unmarked(example)
    assert [text[start:end] for start, end in spans] == marked
    assert text == (example.replace("*", "") if marked else example)
