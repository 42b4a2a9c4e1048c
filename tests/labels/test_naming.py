import json
import subprocess
import sys

import numpy as np
import pytest

from engine.core.threads import THREADS_VARIABLE
from engine.labels.fit import LEADING_WORDS, BaseBlock
from engine.labels.grading import Measured, Verdict
from engine.labels.label import Label
from engine.labels.ranked_labeller import _truest_first
from engine.labels.records import NO_WORDS
from engine.labels.settings import LABELLERS, PAPER
from engine.labels.top_words import TopWords
from engine.labels.truth import is_one_of_them
from engine.labels.wording import with_narrower
from tests.labels import plain
from tests.labels.worlds import codes_ranking, label, make_scorer, topics

GROUPS = {
    "boat": ["yacht", "canoe", "ferry", "kayak", "barge", "sloop"],
    "fruit": ["apple", "pear", "plum", "mango", "lime", "fig"],
    "hand_tool": ["saw", "awl", "rasp", "chisel", "mallet", "pliers"],
    "bird": ["wren", "crow", "owl", "gull", "swan", "lark"],
    "metal": ["tin", "iron", "zinc", "gold", "lead", "copper"],
    "colour": ["red", "blue", "green", "pink", "grey", "teal"],
}
EDGES = [("IsA", word, concept) for concept, members in GROUPS.items() for word in members]
WORDS = [word for _, word, _ in EDGES]
BOATS, FRUIT = GROUPS["boat"], GROUPS["fruit"]
OTHERS = [f"{chr(97 + number % 26)}{number}{chr(97 + number % 23)}" for number in range(300)]


def test_a_graph_of_a_few_dozen_edges():
    words = [*WORDS, "Dinghy Boat"]
    mixed = ["yacht", "apple", "saw", "wren", "tin", "canoe"]
    codes = codes_ranking(words, ["Dinghy Boat", *BOATS[:5], "fig"], GROUPS["hand_tool"], mixed, [])

    (boats, tools, unclear, dead), details, scores, *_ = label(EDGES, words, codes)

    assert (boats["label"], boats["concepts"], boats["grade"], boats["confident"]) == ("boat", ["boat"], "strong", True)
    assert (boats["words"], boats["linked"], boats["active"]) == (["Dinghy Boat", *BOATS[:5], "fig"], BOATS[:5], 6)
    assert boats["map"] == pytest.approx(plain.mean_precision(boats["words"], set(BOATS)))
    assert (tools["label"], tools["concepts"]) == ("hand tool", ["hand_tool"])
    assert (unclear["grade"], unclear["concepts"], unclear["linked"], unclear["guess"]) == ("none", [], [], "boat")
    assert unclear["label"].startswith("e.g. ")
    assert (dead["label"], dead["guess"], dead["words"], dead["p"]) == (NO_WORDS, "", [], 1)
    assert [(each["relation"], each["concept"]) for each in details[0]["words"][:2]] == [("", ""), ("IsA", "boat")]
    assert (details[0]["concepts"][0]["overlap"], details[0]["concepts"][0]["size"]) == (5, 6)
    assert (scores["labelled"], scores["strong"], scores["weak"]) == (2, 2, 0)


def padded(edges, ranking, vectors=None, **settings):
    """One base among many other words. Words of a group have one direction, unless `vectors` gives theirs."""
    words = list(dict.fromkeys([*WORDS, *(vectors or ()), *ranking, *OTHERS]))
    matrix = np.random.default_rng(0).normal(size=(len(words), 40)) / 20
    for row, word in enumerate(words):
        near = (vectors or {}).get(word, word)
        matrix[row, : len(GROUPS)] += [near in members for members in GROUPS.values()]
    edges = edges + [("HasA", "store", word) for word in words]
    bases, details, *_ = label(edges, words, codes_ranking(words, ranking), matrix, **settings)
    return {**bases[0], "links": {each["word"]: each["relation"] for each in details[0]["words"]}}


def test_every_concept_of_a_label_is_true_of_most_listed_words():
    edges = EDGES + [("AtLocation", word, "water") for word in BOATS[1:]]
    assert padded(edges, BOATS)["label"] == "boat"
    assert padded(edges, FRUIT + BOATS)["concepts"] == ["fruit"]
    assert padded(edges, FRUIT[:5] + BOATS[:5])["concepts"] == []


def test_words_near_a_concept_need_no_link():
    near = dict.fromkeys(["boat", *OTHERS[:6]], "yacht")
    assert padded(EDGES, BOATS[:4] + OTHERS[:6], near)["concepts"] == ["boat"]
    assert padded(EDGES, BOATS[:4] + OTHERS[:6], {"boat": "yacht"})["concepts"] == []


