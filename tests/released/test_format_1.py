"""A workspace that the first release wrote opens whole, and that release's manual still works on it."""

import sqlite3

import pytest
import sqlite_utils

from db import migrations
from db.connection import CURRENT_FORMAT, format_version
from engine.core.errors import UserError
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
