import random
from itertools import combinations
from unittest.mock import ANY

import pytest

from engine.core.errors import CancelledError, SettingError
from engine.core.progress import Progress
from engine.knowledge.sentences import sentence
from engine.operations.paths.groups import query_group, word_group
from engine.operations.paths.query import open_graph, query_path
from engine.operations.paths.settings import GroupSettings, PathSettings
from engine.paths import search, spread
from engine.paths.graph import Slots
from engine.paths.search import warm_up
from tests.knowledge.helpers import import_edges
from tests.paths.plain import neighbours_in, plain_path

EDGES = [
    ("IsA", "violin", "instrument", 1),
    ("UsedFor", "violin", "instrument", 3),
    ("IsA", "drum kit", "instrument", 1),
    ("RelatedTo", "violin", "/c/fr/musique", 1),
    ("RelatedTo", "drum kit", "/c/fr/musique", 1),
    ("IsA", "island", "land", 1),
    *(("PartOf", f"n{number}", f"n{number + 1}", 1) for number in range(8)),
]


@pytest.fixture
def ask(workspace):
    import_edges(workspace, EDGES, "k")

    def ask(first, second, **settings):
        tables = query_path(open_graph(workspace, "k"), PathSettings(first=first, second=second, kb="k", **settings))
        return {table.key: table for table in tables}

    return ask


@pytest.mark.parametrize("seed", range(16))
def test_random_graphs_match_the_plain_version(workspace, seed, monkeypatch):
    monkeypatch.setattr(search, "MOST_NODES_HELD", 60 if seed % 2 else 10_000)
    rng = random.Random(seed)
    uris = [f"/c/{'fr' if number % 5 == 4 else 'en'}/w{number}" for number in range(rng.choice([30, 100, 300]))]
    popularity = [(rank + 1) ** -rng.choice([0, 0.7]) for rank in range(len(uris))]
    ends = (rng.choices(uris, popularity, k=2) for _ in range(int(len(uris) * rng.uniform(1, 3))))
    edges = [(rng.choice("abc"), start, end) for start, end in ends if start != end]
    import_edges(workspace, edges, "k")
    graph, english = open_graph(workspace, "k"), sorted({start for _, start, _ in edges if "/en/" in start})
    for _ in range(8):
        limits = {"relations": rng.choice([(), (), ("a", "c")]), "languages": rng.choice([(), (), ("en",)])}
        parameters = limits | {
            "activation": rng.choice([0.1, 1.0]),
            "decay": rng.choice([0.01, 0.1, 0.3, 0.5, 1.0]),
            "threshold": rng.choice([0.0, 1e-5, 1e-3, 0.05, 0.2]),
            "firings": rng.choice([1, 1, 2, 5]),
            "rounds": rng.choice([2, 20, 20]),
        }
        words, neighbours = rng.sample(english, 5), neighbours_in(edges, **limits)
        matrix = query_group(graph, GroupSettings(words=tuple(words), kb="k", **parameters), Progress())[0].rows
        for (i, first), (j, second) in combinations(enumerate(words), 2):
            settings = PathSettings(first=first, second=second, kb="k", **parameters)
            (row,) = query_path(graph, settings)[0].rows
            path, weight, raised, outcome = plain_path(neighbours, first, second, settings)
            assert (row["path"], row["raised"], row["outcome"]) == (path, raised, outcome)
            assert row["weight"] == (weight and pytest.approx(weight, rel=1e-13))
            assert matrix[i][f"to_{j}"] == matrix[j][f"to_{i}"] == row["length"] == (len(path) - 1 if path else None)


def test_a_group_traces_the_path_where_a_late_firing_shortened_it(workspace):
    joins = "ab ac bc bd de ef eg fg gh gj hi il jk jl km ln mo mp np nq or pr qs rs"
    edges = [("IsA", f"/c/en/{start}", f"/c/en/{end}") for start, end in joins.split()]
    import_edges(workspace, edges, "k")
    settings = GroupSettings(words=("a", "s"), kb="k", activation=1.0, decay=0.8, threshold=0.6)
    path, *_ = plain_path(neighbours_in(edges), "/c/en/a", "/c/en/s", settings)
    assert word_group(workspace, settings, Progress())[0].rows[0]["to_1"] == len(path) - 1 == 9


