import json
import subprocess
import sys

import numpy as np
import pytest

from engine.core.errors import NotFoundError
from engine.core.threads import THREADS_VARIABLE
from engine.labels.records import NO_CLEAR_CONCEPT
from engine.labels.settings import LABELLERS, PAPER
from engine.store.labels import StoredLabels
from tests.labels.worlds import codes_ranking, label, make_run, topics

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


def test_a_graph_of_a_few_dozen_edges(workspace):
    words = [*WORDS, "Dinghy Boat"]
    mixed = ["yacht", "apple", "saw", "wren", "tin", "canoe"]
    codes = codes_ranking(words, ["Dinghy Boat", *BOATS[:5], "fig"], GROUPS["hand_tool"], mixed, [])
    run = make_run(workspace, EDGES, words, codes)
    StoredLabels(workspace, run.item).replace(label(run))

    boats, tools, unclear, dead = StoredLabels(workspace, run.item).bases()

    assert (boats["label"], boats["concepts"], boats["guess"], boats["confident"]) == ("IsA boat", ["boat"], "", True)
    assert (boats["words"], boats["linked"], boats["active"]) == (["dinghy_boat", *BOATS[:5], "fig"], BOATS[:5], 6)
    assert (tools["label"], tools["concepts"]) == ("IsA hand tool", ["hand_tool"])
    assert (unclear["label"], unclear["concepts"], unclear["linked"]) == (NO_CLEAR_CONCEPT, [], [])
    assert unclear["guess"].startswith("boat")
    assert StoredLabels(workspace, run.item).detail(2)["runners_up"][0]["concept"] == "boat"
    assert (dead["label"], dead["guess"], dead["words"], dead["p"]) == (NO_CLEAR_CONCEPT, "", [], 1)
    detail = StoredLabels(workspace, run.item).detail(0)
    assert [(each["relation"], each["concept"]) for each in detail["words"][:2]] == [("", ""), ("IsA", "boat")]
    assert (detail["concepts"][0]["overlap"], detail["concepts"][0]["size"]) == (5, 6)
    assert StoredLabels(workspace, run.item).scores["labelled"] == 2
    with pytest.raises(NotFoundError, match="bases 0 to 3"):
        StoredLabels(workspace, run.item).base(4)


def padded(workspace, edges, ranking, vectors=None):
    """The record of one base, among enough other words for every real link to be significant."""
    others = [f"{number}x" for number in range(300)]
    words = [*WORDS, *(vectors or ()), *others]
    matrix = vectors and [vectors.get(word, (word in BOATS, word in FRUIT, word in others)) for word in words]
    edges = edges + [("HasA", "store", word) for word in words]
    return label(make_run(workspace, edges, words, codes_ranking(words, ranking), matrix)).bases[0]


def test_a_second_concept_is_added_only_for_words_left_unexplained(workspace):
    edges = EDGES + [("AtLocation", word, "water") for word in BOATS[1:]]
    assert padded(workspace, edges, BOATS)["label"] == "IsA boat"
    assert padded(workspace, edges, FRUIT + BOATS)["label"] == "IsA fruit, IsA boat"


def test_a_label_has_three_concepts_at_most(workspace):
    by_turns = [word for words in zip(*list(GROUPS.values())[:4], strict=True) for word in words]
    assert padded(workspace, EDGES, by_turns)["concepts"] == ["boat", "fruit", "hand_tool"]


def test_a_second_concept_never_repeats_the_first(workspace):
    def concepts(second, vector):
        edges = [("RelatedTo", word, "grove") for word in BOATS] + [("RelatedTo", word, second) for word in FRUIT]
        return padded(workspace, edges, BOATS + FRUIT, {"grove": (1, 0, 0), second: vector})["concepts"]

    assert concepts("orchard", (0, 1, 0)) == ["grove", "orchard"]
    assert concepts("groves", (0, 1, 0)) == ["grove"]
    assert concepts("orchard", (1, 0, 0)) == ["grove"]


def test_the_concept_nearest_the_words_wins_between_equals(workspace):
    edges = [("RelatedTo", word, concept) for word in BOATS for concept in ("money", "sea")]
    assert padded(workspace, edges, BOATS, {"money": (0, 1, 0), "sea": (1, 0, 0)})["label"] == "sea"
    assert padded(workspace, edges, BOATS, {"money": (1, 0, 0), "sea": (0, 1, 0)})["label"] == "money"


def test_a_relation_is_shown_only_when_most_words_share_it(workspace):
    edges = [("UsedFor" if word < "k" else "CapableOf", word, "float") for word in BOATS]
    assert padded(workspace, edges, BOATS)["label"] == "float"


@pytest.mark.parametrize("settings", [PAPER, {"concept_size": 40}])
def test_thresholds_that_leave_no_concept_are_explained(workspace, settings):
    results = label(make_run(workspace, EDGES, WORDS, codes_ranking(WORDS, BOATS)), **settings)
    assert results.bases[0]["label"] == NO_CLEAR_CONCEPT
    assert "more than 40 words" in results.scores["notes"][0]


@pytest.mark.parametrize("labeller", LABELLERS)
@pytest.mark.parametrize("edges", [EDGES[:1], EDGES[:6], [("IsA", "boat", "yacht")]])
def test_the_smallest_graphs_give_finite_results(workspace, labeller, edges):
    results = label(make_run(workspace, edges, WORDS, np.ones((len(WORDS), 1))), labeller=labeller)
    assert json.loads(json.dumps(results._asdict(), allow_nan=False))["scores"]["confident"] == 0


def test_results_do_not_depend_on_the_thread_count(workspace, monkeypatch):
    edges, words, codes = topics(0, bases=300)
    run, results = make_run(workspace, edges, words, codes, vectors=codes), []
    for threads in "12":
        monkeypatch.setenv(THREADS_VARIABLE, threads)
        results.append(label(run))
    assert results[0] == results[1]


def test_reading_labels_loads_no_numpy():
    check = "import sys, engine.labels.records, engine.labels.settings; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
