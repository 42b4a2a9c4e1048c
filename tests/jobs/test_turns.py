"""Work that overlaps a relabelling. A named pipe holds a real job at the point where it reads the run's words."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest

from engine.core.errors import InputError
from engine.jobs.queue import Jobs
from engine.jobs.records import Job
from engine.operations.labels import relabelling
from engine.operations.paths import coherence
from engine.operations.registry import OPERATIONS
from engine.operations.runs import exporting
from engine.store.items import RunItem, VectorItem
from engine.store.run import Run
from engine.store.workspace import Workspace
from tests.samples import command_line, perform, wait_until


@contextmanager
def held_at_the_words(workspace, *arguments):
    """Start a command, and let its job go on when the block ends."""
    words = workspace.item(VectorItem, "words").folder / "words.json"
    real = words.rename(words.with_suffix(".real"))
    os.mkfifo(words)
    command = start(workspace, *arguments)

    def open_once_read():
        with suppress(OSError):
            return os.open(words, os.O_WRONLY | os.O_NONBLOCK)

    pipe = wait_until(open_once_read)
    real.replace(words)
    try:
        yield command
    finally:
        with suppress(BrokenPipeError):
            os.write(pipe, words.read_bytes())
        os.close(pipe)


def start(workspace, *arguments):
    return subprocess.Popen(command_line(workspace, *arguments), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def start_behind_job_1(workspace, *arguments):
    command, jobs = start(workspace, *arguments), Jobs(workspace)
    wait_until(lambda: any(not job.is_active or "for job 1" in jobs.snapshot(job).stage for job in jobs.recorded()[1:]))
    assert jobs.get(2).state == "queued"
    return command


def relabel_once_after(monkeypatch, module, name, workspace, **values):
    """Another program relabels `greedy` just after the first call of this function."""
    function = getattr(module, name)

    def interrupted(*arguments):
        monkeypatch.setattr(module, name, function)
        result = function(*arguments)
        perform(Workspace(workspace.folder), "relabel", run="greedy", **values)
        return result

    monkeypatch.setattr(module, name, interrupted)


def greedy(workspace):
    return Run(workspace, workspace.item(RunItem, "greedy"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Needs named pipes")
def test_two_relabellings_take_turns_and_both_hold(filled):
    perform(filled, "relabel", run="greedy", vocabulary=200)
    with held_at_the_words(filled, "relabel", "greedy", "--vocabulary", 150) as first:
        second = start_behind_job_1(filled, "relabel", "greedy", "--concept-size", 5)
    assert (first.wait(), second.wait()) == (0, 0)
    run = greedy(filled)
    assert (len(run.vocabulary), run.item.settings["concept_size"]) == (150, 5)
    assert list(run.item.folder.glob("words-*")) == [run.item.words_folder]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Needs named pipes")
def test_a_killed_relabelling_holds_nobody_up_and_leaves_nothing(filled, tmp_path):
    with held_at_the_words(filled, "relabel", "greedy", "--vocabulary", 150) as first:
        second = start_behind_job_1(filled, "export", "greedy", tmp_path / "out")
        first.kill()
        first.wait()
        jobs = Jobs(filled)
        leftovers = [*filled.folder.glob("items/*/words-*"), jobs.temporary_folder(jobs.get(1).queue)]
        assert [path.exists() for path in leftovers] == [True, True]
        psutil.Process(jobs.get(1).process["pid"]).kill()
    assert second.wait() == 0
    assert [path.exists() for path in leftovers] == [False, False]


@pytest.mark.parametrize(
    ("running", "next_one", "waits"),
    [
        ("coherence a", "relabel a", True),
        ("relabel a", "report a", True),
        ("coherence a", "coherence a", True),
        ("coherence a", "export a", False),
        ("export a", "export a", False),
        ("relabel a", "relabel b", False),
    ],
)
def test_only_jobs_that_clash_take_turns(running, next_one, waits):
    def job(number, title, state):
        command, run = title.split()
        return Job(number, command, title, {}, [["run", run], ["kb", "k"]], str(number), state, {}, {}, 0, None, None)

    changes = {command: operation.changes for command, operation in OPERATIONS.items()}
    for state in ("running", "queued"):
        first, second = jobs = job(1, running, state), job(2, next_one, "queued")
        assert second.rival_among(jobs, changes) == (first if waits else None)
    assert first.rival_among(jobs, changes) is None


@pytest.mark.parametrize("change", [{"vocabulary": 150}, {"concept_size": 5}], ids=str)
def test_a_result_is_not_kept_for_a_run_that_has_been_relabelled(filled, change):
    before = greedy(filled).item
    assert filled.cached(before, "labels/x", 1, lambda: bool(perform(filled, "relabel", run="greedy", **change)))
    assert filled.result(greedy(filled).item, "labels/x", 1) is None


def test_coherence_outside_a_queue_follows_a_new_graph(filled, sample_files, tmp_path, monkeypatch):
    lines = (sample_files / "graph.tsv").read_text("utf-8").splitlines()
    (tmp_path / "other.tsv").write_text("\n".join(line for line in lines if "RelatedTo" not in line), "utf-8")
    perform(filled, "kb import", source=str(tmp_path / "other.tsv"), name="other")
    relabel_once_after(monkeypatch, coherence, "Graph", filled, kb="other")
    rows = perform(filled, "coherence", run="greedy")[0].rows
    assert all(row["no_path_bottom"] for row in rows)
    assert rows == perform(filled, "coherence", run="greedy")[0].rows


def test_an_export_outside_a_queue_holds_one_labelling(filled, tmp_path, monkeypatch):
    relabel_once_after(monkeypatch, exporting, "bases_table", filled, labeller="nppmi")
    for name in ("overlapped", "later"):
        perform(filled, "export", run="greedy", folder=str(tmp_path / name))
    assert (tmp_path / "overlapped/labels.csv").read_bytes() == (tmp_path / "later/labels.csv").read_bytes()


def test_a_relabelling_outside_a_queue_builds_on_one_that_overtook_it(filled, monkeypatch):
    perform(filled, "relabel", run="greedy", vocabulary=200)
    relabel_once_after(monkeypatch, relabelling, "label_run", filled, vocabulary=150)
    perform(filled, "relabel", run="greedy", concept_size=5)
    assert (len(greedy(filled).vocabulary), greedy(filled).item.settings["concept_size"]) == (150, 5)


def test_relabelling_mends_a_run_that_lost_its_words_and_keeps_its_notes(filled):
    perform(filled, "relabel", run="greedy", vocabulary=200)
    perform(filled, "note", run="greedy", base=1, note="mine")
    before = perform(filled, "bases", run="greedy")[0].rows
    shutil.rmtree(greedy(filled).item.words_folder)
    for name in ("vocabulary", "shown_rows"):
        with pytest.raises(InputError, match="“relabel” makes it again"):
            getattr(greedy(filled), name)
    perform(filled, "relabel", run="greedy")
    assert (perform(filled, "bases", run="greedy")[0].rows, len(greedy(filled).vocabulary)) == (before, 200)


@pytest.mark.parametrize("table", ["qvec", "semcat"])
def test_scores_on_a_users_file_follow_its_contents(filled, tmp_path, table):
    path, counts = tmp_path / "given" / "boats.txt", []
    path.parent.mkdir()
    for count in (12, 20):
        ending = '\t{{"a": {}, "b": 0.5}}' if table == "qvec" else ""
        path.write_text("".join(f"boat{n}{ending.format(n)}\n" for n in range(count)))
        given = {table: str(path if table == "qvec" else path.parent)}
        counts.append(perform(filled, "evaluate", runs="greedy", table=table, **given)[0].rows[0]["words"])
    assert counts == [12, 20]