def test_a_weak_concept_must_predict_other_words_than_itself():
    near = dict.fromkeys(OTHERS[:10], "yacht")
    edges = [("RelatedTo", word, OTHERS[0]) for word in (OTHERS[1], OTHERS[50], OTHERS[51])]
    assert padded(edges, OTHERS[:10], near)["concepts"] == []
    assert padded([*edges, ("RelatedTo", OTHERS[2], OTHERS[0])], OTHERS[:10], near)["concepts"] == [OTHERS[0]]


LATIN = ["venezuela", "nicaragua", "paraguay", "guatemala", "honduras"]
AFRICAN = ["nigeria", "ghana", "kenya", "uganda", "zambia", "mali"]
PLACES = dict.fromkeys([*LATIN, *AFRICAN, "africa"], "tin")
ATLAS = [("PartOf", word, "africa") for word in AFRICAN] + [("PartOf", word, "america") for word in LATIN]


def test_a_continent_does_not_name_the_countries_of_another():
    found = padded(ATLAS, LATIN + AFRICAN[:4], PLACES)
    assert (found["label"], found["concepts"]) == ("country · e.g. venezuela, nicaragua", ["country"])
    assert found["links"]["nigeria"] == "IsA"
    assert "parts of africa" in padded(ATLAS, AFRICAN, PLACES | dict.fromkeys(LATIN, "red"))["label"]


def test_a_country_does_not_name_other_countries():
    edges = [("RelatedTo", word, "nigeria") for word in ("ghana", "kenya", "mali")]
    assert padded(edges, AFRICAN + LATIN[:4], PLACES)["concepts"] == ["country"]


def test_a_relation_is_said_only_if_most_listed_words_have_it():
    edges = [("AtLocation", word, "sea") for word in BOATS[:4]]
    assert padded(edges, BOATS + OTHERS[:4], dict.fromkeys(["sea", *OTHERS[:4]], "yacht"))["label"] == "sea"


def test_a_spelling_that_explains_more_than_a_concept_takes_its_place():
    words = [
        "atomique",
        "énergétique",
        "électrique",
        "politique",
        "classique",
        "logique",
        "tragique",
        "magique",
        "publique",
        "biblique",
    ]
    vectors = dict.fromkeys([*words, "nuclear"], "tin")
    edges = [("RelatedTo", word, "nuclear") for word in [*words[:3], *BOATS[:2]]]
    found = padded(edges, words, vectors)
    assert (found["label"], found["grade"]) == ("ends in “ique” · e.g. atomique, énergétique", "none")
    assert padded(edges + [("RelatedTo", word, "nuclear") for word in words], words, vectors)["grade"] == "strong"


@pytest.mark.parametrize(
    ("words", "concept", "text"),
    [
        ("Smith Jones Garcia Miller Nguyen Kowalski", "surname", "surname · e.g. Smith, Jones"),
        ("anna boris carl dave emil erica", "first_name", "first name · e.g. anna, boris"),
        ("went took gave drank flew wrote", "past-tense_verb", "past-tense verb · e.g. went, took"),
    ],
)
def test_word_classes_are_concepts_beside_the_graph(words, concept, text):
    found = padded(EDGES, words.split(), dict.fromkeys(words.split(), "tin"))
    assert (found["label"], found["concepts"], found["grade"]) == (text, [concept], "strong")
    assert (found["linked"], found["heldout_map"]) == (words.split(), 0)


@pytest.mark.parametrize("settings", [{"labeller": "nppmi"}, {"label_language": "it"}])
def test_classes_are_not_for_the_papers_labeller_or_other_languages(settings):
    assert set(make_scorer(EDGES, WORDS, np.eye(len(WORDS)), **settings).lexicon.concept_names) == set(GROUPS)


def test_bases_that_differ_get_labels_that_differ():
    codes = codes_ranking(WORDS, BOATS, BOATS, BOATS[::-1], FRUIT, FRUIT[:2] + FRUIT[:1:-1], GROUPS["bird"])
    assert [base["label"] for base in label(EDGES, WORDS, codes, np.repeat(np.eye(6), 6, axis=0)).bases] == [
        *["boat · e.g. yacht, canoe"] * 2,
        "boat · e.g. sloop, barge",
        "fruit · e.g. apple, pear, plum",
        "fruit · e.g. apple, pear, fig",
        "bird",
    ]


