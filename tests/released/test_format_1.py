"""A workspace that the first release wrote opens whole, and that release's manual still works on it."""

import json
import sqlite3
from contextlib import closing

import pytest
import sqlite_utils

from db import migrations
from db.connection import CURRENT_FORMAT, format_version
from engine.core.errors import UserError
from engine.operations.paths import coherence
from engine.operations.paths.summary import stored_coherence
from engine.operations.registry import OPERATIONS
from engine.store.items import RunItem
from engine.store.workspace import Workspace
from tests.released.conftest import assert_same_answers, command
from tests.released.make_format_1 import NOTE, QUERIES
from tests.samples import perform

ARCHIVE = "format-1.tar.xz"
# Figures whose method has been corrected since, and text for people to read.
CHANGED = {
    "bases": {"shown_label", "map", "heldout_map", "tab", "confident"},
    "base": {"link"},
    "word": {"shown_label", "map", "heldout_map", "tab", "confident"},
    "concept": {"shown_label", "map", "heldout_map", "tab", "confident"},
    "evaluate": {"chance_map", "chance_heldout_map", "confident", "confident_share"},
    "similarity": {"low", "high"},
}

# The released manual's examples, with the fixture's names, and the commands that it only lists.
MANUAL = """
vectors import vectors.txt --name mine --limit 200000
vectors export words words.txt.gz
kb import graph.tsv --name english --languages en
build --vectors mine --kb english --name first
codes import codes.npz --words words.txt --kb graph --name spine
bases dlsc --json
word dlsc boat3
concept dlsc boat
search dlsc boa
base dlsc 3 --table nearest --json
note dlsc 5 --star --label wrestling
path boat1 game2 --kb graph
group boat1 game2 fruit3 --kb graph --table summary
coherence gmpo
evaluate dlsc kmeans --table sparsity --published --format latex
evaluate dlsc kmeans gmpo imported first --output scores.tex
evaluate dlsc kmeans imported --table all --qvec oracle.txt --semcat categories --format markdown
report dlsc kmeans imported report.html
export gmpo out
projector dlsc plot
similarity words ratings.csv --column score
similarity dlsc ratings.csv
enrich --vectors words --kb graph --name richer --pairs ratings.csv
neighbours published boat3
scene rich --sentences "boat1 game2. boat1 fruit3."
show run dlsc
show vectors trained
show kb graph
relabel dlsc --labeller nppmi --support 15
relabel imported
rename run loaded first-try
delete vectors words --cascade
list
"""


def test_every_answer_is_what_the_release_gave(folder, is_writable):
    before = (folder / "workspace.sqlite").read_bytes()
    assert_same_answers(QUERIES, CHANGED, split=str.split)
    assert ((folder / "workspace.sqlite").read_bytes() == before) != is_writable


def test_marks_and_origins_are_kept_and_can_be_searched(folder):
    workspace = Workspace(folder)
    rows = perform(workspace, "bases", run="dlsc")[0].rows
    assert (rows[1]["starred"], rows[2]["own_label"], rows[2]["note"]) == (True, "wrestling", NOTE)
    assert [row["match"] for row in perform(workspace, "search", run="dlsc", text="ZEBRA")[0].rows] == ["2"]
    operations = {item.name: item.operation for item in workspace.everything()}
    assert [operations[name] for name in ("words", "trained", "rich", "graph", "dlsc", "imported")] == [
        *("vectors import", "vectors train", "enrich", "kb import", "build", "codes import")
    ]


