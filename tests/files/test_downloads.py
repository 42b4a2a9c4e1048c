import hashlib
import random
import subprocess
import sys

import pytest

from engine.core.errors import UserError
from engine.core.progress import Progress
from engine.files import downloads
from engine.files.official_downloads import Download
from tests.files.server import dead_address, serving

BODY = random.Random(0).randbytes(300_000)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with serving() as server:
        server.files["data.bin"] = BODY
        known = {
            "sized": Download("kb", f"{server.url}/data.bin", len(BODY), ""),
            "unsized": Download("kb", f"{server.url}/data.bin", None, ""),
        }
        monkeypatch.setattr(downloads, "DOWNLOADS", known)
        yield server


@pytest.fixture
def fetch(workspace, server):
    return lambda name: workspace.fetch(name, Progress())


def interrupt(server, fetch, name="sized"):
    server.cut_after = 100_000
    with pytest.raises(UserError, match=r"cut off.*100,000 bytes"):
        fetch(name)
    server.cut_after = None


def test_names_that_share_a_file_fetch_it_once_with_progress(server, workspace, fetch):
    progress = Progress()
    assert workspace.fetch("sized", progress).read_bytes() == BODY
    assert progress.done == progress.total == len(BODY)
    assert fetch("unsized") == fetch("SIZED")
    assert len(server.gets) == 1


def test_other_sources_are_paths_and_never_addresses(server, fetch, tmp_path):
    assert fetch(str(tmp_path / "mine.txt")) == tmp_path / "mine.txt"
    with pytest.raises(UserError, match="yourself"):
        fetch(f"{server.url}/data.bin")
    assert not server.gets


@pytest.mark.parametrize(("name", "states_length"), [("sized", True), ("unsized", True), ("sized", False)])
def test_a_cut_download_resumes(server, workspace, fetch, name, states_length):
    server.states_length = states_length
    interrupt(server, fetch, name)
    assert not (workspace.folder / "downloads/data.bin").exists()
    assert fetch(name).read_bytes() == BODY
    assert server.gets == [("data.bin", 0), ("data.bin", 100_000)]
    assert not list(workspace.folder.glob("downloads/*.part"))


def test_it_starts_again_where_the_server_cannot_resume(server, fetch):
    interrupt(server, fetch)
    server.serves_ranges = False
    assert fetch("sized").read_bytes() == BODY


def test_two_versions_of_a_file_are_never_joined(server, fetch):
    interrupt(server, fetch)
    server.files["data.bin"] = BODY[::-1]
    assert fetch("sized").read_bytes() == BODY[::-1]


def test_a_part_that_is_too_long_is_replaced(server, workspace, fetch):
    interrupt(server, fetch)
    (workspace.folder / "downloads/data.bin.part").write_bytes(BODY + b"junk")
    assert fetch("sized").read_bytes() == BODY


@pytest.mark.parametrize(
    ("fault", "name", "message"),
    [
        ({"status": 503}, "sized", "answered 503"),
        ({"headers": {"Content-Type": "text/html; charset=utf-8"}}, "sized", "web page"),
        ({"files": {"data.bin": b"\n<!DOCTYPE html><p>Log in"}}, "unsized", "web page"),
        ({"files": {"data.bin": BODY[:10]}}, "sized", "should have 300,000 bytes but has 10"),
        ({"files": {"data.bin": BODY * 2}, "states_length": False}, "sized", "has more"),
    ],
)
def test_a_wrong_answer_is_named_and_does_not_spoil_the_next_try(server, fetch, fault, name, message):
    healthy = {key: getattr(server, key) for key in fault}
    vars(server).update(fault)
    with pytest.raises(UserError, match=message):
        fetch(name)
    vars(server).update(healthy)
    assert fetch(name).read_bytes() == BODY


def test_a_download_with_the_wrong_checksum_is_thrown_away(server, fetch):
    digest = hashlib.sha256(BODY).hexdigest()
    downloads.DOWNLOADS["checked"] = Download("kb", f"{server.url}/data.bin", len(BODY), "", sha256=digest)
    server.files["data.bin"] = BODY[::-1]
    with pytest.raises(UserError, match=f"Wrong checksum.*{digest}"):
        fetch("checked")
    server.files["data.bin"] = BODY
    assert fetch("checked").read_bytes() == BODY


def test_a_second_source_takes_over_without_joining_the_first_ones_bytes(server, workspace, fetch):
    second = Download("kb", f"{server.url}/copy.bin", len(BODY) + 1, "")
    downloads.DOWNLOADS["two"] = Download("kb", f"{server.url}/data.bin", len(BODY), "", fallback=second)
    server.cut_after = 100_000
    with pytest.raises(UserError, match=r"data\.bin stopped.*copy\.bin answered 404"):
        fetch("two")
    server.cut_after, server.files = None, {"copy.bin": b"x" + BODY}
    assert fetch("two").read_bytes() == b"x" + BODY
    assert not list(workspace.folder.glob("downloads/*.part"))


def test_no_network(fetch):
    with dead_address() as url:
        downloads.DOWNLOADS["far"] = Download("kb", f"{url}/data.bin", None, "")
        with pytest.raises(UserError, match=r"No network.*your own copy"):
            fetch("far")


def test_two_processes_share_one_download(server, workspace):
    script = """
import sys, pathlib
from engine.files import downloads as d
d.DOWNLOADS = {"x": d.Download("kb", sys.argv[1], None, "")}
from engine.store.workspace import Workspace
workspace = Workspace(pathlib.Path(sys.argv[2]))
print(flush=True), input()
workspace.fetch("x", d.Progress())
"""
    server.files["data.bin"] = BODY * 50
    command = [sys.executable, "-c", script, f"{server.url}/data.bin", workspace.folder]
    pair = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(2)]
    for process in pair:
        process.stdout.readline()
    for process in pair:
        process.stdin.write(b"\n")
        process.stdin.flush()
    for process in pair:
        process.communicate()
        assert process.returncode == 0
    assert (workspace.folder / "downloads/data.bin").read_bytes() == BODY * 50
    assert len(server.gets) == 1