@pytest.mark.parametrize("labeller", LABELLERS)
def test_a_label_holds_down_to_the_last_word_that_it_fits(labeller):
    found = padded(EDGES, BOATS + OTHERS[:5], labeller=labeller)
    assert (found["concepts"], found["holds_from"]) == (["boat"], pytest.approx(1.5))


def test_a_label_holds_for_near_words_and_a_spelling_for_those_that_have_it():
    near = dict.fromkeys(["boat", *OTHERS[:2]], "yacht")
    assert padded(EDGES, BOATS + OTHERS[:5], near)["holds_from"] == pytest.approx(1.3)
    spelled = ["rabbi", "radar", "raft", "rage", "rail", "rake", "rally", "ramp", "rant"]
    assert padded(EDGES, spelled + OTHERS[:2])["holds_from"] == pytest.approx(1.2)


def test_the_specific_concept_leads_and_a_broad_one_follows():
    edges = EDGES + [("IsA", word, "food") for word in FRUIT + GROUPS["bird"] + OTHERS[:30]]
    assert padded(edges, FRUIT)["concepts"] == ["fruit"]
    assert padded(edges, FRUIT + OTHERS[:9], {"fruit": "fig"} | dict.fromkeys(OTHERS[:9], "owl"))["concepts"] == [
        "fruit",
        "food",
    ]


def test_a_concept_that_only_lower_words_have_is_never_shown():
    found = padded(EDGES, OTHERS[:10] + BOATS)
    assert (found["grade"], found["concepts"]) == ("none", [])
    assert "boat" not in found["label"]


def test_a_concept_far_from_the_words_is_no_label_whatever_the_graph_says():
    edges = [("IsA", word, "element") for word in BOATS[:4]]
    assert padded(edges, BOATS, {"element": "tin"})["concepts"] == []
    assert padded(edges, BOATS, {"element": "yacht"})["concepts"] == ["element"]


def test_the_concept_nearest_the_words_wins_between_equals():
    edges = [("RelatedTo", word, concept) for word in BOATS for concept in ("money", "sea")]
    assert padded(edges, BOATS, {"money": "gold", "sea": "yacht"})["label"] == "sea"
    assert padded(edges, BOATS, {"money": "yacht", "sea": "gold"})["label"] == "money"


def test_forms_count_through_their_lemmas_and_the_labels_own_word_is_linked():
    forms = {f"{word}s": word for word in BOATS[:4]} | {"sloops": "tin", "boat": "yacht", "boats": "yacht"}
    plurals = {f"{word}s": word for word in FRUIT + GROUPS["bird"]}
    found = padded([*EDGES, ("IsA", "boat", "craft")], list(forms), forms | plurals)
    assert found["concepts"] == ["boat"]
    # Spelling alone is not enough: sloops has another meaning here.
    assert found["links"] == {**dict.fromkeys(forms, "IsA"), "sloops": "", "boat": "Is", "boats": "Is"}


def test_the_graphs_own_forms_count_too():
    forms = {"vedettes": "yacht", "skiffen": "canoe", "punti": "ferry"}
    edges = EDGES + [("FormOf", form, lemma) for form, lemma in forms.items()]
    assert padded(edges, list(forms), forms)["linked"] == list(forms)


@pytest.mark.parametrize(
    ("relations", "text"),
    [(["AtLocation"], "things found in water"), (["HasContext"], "water"), (["AtLocation", "UsedFor"], "water")],
)
def test_labels_are_plain_words(relations, text):
    edges = [(relations[place % len(relations)], word, "water") for place, word in enumerate(BOATS)]
    found = padded(edges, BOATS)
    assert (found["label"], found["concepts"]) == (text, ["water"])


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("rabbi radar raft rage rail rake rally ramp rant rapid", "starts with “ra”"),
        ("aking boing cying ding eing fing gling hing iking jing", "ends in “ing”"),
        ("дом кот лес мир нос пол рот сад шум юг", "Cyrillic script"),
        ("山 川 水 火 木 金 土 日 月 人", "Chinese script"),
        ("Apple Boat Cart Door Edge Fork Gate Hat Ink Jug", "capitalised"),
        ("AB CIA DVD EU FBI GPS HIV IBM JFK KGB", "in capitals"),
        ("1 22 303 45 5 67 78 890 9 1066", "numbers"),
    ],
)
def test_a_shared_spelling_is_described_and_is_no_concept(words, text):
    found = padded(EDGES, words.split())
    assert (found["pattern"], found["concepts"], found["grade"]) == (text, [], "none")
    assert found["label"] == f"{text} · e.g. {', '.join(words.split()[:2])}"