def test_a_case_worked_by_hand(ask):
    tables = ask("Violin", "Drum Kit")
    (row,) = tables["path"].rows
    assert row["path"] == ["/c/en/violin", "/c/en/instrument", "/c/en/drum_kit"]
    assert (row["length"], row["raised"], row["weight"]) == (2, 4, pytest.approx(0.1 + 2 * 0.001 + 0.1))
    assert [(step["relation"], step["direction"], step["activation"]) for step in tables["steps"].rows] == [
        (None, None, 0.1),
        ("UsedFor", "forward", 0.002),
        ("IsA", "backward", 0.1),
    ]
    met_at = ["/c/en/instrument", "/c/fr/musique"]
    expected = {"round": 1, "fired": 2, "raised_first": 3, "raised_second": 3, "met": 2, "met_at": met_at}
    expected["met_words"] = ["instrument", "musique (fr)"]
    assert row["sentence"] == "violin is used for instrument; drum kit is a kind of instrument"
    assert tables["rounds"].rows == [expected]
    assert [other["path"][1] for other in tables["alternatives"].rows] == ["/c/fr/musique"]


def test_ties_go_to_strong_affirming_edges(workspace):
    edges = [("NotIsA", "animal", 9), ("RelatedTo", "bark", 1), ("Causes", "noise", 2), ("Antonym", "noise", 5)]
    onward = [("IsA", middle, "hub", 2) for _, middle, _ in edges]
    tail = [("IsA", "hub", "x", 1), ("IsA", "x", "y", 1), ("IsA", "y", "storm", 1)]
    import_edges(workspace, [(relation, "dog", end, weight) for relation, end, weight in edges] + onward + tail, "k")
    graph = open_graph(workspace, "k")
    path, _, _, others = query_path(graph, PathSettings(first="dog", second="hub", kb="k"))
    assert [row["path"][1] for row in path.rows + others.rows] == ["/c/en/noise", "/c/en/bark", "/c/en/animal"]
    far = query_path(graph, PathSettings(first="dog", second="storm", kb="k"))[0].rows[0]
    assert far["sentence"].startswith("dog causes noise; noise is a kind of hub;")


@pytest.mark.parametrize(
    ("relation", "verb"),
    [
        *[("NotIsA", "is not a kind of"), ("NotDesires", "does not want"), ("NotUsedFor", "is not used for")],
        *[("PartOf", "is part of"), ("EtymologicallyDerivedFrom", "is etymologically derived from")],
        *[("NotCapableOf", "cannot"), ("_has_part", "has part"), ("treats", "treats")],
    ],
)
def test_edges_read_as_sentences(relation, verb):
    assert sentence("/c/en/hot_dog", relation, "/c/fr/chien", "en") == f"hot dog {verb} chien (fr)"


def test_an_unconnected_word_does_not_keep_a_group_spreading(workspace, ask):
    class Counting(Progress):
        calls = 0

        def advance(self, amount=1):
            self.calls += 1

    hot, progress = {"threshold": 0, "decay": 1, "firings": 100, "rounds": 100}, Counting()
    matrix, _ = word_group(workspace, GroupSettings(words=("n0", "n8", "island"), kb="k", **hot), progress)
    assert list(matrix.rows[0].values()) == ["n0", 0, 8, None]
    assert progress.calls < 200


def test_random_words_are_as_well_connected_as_the_group(workspace):
    """Hubs are close whatever they mean, and a draw among all terms would give mostly leaves, 4 apart."""
    hubs = [f"hub{number}" for number in range(30)]
    leaves = [("IsA", f"{hub}_{leaf}", hub) for hub in hubs for leaf in range(20)]
    import_edges(workspace, [*leaves, *(("IsA", hub, "root") for hub in hubs)], "k")
    [summary] = word_group(workspace, GroupSettings(words=tuple(hubs[:3]), kb="k"), Progress())[1].rows
    assert summary["apl"] == 2
    assert summary["apl_random"] == pytest.approx(2, abs=0.9)


