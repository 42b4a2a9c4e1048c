"""Faults, on real processes. A named pipe holds a job at a known point for as long as a test needs."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from engine.core.errors import ConflictError
from engine.core.settings import Settings
from engine.jobs.queue import Jobs
from engine.jobs.records import Step
from engine.operations import performing
from engine.operations.registry import OPERATIONS
from engine.operations.report.settings import ReportSettings
from engine.store.items import RunItem, VectorItem
from engine.store.workspace import Workspace
from tests.samples import DIMENSIONS, command_line, json_of, perform, run_command, topic_words, wait_until

resource = pytest.importorskip("resource")


@pytest.fixture
def held(filled):
    """A `build` command whose job has made its draft and is stuck reading the vectors' words."""
    words = filled.item(VectorItem, "words").folder / "words.json"
    real = words.rename(words.with_suffix(".real"))
    os.mkfifo(words)
    command = subprocess.Popen(
        command_line(filled, "build", "--vectors", "words", "--kb", "graph", "--name", "new"),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )

    def open_once_read():
        with suppress(OSError):
            return os.open(words, os.O_WRONLY | os.O_NONBLOCK)

    pipe = wait_until(open_once_read)
    real.replace(words)
    assert len(filled.everything(drafts=True)) == 5
    yield command
    command.kill()
    command.communicate()
    Jobs(filled).cancel(1)
    os.close(pipe)


def assert_only_finished_work_remains(workspace):
    reopened = Workspace(workspace.folder)
    assert [item.name for item in reopened.everything(drafts=True)] == ["words", "graph", "clusters", "greedy"]
    assert len(list((workspace.folder / "items").iterdir())) == 4
    assert len(perform(reopened, "bases", run="greedy")[0].rows) == 8


def test_a_job_outlives_its_terminal(filled):
    arguments = ("build", "--vectors", "words", "--kb", "graph", "--name", "new", "--bases", 8)
    command = subprocess.Popen(command_line(filled, *arguments), start_new_session=True)
    wait_until(Jobs(filled).all)
    os.killpg(command.pid, signal.SIGHUP)
    assert command.wait() == -signal.SIGHUP
    wait_until(lambda: not Jobs(filled).get(1).is_active)
    assert Jobs(filled).get(1).state == "done"
    assert len(json_of(filled, "bases", "new")) == 8


def test_a_killed_job_is_failed_with_its_cause_and_cleared(filled, held):
    psutil.Process(Jobs(filled).get(1).process["pid"]).kill()
    assert held.wait() == 1
    assert "Job killed" in held.stderr.read()
    assert [(job["state"], job["detail"][:10]) for job in json_of(filled, "jobs")] == [("failed", "Job killed")]
    assert_only_finished_work_remains(filled)


def test_leftovers_are_cleared_when_nothing_survived_to_notice(filled, held):
    worker = psutil.Process(Jobs(filled).get(1).process["pid"])
    held.kill()
    held.wait()
    worker.kill()
    wait_until(lambda: json_of(filled, "jobs")[0]["state"] == "failed")
    assert_only_finished_work_remains(filled)


def test_another_command_can_cancel_a_job(filled, held):
    assert json_of(filled, "cancel", 1)[0]["detail"].startswith("Cancelled")
    assert held.wait() == 130
    assert_only_finished_work_remains(filled)


def test_ctrl_c_cancels(filled, held):
    held.send_signal(signal.SIGINT)
    assert held.wait() == 130
    assert Jobs(filled).get(1).was_cancelled
    assert_only_finished_work_remains(filled)


def test_what_a_job_reads_or_makes_is_protected(filled, held):
    with pytest.raises(ConflictError, match="Job 1"):
        perform(filled, "delete", kind="vectors", name="words", cascade=True)
    with pytest.raises(ConflictError, match="Job 1"):
        perform(filled, "rename", kind="kb", name="graph", new_name="other")
    assert run_command(filled, "build", "--vectors", "words", "--kb", "graph", "--name", "new").returncode == 5
    assert run_command(filled, "build", "--vectors", "words", "--kb", "graph", "--name", "other").returncode == 0


@pytest.fixture
def large_vectors(tmp_path):
    np.save(tmp_path / "large.npy", np.random.default_rng(0).normal(size=(30_000, DIMENSIONS)).astype(np.float32))
    (tmp_path / "large.txt").write_text("\n".join([*topic_words("boat"), *map(str, range(29_970))]))
    return "vectors", "import", tmp_path / "large.npy", "--words", tmp_path / "large.txt", "--name", "large"


def test_running_out_of_disk_is_named(filled, large_vectors):
    result = run_command(
        filled, *large_vectors, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6,) * 2)
    )
    assert (result.returncode, result.stderr.split(".")[0]) == (1, "Out of disk space")
    assert Jobs(filled).get(1).state == "failed"
    assert_only_finished_work_remains(filled)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces this limit")
def test_running_out_of_memory_is_named(filled, large_vectors):
    assert run_command(filled, *large_vectors).returncode == 0
    arguments = ("build", "--vectors", "large", "--kb", "graph", "--name", "huge", "--bases", 25_000, "--threads", 1)
    result = run_command(
        filled, *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (12 * 10**8,) * 2)
    )
    assert (result.returncode, result.stderr.split(".")[0]) == (1, "Out of memory")
    perform(filled, "delete", kind="vectors", name="large")
    assert_only_finished_work_remains(filled)


