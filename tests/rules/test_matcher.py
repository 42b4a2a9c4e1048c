import re

import numpy as np
import pytest
from scipy.stats import pearsonr
from sklearn.metrics import balanced_accuracy_score

from engine.knowledge.base import KnowledgeBase
from engine.labels.rules.matcher import Sites, run_rules
from engine.labels.rules.meanings import Meanings, Sources
from engine.labels.rules.parsing import parse_rule
from engine.labels.rules.places import Piece, Places
from engine.labels.rules.rule import Item
from engine.labels.rules.scores import correlation, detection_and_fuzzing
from engine.labels.rules.token_space import TokenSpace
from engine.models.context import Context
from engine.models.hub import files_in
from engine.store.items import KnowledgeItem
from engine.store.workspace import Workspace
from engine.vectors.token_table import TokenTable
from tests import feature_examples


@pytest.fixture(scope="module")
def run(filled_folder):
    """Gives a rule's matches in texts whose pieces are parted by | or a space."""
    knowledge = KnowledgeBase(Workspace(filled_folder).item(KnowledgeItem, "graph").folder)

    def cut(text):
        spans = [(each.start() - text.count("|", 0, each.start()), each[0]) for each in re.finditer(r"[^ |]+", text)]
        return Context(text.replace("|", ""), [(start, start + len(piece)) for start, piece in spans])

    def matches(rule, *texts, space=None, has_pieces=True):
        places = Places.of(contexts := list(map(cut, texts)))
        meanings = Meanings(places.pieces, Sources(knowledge, "en", "en", space, has_pieces))
        (said,) = run_rules([parse_rule(rule)], Sites(places, np.arange(len(places))), meanings)
        spellings = [spelling for context in contexts for spelling in context.spellings]
        return [(word, round(float(value), 2)) for word, value in zip(spellings, said, strict=True) if value]

    return matches


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ('"mouse"', "A mouse , two mice , Mouse mousse", [("mouse", 1), ("mice", 0.4), ("Mouse", 0.4)]),
        ('"Dubai"', "Dub|ai Th|ai", [("ai", 1)]),
        ('"-ly"', "odd|ly ly only", [("ly", 1)]),
        ('"*ly"', "odd|ly ly only", [("ly", 1), ("only", 1)]),
        ('"un*"', "un|tied sun Unto", [("un", 1), ("Unto", 1)]),
        ('"a"; also "b"; weakly "c"', "c b a", [("c", 0.2), ("b", 0.45), ("a", 1)]),
        ("boat words", "boat3 fruit3 boat", [("boat3", 1), ("boat", 1)]),
        ("a first name", "Mary met Mich|ael and the will", [("Mary", 1), ("ael", 1)]),
        ("a year", "1984 84 19840 19|84", [("1984", 1), ("84", 1)]),
        ("a name's last piece", "Kra|zo|v kra|zov", [("v", 1)]),
        ('"-" after "al"', "al|-|Sadr a|-|b", [("-", 1)]),
        ('a verb after "will"', "go and we will eat food", [("eat", 1)]),
        ('"-key" after "mon"', "mon|key don|key", [("key", 1)]),
        ('"x" before "y"', "x y x z", [("x", 1)]),
        ('"x" soon after "not"', "x not x y x", [("x", 1), ("x", 0.56)]),
        ('"x" near "y"', "x " + "z " * 16 + "x y", [("x", 1)]),
        ('"x"; more after "a"', "a x b x", [("x", 1), ("x", 0.5)]),
        ('"x"; mostly after "a"', "a x b x", [("x", 1), ("x", 0.23)]),
        ('"x"; only after "a" or before "c"', "a x b x b x c", [("x", 1), ("x", 1)]),
        ("anything opening a sentence", 'So 3|.|5 is . "|Yes', [("So", 1), ('"', 1), ("Yes", 1)]),
        ('"x" in quotes or in brackets', 'x "|x|" x (|x|) x', [("x", 1), ("x", 1)]),
        ('"x" when repeated', "x y x", [("x", 1)]),
    ],
)
def test_each_kind_of_clause(run, rule, text, expected):
    assert run(rule, text) == expected


def test_no_condition_reaches_into_another_text(run):
    rule = 'anything after "a" or soon after "a" or before "b" or near "a, b"'
    assert run(rule, "a", "x", "b") == run(rule, "a") + run(rule, "b") == [("a", 1), ("b", 1)]


