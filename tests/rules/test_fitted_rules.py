import json
import shutil

import numpy as np
import pytest

from engine.core.errors import InputError, NotFoundError, SettingError
from engine.labels.rules.naming import fair_names
from engine.labels.rules.parsing import parse_rule
from engine.operations.rules import run_texts
from engine.operations.rules.run_texts import held_out
from engine.operations.rules.sources import sources_of
from engine.store.items import RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace
from tests import feature_examples
from tests.samples import perform

NAMES = ["Mary", "John", "Susan", "Peter", "Linda", "Robert", "Karen", "James", "Alice", "David", "Helen", "Thomas"]
BOATS = [f"boat{number}" for number in range(25)]
COMMON = ["the", "a", "we", "will", "eat", "sing", "write", "bring", "bank", "river", "-", "al", ",", "cat", "dog"]
# What each base does, given a word and the one before it.
PLANTED = {
    "“cat”; also “dog”": lambda word, before: {"cat": 1, "dog": 0.45}.get(word, 0),
    "“-” after “al”": lambda word, before: (before, word) == ("al", "-"),
    "“bank”; mostly after “river”": lambda word, before: (word == "bank") * (1 if before == "river" else 0.23),
    "a first name": lambda word, before: word in NAMES,
    "boat words": lambda word, before: word in BOATS,
    "anything opening the text": lambda word, before: not before,
    "anything after “will”": lambda word, before: before == "will",
}
NOISE, DEAD = len(PLANTED), len(PLANTED) + 1


def invent(count, seed):
    random, words = np.random.default_rng(seed), COMMON * 6 + NAMES + BOATS + [f"fruit{n}" for n in range(25)]
    texts = random.choice(words, (count, 12)).tolist()
    pairs = [pair for text in texts for pair in zip(text, ["", *text], strict=False)]
    codes = np.array([[*(fires(*pair) for fires in PLANTED.values()), random.random() < 0.03, 0] for pair in pairs])
    return texts, codes.astype(np.float32)


def import_codes(workspace, name, texts, codes, **settings):
    np.save(source := workspace.folder.parent / "codes.npy", codes)
    (contexts := workspace.folder.parent / "texts.json").write_text(json.dumps(texts))
    perform(workspace, "codes import", source=source, contexts=contexts, kb="graph", name=name, **settings)
    return perform(workspace, "bases", run=name)[0].rows


@pytest.fixture(scope="module")
def planted(tmp_path_factory, filled_folder):
    workspace = Workspace(shutil.copytree(filled_folder, tmp_path_factory.mktemp("planted") / "workspace"))
    return workspace, import_codes(workspace, "planted", *invent(800, 0))


def test_planted_rules_are_found_word_for_word(planted):
    _, bases = planted
    assert [base["rule"] for base in bases[:NOISE]] == list(PLANTED)
    assert all(base["rule_score"] > 0.99 and base["label"] == base["rule"] for base in bases[:NOISE])
    assert [base["holds_from"] for base in bases[:3]] == pytest.approx([0.45, 1, 0.23])


def test_noise_scores_nothing_and_its_label_says_so(planted):
    noise, dead = planted[1][NOISE:]
    assert abs(noise["rule_score"]) < 0.1
    assert noise["label"] == f"unclear: {noise['rule']}" and noise["holds_from"] is None
    assert (dead["rule"], dead["rule_score"]) == ("", None)


def test_a_rare_base_is_fitted_and_scored_on_more_than_the_sample(planted, monkeypatch):
    monkeypatch.setattr(run_texts, "MOST_ROWS", 2_000)
    workspace, (texts, _) = planted[0], invent(2_000, 2)
    words = np.ravel(texts).astype(object)
    # The sample holds each about twice.
    words[::240] = np.resize(["zebra", "okapi", "tapir", "lemur"], 100)
    # “cat” is common, so only the weight of its silent rows shows that the condition is needed.
    codes = np.c_[np.isin(words, ["zebra", "okapi", "tapir"]), (words == "cat") & (np.roll(words, 1) == "bank")]
    bases = import_codes(workspace, "rare", words.reshape(-1, 12).tolist(), codes.astype(np.float32))
    assert {item.text for item in parse_rule(bases[0]["rule"]).items} == {"zebra", "okapi", "tapir"}
    assert bases[1]["rule"] == "“cat” after “bank”"
    tried = perform(workspace, "match", run="rare", bases=[1], rule='"cat"')[0].rows
    assert tried[0]["rule_score"] < 0.5 < tried[1]["rule_score"] == pytest.approx(bases[1]["rule_score"])


