import inspect
import json
import pickle
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import get_type_hints

import numpy as np
import pytest
from scipy import sparse

import sparsekb_tui
from db import jobs as job_records
from engine.files.table_formats import FORMATS
from engine.jobs.queue import Jobs
from engine.operations.arguments import settings_from
from engine.operations.registry import OPERATIONS
from engine.store.items import KnowledgeItem
from scripts import make_api_stub
from sparsekb_tui import NotFoundError, SettingError, Workspace
from tests.knowledge.helpers import stored_edges
from tests.samples import AWKWARD_WORDS, perform, wait_until

ROOT = Path(__file__).parents[2]
NAMES = {"vectors": "words", "kb": "graph", "name": "new"}


@pytest.fixture
def ws(filled):
    return Workspace(filled.folder)


@pytest.fixture
def settings(tmp_path):
    def made(command, *arguments, **keywords):
        return settings_from(OPERATIONS[command].settings, arguments, keywords, lambda: tmp_path)

    return made


def test_the_manuals_page_runs(tmp_path, monkeypatch, capsys, without_processes):
    monkeypatch.chdir(tmp_path)
    page, names = (ROOT / "docs" / "python.md").read_text("utf-8"), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert capsys.readouterr().out.splitlines()[-1] in page
    assert list(names["frame"]["base"]) == [0, 1, 2, 3]
    residual = names["matrix"] - names["codes"] @ names["dictionary"]
    assert np.square(residual).sum() < np.square(names["matrix"]).sum() / 2
    assert not list(tmp_path.glob("my-workspace/**/arguments-*"))


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_every_operation_names_a_function_that_takes_its_settings_and_has_a_method(operation):
    assert issubclass(operation.settings, get_type_hints(operation.function)["settings"])
    method = getattr(Workspace, re.sub("[ -]", "_", operation.command))
    assert len(inspect.signature(method).parameters) == len(operation.settings.options()) + 1
    assert all(option.hints.help in method.__doc__ for option in operation.settings.options())


def test_the_stub_for_editors_is_current():
    assert make_api_stub.STUB.read_text("utf-8") == make_api_stub.stub(), "Run scripts/make_api_stub.py"


def test_rows_are_what_the_command_prints(ws, filled):
    assert ws.bases("greedy").rows == json.loads(FORMATS["json"](perform(filled, "bases", run="greedy")[0]))


def test_any_words_and_codes_survive_being_passed_to_a_job(ws):
    words = [*AWKWARD_WORDS, '"quoted"', "dog 900", "#tag", "two\nlines", "boat1", "boat2"]
    matrix = np.random.default_rng(0).uniform(1, 2, (len(words), 3)).astype(np.float32)
    ws.vectors_import(matrix, words=words, name="mine")
    assert ws.vectors("mine")[0] == words
    assert np.array_equal(ws.vectors("mine")[1], matrix)


def test_vectors_may_bring_their_own_words(ws, without_processes):
    pandas = pytest.importorskip("pandas")
    words, matrix = ["1990", "# 7", " two\nlines"], np.random.default_rng(0).normal(size=(3, 1200)).astype(np.float32)
    sources = {
        "dictionary": dict(zip(words, matrix, strict=True)),
        "pairs": list(zip(words, matrix, strict=True)),
        "index": pandas.DataFrame(matrix, index=words),
        "columns": pandas.concat([pandas.Series(words, name="word"), pandas.DataFrame(matrix)], axis=1),
        "cells": pandas.DataFrame({"word": words, "vector": list(matrix)}),
    }
    for name, source in sources.items():
        ws.vectors_import(source, name=name)
        assert ws.vectors(name)[0] == words
        assert np.array_equal(ws.vectors(name)[1], matrix)
    assert next(iter(ws.kb_import(pandas.DataFrame({"left": ["a"], "right": ["b"]}), name="frame")))["edges"] == 1


def test_no_list_is_too_long_for_a_line(ws, without_processes, tmp_path):
    words = [f"{'слово' * 40}{number}" for number in range(4_000)]  # Over 4 MB as JSON.
    matrix = np.ones((len(words), 2), np.float32)
    (tmp_path / "vocab.json").write_text(json.dumps({word: row for row, word in enumerate(words)}))
    for name, given in {"list": words, "file": tmp_path / "vocab.json"}.items():
        ws.vectors_import(matrix, words=given, name=name)
        assert ws.vectors(name)[0] == words
    assert ws.vectors_import(matrix, contexts=[words], name="tokens").rows[0]["rows"] == len(words)


def test_a_data_frames_text_stays_whole_and_its_heading_is_no_word(ws, settings, without_processes):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"sentence": ["a, b " * 40_000, "# x y"], "word": ["a", "y"]})
    ws.vectors_import(np.eye(2), contexts=frame, name="uses")
    assert ws.vectors("uses")[0] == ["a", "y"]
    assert [row["word"] for row in ws.profile("greedy", words=pandas.DataFrame({"boat3": ["boat1"]}))] == ["boat1"]
    assert json.loads(Path(settings("vectors train", frame, name="x").corpus).read_text()) == frame.to_dict("records")


def test_sentences_may_be_lists_of_words(settings):
    assert json.loads(Path(settings("vectors train", [["a", "b"], ["c"]], name="x").corpus).read_text()) == ["a b", "c"]