def test_where_words_are_whole_a_piece_is_an_ending(run):
    assert run('"-ly"', "oddly ly", has_pieces=False) == [("oddly", 1)]


def test_etc_takes_in_the_tokens_that_lie_near(run, tmp_path):
    table = TokenTable(files_in(feature_examples.save_model(tmp_path)))
    boat, game = (feature_examples.VOCABULARY.index(f"Ġ{word}") for word in ("boat", "game"))
    rows = table.rows(np.arange(table.tokens))
    rows[game] = rows[boat] + 0.05 * rows[game]
    table.rows = rows.__getitem__
    assert run('"boat"', "boat game fruit", space=TokenSpace(table)) == [("boat", 1)]
    assert run('"boat" etc.', "[SEP]", "", space=TokenSpace(table)) == []
    # Both are among a table's first tokens, which count as common and so are near by less.
    assert run('"boat" etc.', "boat game fruit", space=TokenSpace(table)) == [("boat", 1), ("game", 0.2)]


def test_nearness_among_all_spellings_is_that_of_each_to_the_others(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.labels.rules.token_space.BLOCK_BASES", 50)
    space = TokenSpace(TokenTable(files_in(feature_examples.save_model(tmp_path))))
    spellings = [f"{first}{second}" for first in "abcdefghijkl" for second in "mnopqrstuvwx"]
    together, apart = (space.nearness(each, *space.embed(spellings)).toarray() for each in (None, spellings))
    assert np.count_nonzero(apart) > len(spellings) and together == pytest.approx(apart, abs=1e-5)


def test_a_fit_on_too_many_words_compares_only_the_commonest(filled_folder, tmp_path, monkeypatch):
    monkeypatch.setattr("engine.labels.rules.meanings.MOST_OFFERED", 40)
    knowledge = KnowledgeBase(Workspace(filled_folder).item(KnowledgeItem, "graph").folder)
    space = TokenSpace(TokenTable(files_in(feature_examples.save_model(tmp_path))))
    words = np.array([f"{first}{second}" for first in "abcdefghijkl" for second in "mnopqrstuvwx"])
    counts = np.random.default_rng(0).permutation(len(words))
    is_common = counts >= len(words) - 40
    whole = Meanings(list(map(Piece, words.tolist())), Sources(knowledge, "en", "en", space, True))
    items = [*(Item("word", word) for word in words[is_common].tolist()), Item("word", "a*")]
    loose, exact = (whole.matrix(items, is_loose).toarray() for is_loose in (True, False))
    narrowed = whole.for_fitting(counts, is_asked := np.arange(len(words)) % 5 > 0)
    assert {item.text for item in narrowed.offered()} & set(words) == set(words[is_common])
    assert (loose != exact)[:, is_common].any() and (loose != exact)[:, ~is_common].any()
    expected = np.where(is_common & is_asked, loose, exact)
    assert narrowed.matrix(items, True).toarray() == pytest.approx(expected, abs=1e-5)
    assert whole.matrix(items, True).toarray() == pytest.approx(loose)


def test_scores_are_those_of_scipy_and_scikit_learn():
    random = np.random.default_rng(0)
    activations = (random.random(40_000) < 0.02) * random.uniform(1, 2, 40_000)
    is_named = random.random(40_000) < np.where(activations > 0, 0.7, 0.01)
    assert correlation(is_named * 1.0, activations) == pytest.approx(pearsonr(is_named * 1.0, activations)[0])
    detection, fuzzing = detection_and_fuzzing(is_named, activations, np.arange(40_000) // 20, 0)
    fires, named = (each.reshape(-1, 20).any(axis=1) for each in (activations, is_named))
    assert detection == pytest.approx(balanced_accuracy_score(fires, named))
    marks = (activations > 0).reshape(-1, 20).sum(axis=1)[fires]
    assert fuzzing == pytest.approx(np.mean(1 - 0.3**marks + 0.99**marks) / 2, abs=0.02)


def test_a_predictor_that_names_all_or_nothing_scores_as_chance():
    activations, windows = np.tile([0, 0, 0, 1.0, 0, 0], 50), np.arange(300) // 2
    for is_named in np.ones(300, bool), np.zeros(300, bool):
        assert detection_and_fuzzing(is_named, activations, windows, 0) == (0.5, 0.5)
        assert correlation(is_named * 1.0, activations) == 0
