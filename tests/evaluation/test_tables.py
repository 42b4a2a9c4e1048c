"""Each table against a plain version, or against a case small enough to work out by hand."""

import csv
import json
import math
import shutil
import tarfile
from itertools import combinations, permutations
from statistics import correlation, mean, stdev

import numpy as np
import pytest
from scipy import stats

from engine.core.errors import InputError
from engine.core.plots import plots
from engine.evaluation.qvec import alignment, canonical_correlation, read_oracle
from engine.evaluation.semcat import interpretability, read_categories
from engine.labels.settings import LabelSettings
from engine.labels.top_words import TopWords
from engine.operations.evaluate.tables.baselines import ends_of_dimensions
from engine.operations.labels.labelling import scorer_for
from engine.store.items import RunItem
from engine.store.labels import StoredLabels
from engine.store.run import Run
from engine.store.workspace import Workspace
from tests.samples import TOPICS, perform, topic_words


def evaluate(workspace, table, runs="greedy", **values):
    return perform(workspace, "evaluate", runs=runs, table=table, **values)[0]


@pytest.fixture
def run(filled):
    return Run(filled, filled.item(RunItem, "greedy"))


def test_table_1_equals_plain_loops(filled, run):
    dense, codes, atoms = (each.astype(float) for each in (run.rows.word_vectors, run.codes.toarray(), run.dictionary))
    squared_error = 0
    for word in range(len(dense)):
        for dimension in range(dense.shape[1]):
            rebuilt = sum(codes[word, base] * atoms[base, dimension] for base in range(len(atoms)))
            squared_error += (dense[word, dimension] - rebuilt) ** 2
    [row] = evaluate(filled, "1").rows
    assert row["error"] == pytest.approx(math.sqrt(squared_error), rel=1e-5)
    assert row["incoherence"] == pytest.approx(max(a @ b for a, b in combinations(atoms, 2)) / math.sqrt(8), abs=1e-6)
    assert row["nonzeros"] == pytest.approx(mean(int(np.count_nonzero(code)) for code in codes))


def test_table_1_by_hand(filled, tmp_path):
    # λ = 1 shrinks (3, 0) to 2 × the first atom and (0, 2) to 1 × the second. Nothing uses the third.
    (tmp_path / "two.txt").write_text("boat1 3 0\nboat2 0 2\n")
    np.save(tmp_path / "atoms.npy", [[1, 0], [0, 1], [-0.6, -0.8]])
    perform(filled, "vectors import", source=str(tmp_path / "two.txt"), name="two")
    perform(filled, "build", vectors="two", kb="graph", name="hand", dictionary=str(tmp_path / "atoms.npy"), penalty=1)
    [row] = evaluate(filled, "sparsity", "hand").rows
    expected = {"nonzeros": 1, "error": math.sqrt(2), "explained_variance": 1 - 2 / 6.5, "incoherence": 0, "dead": 1}
    assert {key: row[key] for key in expected} == pytest.approx(expected, abs=1e-4)


def test_geometry_ignores_the_lengths_of_atoms(filled, tmp_path):
    atoms = np.array([[1, 0], [0.6, 0.8], [-1, 0], [0, 0]])
    (tmp_path / "two.txt").write_text("boat1 3 0\nboat2 0 2\n")
    np.save(tmp_path / "atoms.npy", atoms * [[5], [3], [0.1], [1]])
    perform(filled, "vectors import", source=str(tmp_path / "two.txt"), name="plane")
    perform(filled, "build", vectors="plane", kb="graph", name="long", dictionary=str(tmp_path / "atoms.npy"))
    assert evaluate(filled, "sparsity", "long").rows[0]["incoherence"] == pytest.approx(0.6 / math.sqrt(4))
    filled_bins = [row["value"] for row in evaluate(filled, "atoms", "long").rows if row["atoms"]]
    assert filled_bins == pytest.approx([-1, -0.6, 0.6], abs=0.03)


def test_figure_2_equals_plain_loops(filled, run):
    def shares(values):
        return [sum(min(19, math.floor(value * 20)) == low for value in values) / len(values) for low in range(-20, 20)]

    assert [row["atoms"] for row in evaluate(filled, "atoms").rows] == pytest.approx(
        shares([a @ b for a, b in combinations(run.dictionary, 2)])
    )
    cosines = {True: [], False: []}
    for vector, code in zip(run.rows.word_vectors, run.codes.toarray(), strict=True):
        for atom, coefficient in zip(run.dictionary, code, strict=True):
            cosines[bool(coefficient > 0)].append(vector @ atom / np.linalg.norm(vector) / np.linalg.norm(atom))
    rows = evaluate(filled, "overlap").rows
    assert [row["active"] for row in rows] == pytest.approx(shares(cosines[True]))
    assert [row["inactive"] for row in rows] == pytest.approx(shares(cosines[False]))


