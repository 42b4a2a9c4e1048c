import os
import shlex
import subprocess
import sys

import pytest
from click.testing import CliRunner

from engine.operations.registry import OPERATIONS
from engine.operations.runs.provenance import provenance
from engine.store.items import RunItem
from sparsekb_tui.commands.parameters import settings_from_flags
from sparsekb_tui.commands.root import root
from tests.samples import TOPICS, json_of, perform, run_command


@pytest.mark.parametrize("command", OPERATIONS)
def test_help_has_an_example_that_parses(command):
    assert f"sparsekb-tui {command}" in CliRunner().invoke(root, [*command.split(), "--help"]).output
    parser = root
    for word in command.split():
        parser = parser.get_command(None, word)
    given = parser.make_context(command, shlex.split(OPERATIONS[command].example)).params
    settings_from_flags(
        OPERATIONS[command].settings, {key: each for key, each in given.items() if each not in (None, ())}
    )


def test_help_and_the_first_screen_load_no_numerical_library():
    script = """
import sys
from engine.operations.registry import OPERATIONS
import sparsekb_tui.app, sparsekb_tui.commands.running, sparsekb_tui.panes.bases, sparsekb_tui.panes.data
[operation.settings for operation in OPERATIONS.values()]
print(*{"numpy", "scipy", "numba", "sklearn"} & sys.modules.keys())
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"


def test_json_has_the_keys_that_scripts_rely_on(filled):
    bases = json_of(filled, "bases", "greedy")
    assert [row["base"] for row in bases] == list(range(8))
    assert {row["concepts"][0] for row in bases} == set(TOPICS)
    assert all(
        word.startswith(row["concepts"][0]) for row in bases if row["concepts"] != ["animal"] for word in row["words"]
    )
    scores = json_of(filled, "evaluate", "greedy", "clusters")
    assert [row["run"] for row in scores] == ["greedy", "clusters"]
    assert all(0 < row[key] <= 1 for row in scores for key in ("map", "heldout_map", "tab", "tac"))
    [path] = json_of(filled, "path", "Boat5", "boat6", "--kb", "graph")
    assert (path["path"], path["length"]) == (["/c/en/boat5", "/c/en/boat", "/c/en/boat6"], 2)
    assert all(row["apl_top"] < row["apl_bottom"] for row in json_of(filled, "coherence", "greedy"))


def test_a_pipe_gets_bare_rows_and_no_escape_sequence(filled):
    result = run_command(filled, "bases", "greedy")
    assert (len(result.stdout.splitlines()), result.stderr) == (9, "")
    assert "\x1b" not in result.stdout
    assert "␛[31mred" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["bases", "missing"], 4, "clusters, greedy"),
        (["base", "greedy", "99"], 4, "0 to 7"),
        (["path", "boat", "baot1", "--kb", "graph"], 4, "boat1"),
        (["word", "greedy", "baot1"], 4, "boat1"),
        (["word", "greedy", "boat1", "--table", "nope"], 2, "dense, sparse"),
        (["build", "--vectors", "words", "--kb", "graph", "--name", "greedy"], 5, "already"),
        (["build", "--vectors", "words", "--kb", "graph", "--name", "x", "--bases", "x"], 2, "whole number"),
        (["vectors", "import", "nowhere.txt", "--name", "x"], 4, "nowhere.txt"),
        (["vectors", "import", "~nobody-at-all.txt", "--name", "x"], 4, "~nobody-at-all.txt"),
        (["note", "greedy", "0", "--note", "\udcff"], 2, "not text"),
        (["evaluate", "greedy", "--table", "qvec"], 2, "“qvec”"),
        ([], 2, "No terminal"),
    ],
)
def test_exit_codes_name_the_kind_of_failure(filled, arguments, code, message):
    result = run_command(filled, *arguments)
    assert (result.returncode, result.stdout) == (code, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_it_works_beside_the_users_own_engine_and_db(filled, tmp_path):
    for name in ("engine.py", "db.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    result = run_command(filled, "evaluate", "greedy", "--output", "scores.tex", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert r"\begin{tabular}" in (tmp_path / "scores.tex").read_text()
    assert run_command(filled, "evaluate", "greedy", "--output", "scores.tex", cwd=tmp_path).returncode == 5


def test_quickstart_without_a_network_says_so(workspace, tmp_path):
    result = run_command(
        workspace,
        "quickstart",
        env={**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)},
    )
    assert result.returncode == 1
    assert "network" in result.stderr
    assert "own" in result.stderr


def test_recorded_commands_make_the_same_run_again(filled, workspace):
    perform(filled, "rename", kind="vectors", name="words", new_name="my words")
    perform(filled, "build", vectors="my words", kb="graph", name="p", preset="paper", bases=8)
    perform(filled, "relabel", run="p", automatic=True)
    perform(filled, "coherence", run="p", group_size=3, relations="IsA")
    for step in provenance(filled, [filled.item(RunItem, "p")]):
        for command in step["commands"]:
            assert run_command(workspace, *shlex.split(command)[1:]).returncode == 0
    assert json_of(workspace, "bases", "p") == json_of(filled, "bases", "p")
    assert "relations IsA, group-size 3" in perform(filled, "evaluate", runs="p", table="3")[0].notes[0]


def test_several_tables_go_to_one_file_or_are_refused(filled, tmp_path):
    assert (
        run_command(filled, "word", "greedy", "boat1", "--table", "all", "--output", tmp_path / "a.tex").returncode == 0
    )
    assert (tmp_path / "a.tex").read_text().count("\\caption") == 4
    assert (
        run_command(filled, "word", "greedy", "boat1", "--table", "all", "--output", tmp_path / "a.csv").returncode == 2
    )