def test_held_out_texts_score_a_rule_and_play_no_part_in_it(planted):
    workspace, (texts, codes) = planted[0], invent(800, 0)
    is_held_out = held_out(Run(workspace, workspace.item(RunItem, "planted")))
    assert {0, 12} == set(is_held_out.reshape(-1, 12).sum(axis=1))
    words = np.ravel(texts)
    codes[:, 0] = np.where(is_held_out, words == "river", words == "cat")
    base = import_codes(workspace, "two-faced", texts, codes)[0]
    assert base["rule"] == "“cat”" and base["rule_score"] < 0


def test_match_gives_the_activations_of_new_texts_and_the_same_for_a_rules_text(planted, tmp_path):
    (workspace, bases), (texts, codes) = planted, invent(60, 1)
    lines = [" ".join(text) for text in texts]
    (path := tmp_path / "new.txt").write_text("\r\n\r\n".join(lines), "utf-8-sig", newline="")
    rows = perform(workspace, "match", run="planted", text=path)[0].rows
    for base in (0, 2, 3, 4):
        own = [row for row in rows if row["base"] == base]
        said = np.zeros((60, 12))
        for row in own:
            line = lines[row["line"] // 2]
            assert line[row["start"] : row["end"]] == row["word"]
            said[row["line"] // 2, line.count(" ", 0, row["start"])] = row["strength"]
        assert said.ravel() == pytest.approx(codes[:, base], abs=0.01)
        assert (
            perform(workspace, "match", run="planted", text=path, bases=[base], rule=bases[base]["rule"])[0].rows == own
        )


def test_a_table_of_texts_matches_as_its_lines_do(planted, tmp_path):
    (tmp_path / "a.txt").write_text("the dog\u2028sings\nwe bring a cat, al\n")
    (tmp_path / "a.csv").write_text('id;Text\n7;the dog\u2028sings\n8;"we bring a cat, al"\n')
    first, second = (
        perform(planted[0], "match", run="planted", text=tmp_path / name, bases=[0]) for name in ("a.txt", "a.csv")
    )
    assert [(row["line"], row["start"], row["strength"]) for row in first[0].rows] == [(0, 4, 0.45), (1, 11, 1)]
    assert first[0].rows == second[0].rows


def test_a_typed_rule_is_scored_with_its_misses_and_its_wrong_places(planted):
    score, missed, wrong = perform(planted[0], "match", run="planted", bases=[0], rule='"cat", "river"')
    typed, fitted = (row["rule_score"] for row in score.rows)
    assert 0.5 < typed < 0.7 and fitted == pytest.approx(planted[1][0]["rule_score"])
    assert [[row["word"] for row in table.rows] for table in (missed, wrong)] == [["dog"], ["river"]]


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"run": "clusters", "bases": [0]}, InputError, "need words in their sentences"),
        ({"bases": [0], "rule": "boats words"}, NotFoundError, "no concept “boats”.*boat"),
        ({"bases": [0], "rule": '"cat" etc.'}, InputError, "token table"),
        ({"bases": [DEAD]}, InputError, "has no rule"),
        ({"bases": [99]}, NotFoundError, "not 99"),
        ({}, SettingError, "Give a “text”"),
    ],
)
def test_match_says_why_it_cannot(planted, settings, error, message):
    with pytest.raises(error, match=message):
        perform(planted[0], "match", **{"run": "planted", **settings})