def test_cumulative_curves_end_at_the_runs_scores(filled):
    table, [scores] = evaluate(filled, "cumulative"), evaluate(filled, "scores").rows
    assert [row["nppmi"] for row in table.rows] == sorted((row["nppmi"] for row in table.rows), reverse=True)
    assert [plot.curves[0].y[-1] for plot in plots(table)] == pytest.approx([scores["map"], scores["tab"]])
    assert plots(table)[0].curves[0].cross[0] == sum(row["nppmi"] > 0 for row in table.rows)


def test_tables_3_to_5_follow_the_stored_coherence(filled):
    assert "not been measured" in evaluate(filled, "3").notes[0]
    perform(filled, "build", vectors="words", kb="graph", name="many", bases=20, penalty=0.3)
    measured = perform(filled, "coherence", run="many")[0].rows
    both = [row for row in measured if row["apl_top"] and row["apl_bottom"]]
    assert evaluate(filled, "3", "many").rows[0]["apl"] == sum(row["apl_top"] < row["apl_bottom"] for row in both)
    lengths = [row["apl_top"] for row in evaluate(filled, "4", "many").rows]
    assert lengths == sorted(row["apl_top"] for row in measured if len(row["top"]) == 10)[:5]
    bases = [row for row in perform(filled, "bases", run="many")[0].rows if row["apl_top"]]
    r = correlation([row["apl_top"] for row in bases], [row["refitted_map"] for row in bases])
    t = abs(r) * math.sqrt((len(bases) - 2) / (1 - r * r))
    [row] = evaluate(filled, "5", "many").rows
    assert (row["r_map"], row["p_map"]) == pytest.approx((r, 2 * stats.t.sf(t, len(bases) - 2)))


def test_table_6_lists_the_labels_of_every_run(filled):
    rows = evaluate(filled, "6", "greedy,clusters").rows
    assert [row["concepts"] for row in rows] == [[topic] for topic in TOPICS]
    assert rows[1]["words:clusters"] == rows[1]["linked:clusters"] != []


def test_published_rows_are_marked(filled):
    table = evaluate(filled, "sparsity", published=True)
    assert [(row["run"], row["nonzeros"]) for row in table.rows][1] == ("DLSC (published)", 52.86)
    assert "other data" in table.notes[-1]


def test_shuffling_destroys_the_labels(filled):
    rows = {row["codes"]: row for row in evaluate(filled, "baselines").rows}
    assert rows["sparse"]["map"] > rows["dense"]["map"] > rows["shuffled"]["map"]
    assert rows["shuffled"]["confident_share"] == 0


def test_dense_dimensions_become_two_bases_each():
    ends = ends_of_dimensions(np.array([[5.0], [2], [1], [0]]), 2)
    assert ends.toarray().tolist() == [[3, 0], [0, 0], [0, 1], [0, 2]]


def test_spread_over_splits(filled, run):
    scorer = scorer_for(run, LabelSettings())
    values = [
        scorer.refit(TopWords(run.codes[run.shown_rows]), seed=seed).retrieval.heldout_map.mean() for seed in range(3)
    ]
    [row] = evaluate(filled, "splits", splits=3).rows
    assert (row["heldout_map"], row["heldout_map_sd"]) == pytest.approx((mean(values), stdev(values)))


def test_runs_scored_together_get_what_each_would_alone_from_scratch(filled, tmp_path, monkeypatch):
    for name, settings in {"reseeded": {"seed": 1}, "scaled": {"unit_length": True}}.items():
        perform(filled, "build", vectors="words", kb="graph", name=name, bases=6, penalty=0.3, **settings)
    names, alone = ["clusters", "reseeded", "scaled"], Workspace(shutil.copytree(filled.folder, tmp_path / "alone"))
    together = {table: evaluate(filled, table, ",".join(names), splits=2).rows for table in ("baselines", "splits")}
    monkeypatch.setattr(StoredLabels, "calibration", lambda self: None)
    for table, rows in together.items():
        single = [row for name in names for row in evaluate(alone, table, name, splits=2).rows]
        assert [row | {"series": None} for row in rows] == [row | {"series": None} for row in single]