@pytest.mark.parametrize(("p", "concepts", "grade"), [(0.01, [7], "strong"), (0.2, [], "none")])
def test_a_spelling_displaces_a_weak_label_but_not_a_strong_one(p, concepts, grade):
    verdict = Verdict(Measured(Label({7: 1.0}), 1.0, False), p, "ends in “ing”")
    assert (verdict.concepts, verdict.grade, verdict.is_spelling) == (concepts, grade, not concepts)


def test_a_spelling_that_most_words_have_says_nothing():
    assert padded(EDGES, OTHERS[:12])["pattern"] == ""


@pytest.mark.parametrize("settings", [PAPER, {"concept_size": 40}])
def test_thresholds_that_leave_no_concept_are_explained(settings):
    results = label(EDGES, WORDS, codes_ranking(WORDS, BOATS), **settings)
    assert results.bases[0]["grade"] == "none"
    assert "more than 40 words" in results.scores["notes"][0]


@pytest.mark.parametrize("labeller", LABELLERS)
@pytest.mark.parametrize("edges", [EDGES[:1], EDGES[:6], [("IsA", "boat", "yacht")]])
def test_the_smallest_graphs_give_finite_results(labeller, edges):
    results = label(edges, WORDS, np.ones((len(WORDS), 1)), labeller=labeller)
    assert json.loads(json.dumps(results._asdict(), allow_nan=False))["scores"]["strong"] == 0


def test_results_do_not_depend_on_the_thread_count(monkeypatch):
    results = []
    for threads in "12":
        monkeypatch.setenv(THREADS_VARIABLE, threads)
        results.append(label(*topics(0, bases=300)))
    assert results[0] == results[1]


def test_reading_labels_loads_no_numpy():
    check = "import sys, engine.store.labels, engine.labels.settings; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_name_that_is_wider_than_its_base_gets_examples():
    edges = [("IsA", word, "thing") for word in BOATS + FRUIT]
    assert padded(edges, BOATS + FRUIT[:4], {"thing": "fig"})["label"] == "thing · e.g. yacht, canoe"
    assert padded(edges, FRUIT, {"thing": "fig"})["label"] == "thing"


def test_a_very_wide_run_keeps_the_same_labels_with_less_detail(monkeypatch):
    full = label(*topics(0))
    monkeypatch.setattr("engine.labels.describing.MOST_BASES_IN_FULL", 5)
    wide = label(*topics(0))
    assert wide.bases == full.bases
    assert wide.details[0]["words"] == full.details[0]["words"][:10] != full.details[0]["words"]


def test_the_commonest_words_are_not_named_by_nearness(monkeypatch):
    near, ranking = dict.fromkeys(["boat", *OTHERS[:6]], "yacht"), BOATS[:4] + OTHERS[:6]
    assert padded(EDGES, ranking, near)["concepts"] == ["boat"]
    monkeypatch.setattr("engine.labels.lexicon.COMMON_SHARE", 0.2)
    assert padded(EDGES, ranking, near)["concepts"] == []


def test_another_thing_of_the_words_kind_is_no_name_for_them():
    words = [*WORDS, *OTHERS]
    edges = EDGES + [("RelatedTo", word, other) for word in BOATS[2:4] for other in ("canoe", "sea")]
    scorer = make_scorer(edges, words, np.random.default_rng(0).normal(size=(len(words), 8)))
    block = BaseBlock(TopWords(codes_ranking(words, BOATS)), slice(0, 1), scorer.evidence)
    concepts = np.array([[scorer.lexicon.concept_names.index(name) for name in ("canoe", "sea", "canoe")]])
    is_linked = np.arange(LEADING_WORDS) < np.array([[[2], [2], [5]]])
    assert is_one_of_them(block, concepts, is_linked).tolist() == [[True, False, False]]


def test_a_later_concept_of_few_words_is_not_said_as_a_name():
    assert with_narrower(["casino", "keno", "card game"], [1, 2, 5]) == ["casino", "card game", "incl. keno"]
    assert with_narrower(["casino", "keno", "craps"], [9, 0, 3]) == ["casino", "incl. keno, craps"]


def test_a_concept_of_half_the_words_goes_before_one_of_few():
    is_linked = np.arange(LEADING_WORDS) < np.array([[[2], [4], [7]], [[4], [7], [0]]])
    assert _truest_first(np.array([[0, 1, 2], [0, 1, -1]]), is_linked).tolist() == [[2, 0, 1], [0, 1, -1]]
