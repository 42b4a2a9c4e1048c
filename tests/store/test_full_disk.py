"""Workspaces on a disk with no room for a change, and older ones with none for their upgrade."""

import json
import sqlite3
import tarfile
from pathlib import Path

import pytest

from db.connection import CURRENT_FORMAT, format_version
from engine.core.errors import UserError
from engine.operations.performing import perform as perform_and_wait
from engine.operations.registry import OPERATIONS
from engine.store.items import RunItem
from engine.store.workspace import Workspace
from tests.samples import perform


@pytest.fixture(params=[1, 2])
def older(request, tmp_path):
    """Its folder and format. No journal can be made, as a dangling link has that name."""
    with tarfile.open(Path(__file__).parents[1] / "released" / f"format-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    (tmp_path / "workspace" / "workspace.sqlite-journal").symlink_to(tmp_path / "absent" / "journal")
    return tmp_path / "workspace", request.param


def names(workspace):
    return [row["name"] for row in perform(workspace, "list")[0].rows]


def test_it_is_listed_exported_and_pruned_and_upgraded_once_there_is_room(older, tmp_path):
    folder, found = older
    before, workspace = (folder / "workspace.sqlite").read_bytes(), Workspace(folder)
    listed, bases = names(workspace), perform(workspace, "bases", run="dlsc")[0].rows
    export = OPERATIONS["export"]
    perform_and_wait(workspace, export, export.settings(run="dlsc", folder=str(tmp_path / "out")), print)
    exported = json.loads((tmp_path / "out" / "labels.json").read_bytes())
    assert [row["label"] for row in exported] == [row["label"] for row in bases]
    with pytest.raises(UserError, match="Out of disk space"):
        perform(workspace, "note", run="dlsc", base=0, star=True)
    assert (folder / "workspace.sqlite").read_bytes() == before

    doomed = workspace.item(RunItem, "imported")
    perform(workspace, "delete", kind="run", name="imported")
    listed.remove("imported")
    assert (names(workspace), doomed.folder.exists()) == (listed, False)
    assert format_version(sqlite3.connect(folder / "workspace.sqlite")) == found

    (folder / "workspace.sqlite-journal").unlink()
    perform(workspace, "note", run="dlsc", base=0)
    upgraded = Workspace(folder)
    assert (names(upgraded), perform(upgraded, "bases", run="dlsc")[0].rows) == (listed, bases)
    assert format_version(sqlite3.connect(folder / "workspace.sqlite")) == CURRENT_FORMAT
    assert not upgraded.connection.execute("PRAGMA foreign_key_check").fetchall()


def test_a_dead_draft_gives_its_room_back_and_one_that_has_since_finished_stays(older):
    folder, _ = older
    other = sqlite3.connect(folder / "workspace.sqlite", isolation_level=None)
    other.execute("PRAGMA journal_mode = MEMORY")
    other.execute("UPDATE items SET finished = 0 WHERE name IN ('dlsc', 'imported') AND kind = 'run'")
    workspace = Workspace(folder)
    runs = {item.name: item for item in workspace.everything(drafts=True) if item.kind == "run"}
    other.execute("UPDATE items SET finished = 1 WHERE name = 'dlsc'")
    workspace.clear_leftovers()
    assert (runs["dlsc"].folder.exists(), runs["imported"].folder.exists()) == (True, False)


def test_scores_are_given_where_there_is_no_room_to_keep_them(filled):
    (filled.folder / "workspace.sqlite-journal").symlink_to(filled.folder / "absent" / "journal")
    assert perform(filled, "evaluate", runs="greedy,clusters", table="stability")[0].rows