def test_stability_is_the_best_one_to_one_matching(filled):
    columns = []
    for name, seed in (("a", 0), ("b", 1)):
        perform(filled, "build", vectors="words", kb="graph", name=name, bases=5, seed=seed, penalty=0.5)
        run = Run(filled, filled.item(RunItem, name))
        columns.append([each / np.linalg.norm(each) for each in run.codes[run.vocabulary.rows].toarray().T])
    best = max(mean(float(a @ b) for a, b in zip(columns[0], order, strict=True)) for order in permutations(columns[1]))
    assert evaluate(filled, "stability", "a,b").rows[0]["mean"] == pytest.approx(best, abs=1e-5)


def test_qvec_and_cca_equal_their_definitions():
    rng = np.random.default_rng(0)
    vectors, features = rng.normal(size=(60, 5)), rng.random((60, 3))
    total = sum(max(correlation(column, feature) for feature in features.T.tolist()) for column in vectors.T.tolist())
    assert alignment(np.c_[vectors, np.zeros(60)], features) == pytest.approx(total)
    covariance = np.cov(
        np.hstack([each / np.linalg.norm(each, axis=1, keepdims=True) for each in (vectors, features)]).T
    )
    xx, xy, yy = covariance[:5, :5], covariance[:5, 5:], covariance[5:, 5:]
    squares = np.linalg.eigvals(np.linalg.inv(yy) @ xy.T @ np.linalg.inv(xx) @ xy)
    assert canonical_correlation(vectors, features) == pytest.approx(np.sqrt(squares.real).mean(), rel=1e-5)


def test_semcat_score_by_hand():
    # Categories of one and two words are sought among the first 5 and 10 words.
    members = np.zeros((20, 2), bool)
    members[7, 0] = members[[9, 10], 1] = True
    order = np.arange(20)
    assert interpretability([[order]], members) == 50
    assert interpretability([[order], [order[11:], order[3:]], [order[:0]]], members) == 50


def test_yardsticks_read_the_users_files(filled, tmp_path):
    lines = [f"{word.upper()}\t{json.dumps({topic: 1})}" for topic in TOPICS[1:] for word in topic_words(topic)]
    (tmp_path / "oracle").write_text("A title\r\n\r\n" + "\r\n".join(lines), encoding="utf-8-sig")
    sparse_row, dense_row = evaluate(filled, "qvec", qvec=str(tmp_path / "oracle")).rows
    assert sparse_row["words"] == 210
    assert sparse_row["qvec_mean"] > dense_row["qvec_mean"] > 0
    (tmp_path / "categories").mkdir()
    for topic in TOPICS:
        (tmp_path / "categories" / f"{topic}-30.txt").write_text("\n".join(topic_words(topic)[-30:]))
    with tarfile.open(tmp_path / "categories.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "categories", "Categories")
    for name in ("categories", "categories.tar.gz"):
        assert evaluate(filled, "semcat", semcat=str(tmp_path / name)).rows[0]["score"] == 100
    with pytest.raises(InputError, match="No categories"):
        read_categories(str(tmp_path / "oracle"))
    (tmp_path / "oracle").write_text("\n".join([*lines[:2], 'dog\t{"animal": NaN}']))
    with pytest.raises(InputError, match="Line 3"):
        read_oracle(str(tmp_path / "oracle"))


@pytest.mark.parametrize("separator", "\t,;")
def test_an_oracle_may_have_been_through_a_spreadsheet(tmp_path, separator):
    oracle = {"dog": {"animal": 0.75, "food": 0.25}, "well, now": {"time": 1.0}}
    with (tmp_path / "oracle").open("w", encoding="utf-8-sig", newline="") as file:
        rows = [("word", "features"), *((word, json.dumps(each)) for word, each in oracle.items())]
        csv.writer(file, delimiter=separator).writerows(rows)
    assert read_oracle(str(tmp_path / "oracle")) == oracle


def test_the_distributed_yardsticks_are_read_whole(real_data):
    assert len(read_categories(str(real_data / "benchmarks/semcat.tar.gz"))) == 110
    oracle = read_oracle(str(real_data / "benchmarks/semcor_noun_verb.supersenses.en"))
    assert (len(oracle), len({name for features in oracle.values() for name in features})) == (4199, 41)
