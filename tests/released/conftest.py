"""A fresh copy of the archive that a test's module names, as the working folder."""

import json
import os
import shlex
import shutil
import tarfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from sparsekb_tui.commands.root import root


@pytest.fixture(scope="module")
def unpacked(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name(request.module.ARCHIVE)) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def folder(unpacked, tmp_path, monkeypatch, without_processes):
    monkeypatch.chdir(shutil.copytree(unpacked, tmp_path / "copy"))
    return Path("workspace")


@pytest.fixture(params=[True, False], ids=["writable", "read-only"])
def is_writable(request, monkeypatch):
    if not request.param:
        access = os.access
        monkeypatch.setattr(os, "access", lambda path, mode: "copy" not in str(path) and access(path, mode))
    return request.param


def command(line):
    result = CliRunner().invoke(root, [*shlex.split(line), "--workspace", "workspace"])
    assert result.exit_code == 0, (line, result.stderr)
    return result.stdout


def assert_same_answers(queries, changed_keys, tolerance=1e-5, split=shlex.split):
    answers = json.loads(Path("answers.json").read_bytes())
    for query in queries:
        words = split(query)
        rows, changed = json.loads(command(f"{shlex.join(words)} --json")), changed_keys.get(words[0], ())
        assert len(rows) == len(answers[query]) > 0, query
        for row, old in zip(rows, answers[query], strict=True):
            expected = {key: pytest.approx(old[key], abs=tolerance) for key in old.keys() - changed}
            assert {key: row[key] for key in expected} == expected, query
