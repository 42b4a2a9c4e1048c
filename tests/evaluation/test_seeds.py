"""Studies with several seeds, and the seed floor of the stability table."""

from dataclasses import replace

import pytest

from engine.core.plots import plots
from engine.core.progress import Progress
from engine.operations.registry import OPERATIONS
from engine.store.items import RunItem
from engine.store.labels import StoredLabels
from tests.samples import perform


def study(workspace, **values):
    operation = OPERATIONS["study"]
    settings = operation.settings.from_values({"vectors": "words", "kb": "graph", "name": "s", "bases": 8, **values})
    for step in operation.steps(workspace, settings):
        tables = OPERATIONS[step.command].run(workspace, step.settings, Progress())
    return tables


def test_a_study_builds_each_setting_with_each_seed(filled):
    [table] = study(filled, methods="kmeans", sparsities="1,3", seeds=2, seed=5)
    runs = filled.items(RunItem)[2:]
    assert [run.name for run in runs] == [f"s-kmeans-n{count}-s{seed}" for count in (1, 3) for seed in (5, 6)]
    row = next(row for row in table.rows if row["setting"] == "s-kmeans-n1")
    assert row["score"] == pytest.approx(sum(StoredLabels(filled, run).scores["heldout_map"] for run in runs[:2]) / 2)
    assert [len(curve.intervals) for curve in plots(table)[0].curves] == [2]

    scores, fit = (perform(filled, "evaluate", runs=[run.name for run in runs], table=key)[0] for key in "21")
    for key in ("nonzeros", "explained_variance"):
        assert [row[key] for row in scores.rows] == pytest.approx([row[key] for row in fit.rows])
    assert plots(scores)[0].x_label == "Nonzeros"


@pytest.mark.parametrize(
    ("scores", "fit", "verdicts", "said"),
    [
        ([0.21, 0.52, 0.31], 0.7, ["wins", "behind"], "a wins"),
        ([0.21, 0.52, 0.31], 0.5, ["top score", "fits better"], "Nobody wins outright"),
        ([0.40, 0.35, 0.29], 0.7, ["tied", "tied"], "Nobody wins:"),
        ([0.9], 0.7, ["untested", "untested"], "Nobody wins yet"),
    ],
)
def test_the_verdict_needs_a_paired_gap_and_as_good_a_fit(filled, monkeypatch, scores, fit, verdicts, said):
    base, runs = filled.item(RunItem, "clusters"), {}
    for name, values, explained in (("a", scores, fit), ("b", [0.11, 0.41, 0.21], 0.7)):
        for seed, value in enumerate(values):
            settings = {**base.settings, "seed": seed, "bases": ord(name)}
            facts = replace(base.facts, explained_variance=explained)
            runs[replace(base, name=f"{name}-s{seed}", settings=settings, facts=facts)] = value
    monkeypatch.setattr(filled, "items", lambda kind: list(runs))
    monkeypatch.setattr(
        StoredLabels, "scores", property(lambda self: {"heldout_map": runs[self.run], "strong": 0, "notes": []})
    )
    table = perform(filled, "evaluate", runs=[run.name for run in runs], table="seeds")[0]
    assert [row["verdict"] for row in table.rows] == verdicts
    assert table.notes[0].startswith(said)


@pytest.mark.parametrize("vectors", ["words", "uses"])
def test_the_seed_floor_is_what_a_build_with_another_seed_would_give(in_context, vectors):
    def build(name, **values):
        perform(in_context, "build", vectors=vectors, kb="graph", name=name, method="kmeans", bases=14, **values)

    def stability(runs):
        return perform(in_context, "evaluate", runs=runs, table="stability")[0]

    build("a", penalty=0.2)
    build("b", penalty=0.3)
    table = stability("a,b")
    assert any("share a seed" in note for note in table.notes)
    build("a1", penalty=0.2, seed=1)
    build("b1", penalty=0.3, seed=1)
    [row], means = table.rows, [stability(runs).rows[0]["mean"] for runs in ("a,a1", "b,b1", "a1,b")]
    assert (row["floor"], row["reseeded"]) == pytest.approx(((means[0] + means[1]) / 2, means[2]), abs=1e-3)
    assert row["reseeded"] < row["mean"]


def test_a_base_is_matched_against_the_runs_that_the_user_picks(in_context):
    def matched(**values):
        tables = perform(in_context, "base", run="greedy", base=0, **values)
        return [row["run"] for table in tables if table.key == "matches" for row in table.rows]

    assert sorted(matched()) == ["clusters", "senses"]
    assert matched(against="senses") == ["senses"]
