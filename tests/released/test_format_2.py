"""A workspace that the second release wrote opens whole, with every kind of run, and with its figures put right."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from engine.core.errors import InputError
from engine.operations.runs import unseen
from engine.operations.runs.provenance import commands_for
from engine.store.items import RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace
from tests.released.conftest import assert_same_answers, command
from tests.released.make_format_2 import MODEL_QUERIES, NOTE, QUERIES, RUNS
from tests.samples import perform

ARCHIVE = "format-2.tar.xz"
# Figures whose method has been corrected since. Other tests here give their right values.
CHANGED = {"evaluate": {"explained_variance", "nonzeros"}}


def test_every_answer_is_what_the_release_gave(folder, is_writable):
    before = (folder / "workspace.sqlite").read_bytes()
    assert_same_answers(QUERIES, CHANGED)
    assert ((folder / "workspace.sqlite").read_bytes() == before) != is_writable


def test_models_read_new_text_as_they_did(folder):
    pytest.importorskip("transformers")
    was = json.loads(Path("answers.json").read_bytes())["folder"]
    with closing(sqlite3.connect(folder / "workspace.sqlite")) as connection, connection:
        connection.execute("UPDATE items SET facts = replace(facts, ?, ?)", [was, Path.cwd().as_posix()])
    assert_same_answers(MODEL_QUERIES, {}, tolerance=1e-3)


def test_rows_that_were_set_aside_no_longer_count(folder):
    workspace = Workspace(folder)
    released = {row["run"]: row for row in json.loads(Path("answers.json").read_bytes())[f"evaluate {' '.join(RUNS)}"]}
    for row in perform(workspace, "evaluate", runs=RUNS)[0].rows:
        run = Run(workspace, workspace.item(RunItem, row["run"]))
        places = range(len(run.rows.contexts)) if run.rows.contexts else []
        is_start = [place for place in places if run.rows.contexts[place].spelling.strip() in ("<s>", "")]
        codes = np.delete(run.row_codes.toarray(), is_start, axis=0)
        assert row["nonzeros"] == pytest.approx(np.count_nonzero(codes) / len(codes)), row["run"]
        assert run.item.facts.dead in (None, np.count_nonzero(~codes.any(axis=0)))
        assert (row["explained_variance"] is None) == (not run.item.has_vectors)
        if row["run"] == "decoder":
            rows = np.delete(run.rows.matrix, is_start, axis=0).astype(float) - 2
            fit = 1 - ((rows - codes @ run.dictionary) ** 2).sum() / ((rows - rows.mean(axis=0)) ** 2).sum()
            assert row["explained_variance"] == pytest.approx(fit) != released["decoder"]["explained_variance"]


def test_an_older_runs_fit_is_measured_once(folder, is_writable, monkeypatch):
    calls, learn_again = [], unseen.learn_again
    monkeypatch.setattr(unseen, "learn_again", lambda *given, **named: calls.append(1) or learn_again(*given, **named))
    command("evaluate kmeans --table paper")
    assert len(calls) == 1
    assert ("explained variance" in command("show run kmeans")) == is_writable


def test_the_rows_that_a_run_learned_from_keep_their_number(folder):
    with closing(sqlite3.connect(folder / "workspace.sqlite")) as connection, connection:
        connection.execute("UPDATE items SET settings = json_set(settings, '$.per_word', 3) WHERE name = 'pieces'")
    workspace = Workspace(folder)
    assert "--per-word 3 " in commands_for(workspace, workspace.item(RunItem, "pieces"))[0]


def test_a_label_has_one_p_and_doubtful_grades_say_so_until_relabelled(folder):
    workspace = Workspace(folder)
    for row in perform(workspace, "bases", run="gmpo")[0].rows:
        concepts = json.loads(command(f"base gmpo {row['base']} --table concepts --json"))
        assert {each["p"] for each in concepts} - {None} == ({row["p"]} if row["concepts"] else set())
    for table in ("scores", "baselines", "seeds"):
        assert "too easy" in " ".join(perform(workspace, "evaluate", runs="imported", table=table)[0].notes)
    perform(workspace, "relabel", run="imported")
    assert "too easy" not in " ".join(perform(workspace, "bases", run="imported")[0].notes)


def test_relabelling_gives_an_older_run_its_rules(folder):
    with pytest.raises(InputError, match="“relabel” adds them"):
        perform(Workspace(folder), "match", run="uses", text="text.txt")
    command("relabel uses")
    rules = {row["base"]: row["rule"] for row in json.loads(command("bases uses --json"))}
    rows = json.loads(command("match uses --text text.txt --json"))
    animals = {row["word"] for row in rows if rules[row["base"]] == "animal words"}
    assert all(rules.values()) and animals and all(word.startswith("animal") for word in animals)


def test_every_kind_of_run_can_be_relabelled_and_exported_with_its_marks(folder):
    for run in ("moved", "features", "uses", "pieces", "sentences", "imported-uses"):
        command(f"relabel {run}")
        command(f"export {run} out-{run}")
    command("report moved pieces sentences imported-uses report.html --no-baselines")
    row = json.loads(Path("out-moved/labels.json").read_bytes())[2]
    assert (row["own_label"], row["note"]) == ("wrestling", NOTE)
    assert "[b]mine" in Path("report.html").read_text("utf-8")