def test_rules_beat_token_means_where_context_matters_and_not_on_noise(planted):
    table = perform(planted[0], "evaluate", runs=["planted"], table="rules")[0]
    rules, means = table.rows
    scores = [base["rule_score"] for base in planted[1][:DEAD]]
    assert rules["correlation"] == pytest.approx(np.mean(scores), abs=1e-5) and rules["bases"] == DEAD
    assert means["predictor"] == "token means" and means["correlation"] < 0.6 < 0.85 < rules["correlation"]
    assert 0.85 < rules["detection"] < 0.97 and 0.85 < rules["fuzzing"] < 0.97
    assert "no random directions" in table.notes[0]


def test_random_directions_stand_beside_a_run_that_has_vectors(in_context):
    rows = perform(in_context, "evaluate", runs=["senses"], table="rules")[0].rows
    assert [(row["of"], row["predictor"]) for row in rows] == [
        (of, predictor) for of in ("bases", "random directions") for predictor in ("rules", "token means")
    ]
    assert rows[0]["correlation"] > rows[2]["correlation"] > 0.2


def test_a_rare_spelling_does_not_stand_for_the_common_one(planted):
    texts, codes = invent(800, 0)
    for text in texts[:6]:
        text[5] = "THE"
    words = np.ravel(texts)
    codes[:, 0] = (words == "the") + 3 * (words == "THE")
    assert import_codes(planted[0], "capitals", texts, codes)[0]["rule"] == "“the”"


def test_the_papers_labels_stay_as_they_are(planted):
    bases = import_codes(planted[0], "paper", *invent(200, 0), labeller="nppmi")
    assert (bases[4]["label"], bases[0]["rule"]) == ("IsA boat", "“cat”; also “dog”")


@pytest.mark.parametrize(
    ("rule", "name"),
    [
        ('"boat1, boat2, fruit1"', "boat"),
        ('"Mary, John, cat"', "first name"),
        ('"boat1, boat2, cat, dog, fruit1"', ""),
        ('"boat1"', ""),
        ('"boats, boat1, boat2"', ""),
    ],
)
def test_a_concept_names_a_rule_if_it_is_true_of_its_words_and_not_among_them(planted, rule, name):
    sources = sources_of(Run(planted[0], planted[0].item(RunItem, "planted")), None)
    assert fair_names([parse_rule(rule)], [["fruit", "boat", "first_name"]], sources) == [name]


@pytest.mark.parametrize("first", ["cat", "boat1", "the", "boat7"])
def test_a_single_text_is_enough_to_be_labelled(filled, first):
    (base,) = import_codes(filled, "x", [[first, *BOATS[:9]]], np.eye(10, 1, -2))
    assert base["label"] and (base["rule"], base["rule_score"]) in (("“boat1”", None), ("", 0))


def test_rules_need_the_token_table_only_where_they_use_it(filled, tmp_path):
    feature_examples.fill(filled)
    (text := tmp_path / "new.txt").write_text("the cat saw boat7 game7")
    rows = perform(filled, "match", run="sae", text=text, bases=[3])[0].rows
    assert max(rows, key=lambda row: row["strength"])["start"] == 16
    shutil.rmtree(tmp_path / "model")
    table = perform(filled, "match", run="sae", text=text, rule='"cat"')[0]
    assert [row["word"] for row in table.rows] == ["cat"] and "cut into words" in table.notes[0]
    with pytest.raises(NotFoundError, match="no folder"):
        perform(filled, "match", run="sae", text=text, rule='"cat" etc.')


def test_a_feature_of_line_breaks_gets_a_rule(filled, tmp_path):
    breaks = [{"feature": 1, "tokens": [" the", "\n", " cat", str(n)], "values": [0, 2, 0, 0]} for n in range(10)]
    feature_examples.import_examples(
        filled, feature_examples.write_lines(tmp_path / "e.jsonl", [*breaks, *feature_examples.examples()])
    )
    base = perform(filled, "bases", run="sae")[0].rows[0]
    assert (base["base"], base["label"], base["rule_score"]) == (1, "a line break", pytest.approx(1))
