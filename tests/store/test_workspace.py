import os
import shutil
import sqlite3
from pathlib import PureWindowsPath

import pytest

from db.connection import file_uri
from engine.core.errors import ConflictError, SettingError, UserError
from engine.core.settings import Settings
from engine.store.items import KnowledgeItem, RunItem, VectorItem
from engine.store.workspace import Workspace
from tests.samples import perform, run_command


def test_an_item_appears_only_when_it_is_whole(workspace):
    with workspace.create(KnowledgeItem, "one", "kb import", Settings()) as draft:
        workspace.save_results(draft, {"answer": 42}, version=1)
        assert workspace.everything() == []
        with (
            pytest.raises(ConflictError, match="already"),
            workspace.create(KnowledgeItem, "one", "kb import", Settings()),
        ):
            pass
    assert workspace.result(workspace.item(KnowledgeItem, "one"), "answer", version=1) == 42


def test_a_failure_leaves_nothing_behind(workspace):
    with pytest.raises(ZeroDivisionError), workspace.create(KnowledgeItem, "one", "kb import", Settings()) as draft:
        (draft.folder / "half").write_text("made")
        workspace.save_results(draft, {"answer": 42}, version=1)
        raise ZeroDivisionError
    assert workspace.everything(drafts=True) == []
    assert not draft.folder.exists()
    assert workspace.result(draft, "answer", version=1) is None


@pytest.mark.parametrize("name", ["../up", "/etc/x", "a\\b", "", " a", "a\nb", "\x1b[2J", "-x", "a,b", "x" * 81])
def test_names_that_could_mislead_are_refused(workspace, name):
    with pytest.raises(SettingError), workspace.create(KnowledgeItem, name, "kb import", Settings()):
        pass


@pytest.mark.parametrize("name", ["'; DROP TABLE items; --", "[bold]", "a_b%", "漢字"])
def test_other_names_are_only_text(filled, name):
    perform(filled, "rename", kind="vectors", name="words", new_name=name)
    assert filled.input_of(filled.item(RunItem, "greedy"), VectorItem).name == name
    assert perform(filled, "word", run="greedy", word="boat1")[0].rows


def test_deleting_never_orphans_a_run(filled):
    with pytest.raises(ConflictError, match="clusters, greedy"):
        perform(filled, "delete", kind="vectors", name="words")
    assert len(filled.everything()) == 4
    perform(filled, "delete", kind="vectors", name="words", cascade=True)
    assert [item.name for item in filled.everything(drafts=True)] == ["graph"]
    assert len(list((filled.folder / "items").iterdir())) == 1


def test_a_moved_workspace_works(filled, tmp_path):
    before = perform(filled, "base", run="greedy", base=0)
    moved = Workspace(shutil.move(filled.folder, tmp_path / "else where?#%"))
    assert perform(moved, "base", run="greedy", base=0) == before


def test_a_newer_format_is_refused_untouched(filled):
    filled.connection.execute("PRAGMA user_version = 999")
    before = (filled.folder / "workspace.sqlite").read_bytes()
    with pytest.raises(UserError, match="newer version"):
        Workspace(filled.folder)
    assert (filled.folder / "workspace.sqlite").read_bytes() == before


def test_a_result_of_another_version_is_never_served(filled):
    run = filled.item(RunItem, "greedy")
    assert [filled.cached(run, "x", version, lambda v=value: v) for version, value in [(1, 5), (1, 6), (2, 7)]] == [
        5,
        5,
        7,
    ]
    assert (filled.results(run, "x", version=1), filled.result(run, "x", version=None)) == ({}, 7)


def test_a_folder_that_could_not_be_deleted_goes_later(filled, monkeypatch):
    folder = filled.item(RunItem, "greedy").folder
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "rmtree", lambda *_, **__: None)  # As on Windows, while a file is mapped.
        perform(filled, "delete", kind="run", name="greedy")
    assert folder.exists()
    filled.clear_leftovers()
    assert not folder.exists()


def test_an_item_can_be_deleted_with_no_room_even_for_a_journal(filled, monkeypatch):
    monkeypatch.setattr(Workspace, "has_room", lambda self: False)
    # A dangling link reads as no journal, and cannot be written.
    (filled.folder / "workspace.sqlite-journal").symlink_to(filled.folder / "absent" / "journal")
    with pytest.raises(sqlite3.DatabaseError):
        filled.save_preference("any", 1)
    perform(filled, "delete", kind="run", name="greedy")
    assert [run.name for run in filled.items(RunItem)] == ["clusters"]


def test_a_network_drive_has_an_address_that_sqlite_takes(tmp_path):
    assert file_uri(PureWindowsPath(r"\\server\share\a b.sqlite")) == "file:////server/share/a%20b.sqlite"
    # The same form, for a path that exists here.
    sqlite3.connect(f"file:///{tmp_path.as_posix()}/a.sqlite", uri=True).execute("CREATE TABLE t (x)")
    assert (tmp_path / "a.sqlite").exists()


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_a_damaged_catalogue_is_reported_and_no_data_is_cleared(filled, content):
    (filled.folder / "workspace.sqlite").write_bytes(content)
    result = run_command(filled, "list")
    assert (result.returncode, "Cannot open the workspace" in result.stderr) == (1, True)
    assert len(list((filled.folder / "items").iterdir())) == 4


def test_a_damaged_item_is_reported_and_can_be_deleted(filled):
    path = filled.item(RunItem, "greedy").folder / "codes-data.npy"
    path.write_bytes(path.read_bytes()[:200])
    result = run_command(filled, "word", "greedy", "boat1")
    assert (result.returncode, "Damaged workspace" in result.stderr, "notes" in result.stderr) == (3, True, True)
    assert "note" in perform(filled, "bases", run="greedy")[0].rows[0]  # As the advice says.
    assert run_command(filled, "delete", "run", "greedy").returncode == 0


def test_a_read_only_workspace_can_be_read_scored_and_exported(filled, tmp_path, monkeypatch):
    # Permission bits do not bind root, so the answer is given; SQLite then really opens the file read-only.
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    workspace = Workspace(filled.folder)
    with pytest.raises(sqlite3.OperationalError, match="readonly"):
        workspace.connection.execute("DELETE FROM results")
    assert perform(workspace, "evaluate", runs="greedy", table="sparsity")[0].rows[0]["dead"] == 0
    assert perform(workspace, "coherence", run="greedy")[0].rows
    assert perform(workspace, "export", run="greedy", folder=str(tmp_path / "out"))[0].rows
    for command, values in {
        "note": {"run": "greedy", "base": 0},
        "delete": {"kind": "run", "name": "greedy"},
    }.items():
        with pytest.raises(UserError, match="Read-only"):
            perform(workspace, command, **values)


def test_a_folder_with_the_users_own_jobs_is_not_taken_over(tmp_path):
    (tmp_path / "jobs").mkdir()
    with pytest.raises(UserError, match="“jobs”"):
        Workspace(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["jobs"]
