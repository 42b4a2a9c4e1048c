import csv
import json

import numpy as np
import pytest
from scipy import sparse

from engine.core.errors import ConflictError
from engine.operations.registry import OPERATIONS
from engine.store.items import RunItem
from tests.samples import AWKWARD_WORDS, json_of, perform


@pytest.fixture
def exported(filled, tmp_path):
    perform(filled, "export", run="greedy", folder=str(tmp_path / "out"))
    return tmp_path / "out"


def test_exported_codes_solve_the_lasso_for_the_users_file(exported, sample_files):
    lines = [line.split(" ") for line in (sample_files / "vectors.txt").read_text("utf-8").splitlines()]
    dense = np.array([line[1:] for line in lines], float)
    codes, dictionary = sparse.load_npz(exported / "codes.npz").toarray(), np.load(exported / "dictionary.npy")
    assert (exported / "words.txt").read_text("utf-8").splitlines() == [line[0] for line in lines]
    correlations = (dense - codes @ dictionary) @ dictionary.T
    assert correlations[codes > 0] == pytest.approx(0.5, abs=0.01)
    assert correlations.max() < 0.51


def test_an_export_overwrites_nothing_and_leaves_no_part(filled, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "labels.csv").write_text("mine")
    with pytest.raises(ConflictError):
        perform(filled, "export", run="greedy", folder=str(tmp_path / "out"))
    assert [(path.name, path.read_text()) for path in (tmp_path / "out").iterdir()] == [("labels.csv", "mine")]


def test_exported_codes_and_dictionary_come_back_as_the_same_run(filled, exported):
    perform(
        filled,
        "codes import",
        source=str(exported / "codes.npz"),
        words=str(exported / "words.txt"),
        kb="graph",
        name="c",
    )
    perform(
        filled, "build", vectors="words", kb="graph", name="d", dictionary=str(exported / "dictionary.npy"), penalty=0.5
    )
    labels = [
        [(row["concepts"], row["words"]) for row in perform(filled, "bases", run=run)[0].rows]
        for run in ("greedy", "c", "d")
    ]
    assert labels[0] == labels[1] == labels[2]
    assert all(table.columns for table in perform(filled, "evaluate", runs="c,d", table="all"))
    assert perform(filled, "word", run="c", word="boat1") and perform(filled, "base", run="c", base=0)


def test_marks_survive_relabelling_and_are_exported(filled, tmp_path):
    perform(filled, "note", run="greedy", base=3, star=True, label="=mine")
    perform(filled, "note", run="greedy", base=3, note="look again")
    perform(filled, "relabel", run="greedy", labeller="nppmi")
    perform(filled, "export", run="greedy", folder=str(tmp_path))
    row = json.loads((tmp_path / "labels.json").read_text())[3]
    assert (row["starred"], row["own_label"], row["note"]) == (True, "=mine", "look again")
    assert row["concepts"] and "mine" not in row["label"]
    assert row["score"] == pytest.approx(row["nppmi"])
    with (tmp_path / "labels.csv").open(encoding="utf-8") as file:
        assert list(csv.DictReader(file))[3]["own_label"] == "'=mine"


def test_projector_files_have_a_row_for_each_word(filled, tmp_path):
    perform(filled, "projector", run="greedy", folder=str(tmp_path), space="sparse", limit=100)
    header, *rows = (line.split("\t") for line in (tmp_path / "metadata.tsv").read_text("utf-8").splitlines())
    vectors = np.loadtxt(tmp_path / "vectors.tsv", delimiter="\t")
    assert (header, vectors.shape) == (["word", "base", "label", "grade"], (100, 8))
    assert [int(row[1]) for row in rows] == vectors.argmax(axis=1).tolist()
    assert [row[0] for row in rows[:2]] == [AWKWARD_WORDS[0], "'=1+1"]


def test_a_study_builds_measures_and_reports_then_resumes(filled, tmp_path):
    values = {"vectors": "words", "kb": "graph", "name": "s", "bases": 8}
    arguments = [part for key, value in values.items() for part in (f"--{key}", value)]
    rows = json_of(filled, "study", *arguments, "--report", tmp_path / "study.html")
    assert [row["run"] for row in rows] == ["s-dlsc", "s-kmeans", "s-gmpo"]
    assert "top smaller" in (tmp_path / "study.html").read_text("utf-8")
    study = OPERATIONS["study"]
    assert "build" not in [step.command for step in study.steps(filled, study.settings.from_values(values))]
    with pytest.raises(ConflictError, match="s-dlsc"):
        study.steps(filled, study.settings.from_values({**values, "seed": 1}))


def test_scores_against_the_graph_that_enriched_the_vectors_are_circular(filled):
    perform(filled, "enrich", vectors="words", kb="graph", name="rich")
    perform(filled, "build", vectors="rich", kb="graph", name="round", bases=8)
    for table in perform(filled, "evaluate", runs="greedy,round", table="all"):
        assert any("Circular" in note and note.endswith(": round.") for note in table.notes)
        assert "circular" in [column.key for column in table.visible_columns]
    assert [row["circular"] for row in perform(filled, "evaluate", runs="greedy,round")[0].rows] == [False, True]


def test_real_data_gives_mostly_labelled_bases_and_senses(workspace, real_data):
    perform(workspace, "kb import", source=str(real_data / "knowledge/real-kb.csv.gz"), name="kb")
    perform(workspace, "vectors import", source=str(real_data / "vectors/glove-300d.bin.gz"), name="glove")
    perform(workspace, "build", vectors="glove", kb="kb", name="run")
    bases = perform(workspace, "bases", run="run")[0].rows
    assert len(bases) == 1000
    assert sum(row["grade"] == "strong" for row in bases) >= 650
    senses = {
        concept
        for row in perform(workspace, "word", run="run", word="virus")[0].rows[:6]
        for concept in row["concepts"]
    }
    assert any("comput" in concept or "software" in concept for concept in senses)
    assert senses & {"disease", "virus", "infection", "pathology", "illness", "infectious_disease"}


def test_a_study_goes_by_todays_names_and_data(filled, sample_files):
    study = OPERATIONS["study"]
    settings = study.settings.from_values({"vectors": "words", "kb": "graph", "name": "s", "methods": "gmpo"})
    perform(filled, "build", **study.steps(filled, settings)[0].settings.record())
    perform(filled, "rename", kind="vectors", name="words", new_name="old")
    perform(filled, "vectors import", source=str(sample_files / "vectors.txt"), name="words")
    with pytest.raises(ConflictError, match="s-gmpo"):
        study.steps(filled, settings)
    perform(filled, "rename", kind="run", name="s-gmpo", new_name="first")
    assert study.steps(filled, settings)[0].command == "build"


def test_relabelling_changes_only_what_is_given(filled):
    perform(filled, "build", vectors="words", kb="graph", name="p", preset="paper", bases=8)
    perform(filled, "relabel", run="p", support=5)
    assert [filled.item(RunItem, "p").settings[key] for key in ("labeller", "concept_size", "support")] == [
        "nppmi",
        40,
        5,
    ]


def test_an_export_over_another_keeps_none_of_its_files(filled, tmp_path):
    perform(filled, "build", vectors="words", kb="graph", name="white", whiten=True, bases=8)
    for run in ("white", "greedy"):
        perform(filled, "export", run=run, folder=str(tmp_path / "out"), overwrite=True)
        assert (tmp_path / "out" / "whitening.npy").exists() == (run == "white")