def test_arguments_outlive_a_killed_call_only_while_its_job_needs_them(filled):
    script = f"""
import os, numpy, sparsekb_tui
from engine.operations import performing
performing._wait_for = lambda jobs, steps, watch: (jobs.submit(steps), os._exit(9))
sparsekb_tui.Workspace({str(filled.folder)!r}).vectors_import(numpy.eye(2), words=["a", "b"], name="new")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    filled.clear_leftovers()
    wait_until(lambda: not Jobs(filled).get(1).is_active)
    assert Jobs(filled).get(1).state == "done"
    wait_until(lambda: not [*filled.folder.rglob("arguments-*")])


def test_arguments_go_when_their_call_and_its_job_have_both_died(filled):
    with filled.folder_for_arguments() as folder:
        job_records.add_job(filled.connection, "vectors import", "", {"source": str(folder / "source.npy")}, [], "q")
    assert folder.exists()
    job_records.set_process(filled.connection, "q", {"host": "another", "pid": 1, "since": 0})
    Workspace(filled.folder)
    assert not folder.exists()


def test_words_must_have_an_order(ws, without_processes):
    ws.vectors_import(np.eye(2), words={"cat": np.int64(1), "dog": 0}, name="rows")
    ws.vectors_import(np.eye(2), words=np.array([7, 3]), name="nodes")
    assert (ws.vectors("rows")[0], ws.vectors("nodes")[0]) == (["dog", "cat"], ["7", "3"])
    for words, complaint in [({"dog", "cat"}, "order"), (["dog", float("nan")], "holds nan")]:
        with pytest.raises(SettingError, match=complaint) as raised:
            ws.vectors_import(np.eye(2), words=words, name="mine")
    assert pickle.loads(pickle.dumps(raised.value)).message == raised.value.message


@pytest.mark.parametrize(
    ("edges", "weight"),
    [
        ([(1, 2, 2.5)], 2.5),
        (np.array([[1, 2]]), 1),
        ([(1, 2, {"weight": np.float32(2.5)})], 2.5),
        ([{"head": "1", "tail": "2", "weight": np.float32(0.5)}], 0.5),
        ({"1": ["2"]}, 1),
    ],
)
def test_edges_keep_their_ends_and_weights(ws, filled, without_processes, edges, weight):
    ws.kb_import(edges, name="mine")
    assert stored_edges(filled.item(KnowledgeItem, "mine")) == {("RelatedTo", "/c/en/1", "/c/en/2"): weight}


def test_a_tensors_edges_and_vectors_are_read_as_numbers(ws, filled, without_processes):
    torch = pytest.importorskip("torch")
    ws.kb_import(torch.tensor([[1, 2]]), name="mine")
    assert stored_edges(filled.item(KnowledgeItem, "mine")) == {("RelatedTo", "/c/en/1", "/c/en/2"): 1}
    ws.vectors_import(list(torch.eye(2, requires_grad=True)), words=["a", "b"], name="rows")
    assert np.array_equal(ws.vectors("rows")[1], np.eye(2))
    ragged = [torch.ones(1, 2, 3).bfloat16(), torch.ones(1, 1, 3)]
    assert ws.vectors_import(ragged, contexts=[["a", "b"], ["c"]], name="ragged").rows[0]["rows"] == 3
    with pytest.raises(sparsekb_tui.InputError, match="bits of bfloat16"):
        ws.vectors_import(torch.ones(1, 3).bfloat16().view(torch.int16), contexts=["a"], name="bits")


def test_codes_come_back_as_they_went_in(ws, without_processes):
    codes = ws.codes("greedy")
    ws.codes_import(codes, words=ws.words("greedy"), kb="graph", name="again")
    assert sparse.linalg.norm(ws.codes("again") - codes) == 0


def test_a_job_raises_the_error_of_its_command(ws, tmp_path):
    with pytest.raises(NotFoundError) as raised:
        ws.vectors_import(tmp_path / "absent.txt", name="mine")
    assert raised.value.exit_code == 4


def test_values_mean_what_they_say(settings):
    assert settings("build", **NAMES, whiten="false").whiten is False
    assert settings("build", **NAMES, bases=np.int64(7), seed=None).bases == 7
    assert {settings("build", **NAMES, **{name: 0.25}).penalty for name in ("lambda", "lambda_", "penalty")} == {0.25}
    assert settings("group", ["1,000", "a"], kb="k") == settings("group", "1,000", "a", kb="k")
    assert settings("report", "a", "b", Path("r.html")) == settings("report", runs=["a", "b"], file="r.html")


@pytest.mark.parametrize(
    "keywords",
    [{"whiten": "maybe"}, {"bases": 2.5}, {"bases": True}, {"lamda": 1}, {"method": ["dlsc"]}, {"dictionary": 3.5}],
    ids=str,
)
def test_a_wrong_name_or_type_is_refused(settings, keywords):
    with pytest.raises(SettingError, match=next(iter(keywords))):
        settings("build", **NAMES, **keywords)


def test_words_stay_text_in_a_notebook(ws):
    result = ws.bases("clusters")
    assert "&lt;script&gt;" in result._repr_html_()
    assert not any(bad in result._repr_html_() for bad in ("<script>", "\x1b"))
    assert "\x1b" not in repr(result)


def test_a_notebook_shows_a_jobs_progress(ws, monkeypatch):
    shown = []
    handle = SimpleNamespace(update=lambda data, raw: shown.append(data["text/plain"]))
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=True)))
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=lambda *_, **__: handle))
    ws.evaluate("greedy")
    assert (shown[0].split(" · ")[0], shown[-1]) == ("evaluate greedy", "")


@pytest.mark.parametrize("name", ["engine", "db"])
def test_a_users_own_module_in_the_way_is_named(tmp_path, name):
    (tmp_path / f"{name}.py").write_text("raise SystemExit('the user’s module ran')", encoding="utf-8")
    script = f"import sys; sys.path.append({str(Path(sparsekb_tui.__file__).parents[1])!r}); from sparsekb_tui import *"
    error = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True).stderr
    assert f"Your own module “{name}” ({tmp_path / name}.py) is in the way" in error