def change(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def notes_of(workspace, run):
    return " ".join(perform(workspace, "bases", run=run)[0].notes)


def test_untested_labels_are_weak_and_say_why(folder, is_writable):
    no_concept = "json_set(value, '$[0].concepts', json('[]'))"
    change(folder / "workspace.sqlite", f"UPDATE results SET value = {no_concept} WHERE key = 'labels/bases'")
    workspace = Workspace(folder)
    rows = perform(workspace, "bases", run="dlsc")[0].rows
    assert [(row["grade"], row["confident"]) for row in rows] == [("none", False), *[("weak", False)] * 7]
    assert "did not test" in notes_of(workspace, "dlsc")
    assert "did not test" in " ".join(perform(workspace, "evaluate", runs="dlsc")[0].notes)


def test_coherence_that_followed_weight_0_is_withdrawn(folder, is_writable):
    change(next(folder.glob("items/*/knowledge.sqlite")), "UPDATE edges SET weight = 0 WHERE start = 0")
    workspace = Workspace(folder)
    assert stored_coherence(workspace, workspace.item(RunItem, "dlsc")) == []
    assert "weight 0" in notes_of(workspace, "dlsc")
    assert len(json.loads(command("coherence dlsc --json"))) == 8


def test_a_damaged_graph_does_not_stop_the_upgrade(folder):
    next(folder.glob("items/*/knowledge.sqlite")).write_bytes(b"damaged" * 100)
    assert len(json.loads(command("bases dlsc --json"))) == 8


def test_interrupted_coherence_resumes(folder, monkeypatch):
    change(folder / "workspace.sqlite", "DELETE FROM results WHERE key = 'coherence/7'")
    workspace, measure, measured = Workspace(folder), coherence.measure_bases, []
    monkeypatch.setattr(coherence, "measure_bases", lambda *given: measured.extend(given[1]) or measure(*given))
    assert stored_coherence(workspace, workspace.item(RunItem, "dlsc")) == []
    assert len(perform(workspace, "coherence", run="dlsc")[0].rows) == 8
    assert [words.base for words in measured] == [7]


@pytest.mark.parametrize(("ended", "overlaps"), [(2, False), (5, True)])
def test_results_are_withdrawn_only_if_a_job_overlapped_the_last_relabelling(folder, ended, overlaps):
    job = """'', '{"run": "dlsc"}', '[["run", "dlsc"]]', '', 'done', 0"""
    change(
        folder / "workspace.sqlite",
        f"""INSERT INTO jobs (command, title, settings, uses, queue, state, created, started, ended)
            VALUES ('coherence', {job}, 1, {ended}), ('relabel', {job}, 3, 4)""",
    )
    workspace = Workspace(folder)
    assert bool(stored_coherence(workspace, workspace.item(RunItem, "dlsc"))) != overlaps
    assert ("overlapped" in notes_of(workspace, "dlsc")) == overlaps
    assert stored_coherence(workspace, workspace.item(RunItem, "kmeans"))


def test_other_programs_can_search_the_catalogue(folder):
    run = Workspace(folder).item(RunItem, "dlsc")
    database = sqlite_utils.Database(folder / "workspace.sqlite")
    database.vacuum()
    assert [(row["run"], row["base"]) for row in database["notes"].search("zebras")] == [(run.id, 2)]
    assert all("boat" in row["concepts"] + row["words"] + row["label"] for row in database["bases"].search("boat"))
    assert database["top_words"].count_where("run = ? AND rank = 0", [run.id]) == 8
    assert not list(database.query("PRAGMA foreign_key_check"))


def test_a_study_resumes(folder):
    workspace = Workspace(folder)
    settings = OPERATIONS["study"].settings.from_values(
        {"vectors": "words", "kb": "graph", "name": "trial", "methods": "dlsc", "bases": 8}
    )
    assert "build" not in [step.command for step in OPERATIONS["study"].steps(workspace, settings)]
    perform(workspace, "relabel", run="trial-dlsc", labeller="nppmi")
    assert "build" not in [step.command for step in OPERATIONS["study"].steps(workspace, settings)]


def test_the_released_manuals_commands_work(folder):
    for line in MANUAL.strip().splitlines():
        last = command(line)
    assert {line.split("\t")[0] for line in last.splitlines()} >= {"trained", "graph", "imported", "first"}


def test_a_migration_that_fails_changes_nothing(folder, monkeypatch):
    def broken(database, items):
        last(database, items)
        database.execute("NOT SQL")

    *earlier, last = migrations.MIGRATIONS
    before = list(sqlite3.connect(folder / "workspace.sqlite").iterdump())
    with monkeypatch.context() as patch, pytest.raises(UserError):
        patch.setattr(migrations, "MIGRATIONS", [*earlier, broken])
        Workspace(folder)
    assert list(sqlite3.connect(folder / "workspace.sqlite").iterdump()) == before
    assert format_version(Workspace(folder).connection) == CURRENT_FORMAT == len(migrations.MIGRATIONS)
