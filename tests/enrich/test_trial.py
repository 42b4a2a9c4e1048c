from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
from scipy.stats import spearmanr

from engine.core.progress import Progress
from engine.enrich.held_out import hold_out
from engine.enrich.settings import MethodSettings
from engine.enrich.step import Step
from engine.enrich.trial import SHARES, Trial, strongest_share
from engine.enrich.word_graph import KINDS, WordGraph
from engine.store.workspace import Workspace
from tests.enrich.helpers import cosine, enriched, graph_of, planted_world


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("planted"))
    words, matrix, _ = planted_world(workspace)
    return workspace, matrix.astype(np.float32), graph_of(workspace, words)


def pairs_of(*groups):
    tasks = chain.from_iterable(group.values() for group in groups)
    return {frozenset(pair) for task in tasks for pair in zip(task.first.tolist(), task.second.tolist(), strict=True)}


def test_no_edge_joins_a_scored_pair_and_none_helps_to_choose_under_any_seed(world):
    graph = world[2]
    held = [hold_out(graph, seed) for seed in range(3)]
    rest, reporting = graph.without(held[0].hidden), held[0].reporting
    kept = set(map(frozenset, zip(rest.first.tolist(), rest.second.tolist(), strict=True)))
    reported = pairs_of(reporting.linked, reporting.stripped)
    assert len(reported) > 1000
    assert not reported & kept
    assert not any(reported & pairs_of(each.choosing.linked, each.choosing.stripped) for each in held)
    assert all(rest.degrees[list(pair)].min() == 0 for pair in pairs_of(reporting.stripped))
    assert len(kept) > 0.7 * len(graph.first)


@pytest.mark.parametrize("method", ["relations", "published"])
def test_without_pairs_every_step_is_scored_on_held_out_edges(world, method):
    workspace, matrix, graph = world
    original, *steps = enriched(workspace, method, method=method, seed=3)[0].rows
    trial = Trial.of(matrix, graph, 3)
    assert set(original) == {"step", "similarity", "relatedness", "similarity_no_edges", "relatedness_no_edges"}
    for name, (first, second, grades) in trial.reported.items():
        found = [cosine(matrix[a], matrix[b]) for a, b in zip(trial.rows[first], trial.rows[second], strict=True)]
        assert original[name] == pytest.approx(spearmanr(found, grades).statistic, abs=1e-4)
        assert len({step[name] for step in steps}) >= 4
    assert method == "published" or steps[-1]["similarity"] > original["similarity"] + 0.05


def test_a_graph_of_random_synonyms_does_not_spoil_the_vectors(world):
    _, matrix, graph = world
    random, kept = np.random.default_rng(0), np.flatnonzero(graph.weights["associated"])[::2]
    start, end = np.hstack([[graph.first[kept], graph.second[kept]], random.integers(graph.size, size=(2, 9000))])
    kinds = np.repeat([KINDS.index("associated"), KINDS.index("synonym")], [len(kept), 9000])
    trial = Trial.of(matrix, WordGraph.of_edges(graph.size, start, end, kinds, np.ones(len(kinds))), 0)
    strengths, (*_, blended) = trial.try_relations(MethodSettings(), Progress())
    (original,) = trial.scores([Step("Original", trial.matrix)])
    assert strengths.pull <= 0.5
    for task in ("relatedness", "relatedness_no_edges"):
        assert blended[task] > original[task] - 0.03


@pytest.mark.parametrize(
    ("rise", "fall", "allowance", "expected"),
    [(0.24, 0.2, 0, 0.5), (0.24, 0.2, 0.06, 1), (0, 0, 0, 0.4), (0, 0.5, 0, 0.1), (-0.2, 0, 0, 0)],
)
def test_a_move_stops_where_it_starts_to_cost_relatedness(rise, fall, allowance, expected):
    shares = np.array(SHARES)
    assert strongest_share(0.5 + rise * shares - fall * shares**2, 0.04, allowance) == expected


def test_a_graph_that_covers_few_words_carries_little_to_the_rest(world):
    _, matrix, graph = world
    trial = Trial.of(np.resize(matrix, (6000, 24)), replace(graph, size=6000), 0)
    assert trial.coverage == 1200 / 5000
    narrow, wide = (replace(trial, coverage=share).try_relations(MethodSettings(), Progress())[0] for share in (0.1, 1))
    assert narrow.carry == 0.2 < wide.carry


def test_whitening_is_chosen_for_vectors_that_need_it(world):
    _, matrix, graph = world
    noisy = np.hstack([matrix, np.random.default_rng(0).normal(0, 8, (len(matrix), 2)).astype(np.float32)])
    assert Trial.of(noisy, graph, 0).try_relations(MethodSettings(), Progress())[0].whitening >= 0.75