def test_a_sweep_goes_on_in_one_process_past_a_run_that_fails_and_writes_its_output(filled, tmp_path):
    arguments = ("--vectors", "words", "--kb", "graph", "--name", "s", "--methods", "gmpo", "--bases", 8)
    output = ("--output", tmp_path / "scores.json")
    result = run_command(filled, "study", *arguments, "--lambdas", "1000,0.5,0.5000001", "--no-coherence", *output)
    assert result.returncode != 0
    assert "λ" in result.stderr
    jobs = Jobs(filled).all()
    assert [job.state for job in jobs] == ["failed", "done", "done", "done"]
    assert len({job.process["pid"] for job in jobs}) == 1
    assert filled.item(RunItem, "s-gmpo-l0.5000001").facts.penalty == 0.5000001
    assert [row["run"] for row in json.loads(output[1].read_text())] == ["s-gmpo-l0.5", "s-gmpo-l0.5000001"]


def held_queue(workspace, tmp_path):
    """Three jobs, of which the first waits for a pipe."""
    words = workspace.item(VectorItem, "words").folder / "words.json"
    words.unlink()
    os.mkfifo(words)
    first = Step("vectors export", OPERATIONS["vectors export"].settings(vectors="words", file=str(tmp_path / "a.txt")))
    jobs = Jobs(workspace)
    ids = jobs.submit([first, Step("list", Settings()), Step("list", Settings())])
    wait_until(lambda: jobs.get(ids[0]).state == "running")
    return jobs, ids


def test_a_queue_goes_on_past_a_killed_job_and_stops_where_it_was_cancelled(filled, tmp_path):
    jobs, ids = held_queue(filled, tmp_path)
    jobs.cancel(ids[2])
    assert [job.state for job in jobs.all()] == ["running", "queued", "failed"]
    psutil.Process(jobs.get(ids[0]).process["pid"]).kill()
    wait_until(lambda: not jobs.get(ids[1]).is_active)
    assert [job.error.get("title") for job in jobs.all()] == ["Job killed", None, "Cancelled"]


def test_a_reader_without_the_right_to_write_sees_a_dead_job_as_failed(filled, tmp_path, monkeypatch):
    jobs, ids = held_queue(filled, tmp_path)
    process = psutil.Process(jobs.get(ids[0]).process["pid"])
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    reader = Jobs(Workspace(filled.folder))
    assert [job.state for job in reader.all()] == ["running", "queued", "queued"]
    process.kill()
    wait_until(lambda: not reader.get(ids[0]).is_active)
    assert {job.failure.title for job in reader.all()} == {"Job killed"}


def test_a_full_disk_stops_neither_deleting_nor_exporting_elsewhere(filled, tmp_path, monkeypatch):
    """The catalogue refuses every change until a run's files have gone, and there is no spare space left."""
    folder = filled.item(RunItem, "greedy").folder
    (filled.folder / "spare-space").unlink()
    monkeypatch.setattr(Workspace, "has_room", lambda self: not folder.exists())
    writes = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
    filled.connection.set_authorizer(
        lambda action, table, *_: action in writes and table in ("items", "jobs", "results") and folder.exists()
    )
    operation = OPERATIONS["export"]
    performing.perform(filled, operation, operation.settings(run="clusters", folder=str(tmp_path / "out")), print)
    assert (tmp_path / "out" / "codes.npz").exists()
    assert perform(filled, "evaluate", runs="clusters", table="sparsity")[0].rows
    perform(filled, "delete", kind="run", name="greedy")
    assert [run.name for run in filled.items(RunItem)] == ["clusters"]
    assert (filled.folder / "spare-space").exists()


def test_an_unexpected_error_in_a_job_keeps_its_traceback(filled):
    (filled.item(VectorItem, "words").folder / "words.json").write_text("7")
    arguments = ("build", "--vectors", "words", "--kb", "graph", "--name", "new", "--traceback")
    result = run_command(filled, *arguments)
    assert (result.returncode, "Unexpected error" in result.stderr) == (1, True)
    assert 'building.py", line' in result.stderr


def test_a_cancelled_export_leaves_no_part(filled, tmp_path):
    (tmp_path / "out").mkdir()
    matrix = filled.item(VectorItem, "words").folder / "matrix.npy"
    matrix.unlink()
    os.mkfifo(matrix)
    jobs = Jobs(filled)
    [job] = jobs.submit([Step("report", ReportSettings(runs=("greedy",), file=str(tmp_path / "out" / "page.html")))])
    wait_until(lambda: jobs.snapshot(jobs.get(job)).stage.startswith("Measuring"))
    # The report is held before it writes, so this stands for what it would have written.
    Path(jobs.file(jobs.get(job).queue, "outputs").read_text().rstrip("\0")).write_text("half")
    jobs.cancel(job)
    assert [*(tmp_path / "out").iterdir(), *(filled.folder / "jobs").iterdir()] == []