def test_limits_apply_to_steps_and_alternatives(ask):
    assert ask("violin", "drum kit", relations=("isa",))["steps"].rows[1]["relation"] == "IsA"
    assert ask("violin", "drum kit", relations=("/r/RelatedTo",))["steps"].rows[1]["direction"] == "both"
    assert ask("violin", "drum kit", languages=("en",))["alternatives"].rows == []


@pytest.mark.parametrize(
    ("limits", "complaint"),
    [({"relations": ("Eats",)}, "It has IsA"), ({"languages": ("xx",)}, "xx"), ({"languages": ("fr",)}, "outside")],
)
def test_limits_that_cannot_hold_are_refused(ask, limits, complaint):
    with pytest.raises(SettingError, match=complaint):
        ask("violin", "drum kit", **limits)


@pytest.mark.parametrize("parameters", [{}, {"activation": 0.7, "decay": 0.1, "threshold": 0.007}])
def test_a_node_exactly_on_the_threshold_fires(ask, parameters):
    assert ask("n0", "n6", **parameters)["path"].rows[0]["length"] == 6
    assert ask("n0", "n7", **parameters)["path"].rows[0]["outcome"] == "died out"


@pytest.mark.parametrize(
    ("words", "parameters", "outcome", "note"),
    [
        (("violin", "island"), {}, "died out", "died out after 3 rounds"),
        (("n0", "n6"), {"rounds": 2}, "out of rounds", "not met after 2 rounds"),
        (("violin", "iland"), {}, "unknown word", "Did you mean island"),
        (("zzz", "zzz"), {}, "unknown word", "“zzz” is not in"),
    ],
)
def test_no_path_is_never_length_zero(ask, words, parameters, outcome, note):
    table = ask(*words, **parameters)["path"]
    assert [(row["path"], row["length"], row["outcome"]) for row in table.rows] == [([], None, outcome)]
    assert note in table.notes[0]


def test_the_same_word_twice(ask):
    (row,) = ask("violin", "/c/en/violin/n")["path"].rows
    assert (row["path"], row["length"], row["raised"]) == (["/c/en/violin"], 0, 1)


def test_rounds_come_live_and_a_cancelled_search_leaves_no_trace(workspace, ask):
    def cancel(row):
        raise CancelledError

    graph, settings, seen = open_graph(workspace, "k"), PathSettings(first="n0", second="n6", kb="k"), []
    with pytest.raises(CancelledError):
        query_path(graph, settings, cancel)
    assert query_path(graph, settings, seen.append) == list(ask("n0", "n6").values())
    assert [(row["round"], row["met"]) for row in seen] == [(1, 0), (2, 0), (3, 1)]


def test_warming_up_leaves_nothing_to_compile(ask):
    warm_up()
    ask("violin", "drum kit", relations=("IsA",), languages=("en",))
    assert len(spread._fire.signatures) == 1


def test_slots_start_over_before_they_overflow():
    slots = Slots(3)
    for _ in range(3):
        slots.claim(2**30)
        assert (slots.places < slots.base).all()
        slots.places[0] = slots.base + 2**30 - 1


def test_a_group_leaves_out_and_counts_pairs_with_no_path(workspace, ask):
    settings = GroupSettings(words=("violin", "instrument", "drum kit", "island", "violn"), kb="k")
    matrix, summary = word_group(workspace, settings, Progress())
    assert list(matrix.rows[0].values()) == ["violin", 0, 1, 2, None, None]
    assert summary.rows == [{"apl": 4 / 3, "pairs": 10, "unreachable": 7, "apl_random": ANY}]
    assert "Did you mean violin" in matrix.notes[0]
