"""What is asked of a result is checked before the work, and none of its notes is lost."""

import json
import shlex
import sys
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import sparsekb_tui
from engine.core.plots import chart_of
from engine.core.settings import Settings
from engine.core.tables import Table
from engine.jobs.queue import Jobs
from engine.jobs.records import Step
from engine.operations import performing
from engine.operations.evaluate.settings import TABLES
from engine.operations.registry import OPERATIONS, Operation
from engine.store.items import KnowledgeItem
from sparsekb_tui.commands.output import Output
from sparsekb_tui.commands.root import root

UNKNOWN = "No vector for: zzz."
STUDY = "study --vectors words --kb graph --name s"
# Between them these give every table that needs neither a model nor gensim.
TOUR = """
kb import graph.tsv --name other
vectors import vectors.txt --name more
vectors export words out.txt
codes import vectors.txt --kb graph --name imported
build --vectors words --kb graph --name new --method kmeans --bases 8
relabel new
export greedy out
projector greedy plot
bases greedy
base senses 1
word senses bank
read greedy boat1
concept greedy boat
search greedy boat
note senses 1 --label '"bank"'
path boat1 game1 --kb graph
group boat1 boat2 --kb graph
coherence greedy
evaluate greedy clusters --table all --splits 2 --qvec oracle.txt --semcat categories
similarity words pairs.txt
diff greedy clusters
contrast senses --by topic --show boat3
profile greedy --words boat1
edit greedy --remove 1 --name edited --draws 2
why greedy boat1 boat2
enrich --vectors words --kb graph --name rich --pairs pairs.txt
neighbours rich boat1
scene words
list
show run greedy
rename run new newer
delete run newer
jobs
"""
# These need a model, or a run with rules.
NEED_MORE = ("layers", "identification", "rules", "promotes", "lowers", "next")


def invoke(workspace, line):
    return CliRunner().invoke(root, [*shlex.split(line), "--workspace", str(workspace.folder)])


def test_operations_give_the_tables_and_plots_that_they_declare(
    in_context, sample_files, tmp_path, monkeypatch, without_processes
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "categories").mkdir()
    files = {
        **{name: (sample_files / name).read_text("utf-8") for name in ("graph.tsv", "vectors.txt")},
        "oracle.txt": "".join(f'boat{n}\t{{"a": {n}, "b": 0.5}}\n' for n in range(20)),
        "categories/boats.txt": "".join(f"boat{n}\n" for n in range(20)),
        "pairs.txt": "".join(f"boat{n} game{n} {n}\n" for n in range(20)),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    outcomes = []
    monkeypatch.setattr(Output, "emit", lambda self, outcome: outcomes.append(outcome))
    for line in TOUR.strip().splitlines():
        result = invoke(in_context, line)
        assert result.exit_code == 0, (line, result.stderr)
        last, given = outcomes[-1].last, {table.key: bool(chart_of(table)) for table in outcomes[-1].tables}
        declared = OPERATIONS[last.command].declared_tables(last.settings)
        unseen = {key: declared[key] for key in NEED_MORE if key in declared}
        assert given | unseen == declared, line
        assert next(iter(given)) == next(iter(declared)), line
    assert list(OPERATIONS["evaluate"].declared_tables(None)) == list(TABLES)
    assert all(operation.tables or operation.mode == "queue" for operation in OPERATIONS.values())


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("coherence greedy --table summary", 2, "Did you mean coherence-summary?"),
        ("relabel greedy --table nope", 2, "This result has: runs."),
        (f"{STUDY} --table seeds", 2, "scores, sparsity"),
        (f"{STUDY} --table coherent --output a.png", 2, "no plot"),
        ("coherence greedy --output a.pdf", 2, "no plot"),
        ("evaluate greedy --table stability --output a.svg", 2, "no plot"),
        ("evaluate greedy --table paper --output a.csv", 2, "holds one table"),
        ("evaluate greedy --table all --output a.png", 2, "holds one table"),
        ("coherence greedy --output a.xyz", 2, "Unknown format"),
        ("coherence greedy --output taken.csv", 5, "already there"),
        ("coherence greedy --output taken.csv/a/b.csv", 1, "Not a directory"),
        (f"{STUDY} --report taken.csv/a.html", 1, "Not a directory"),
        ("evaluate greedy --table all --semcat absent", 4, "absent"),
        ("kb import starter absent.csv --name k", 4, "absent.csv"),
        ("delete run greedy --table nope", 2, "items"),
    ],
)
def test_a_mistake_is_refused_before_any_work(filled, tmp_path, monkeypatch, line, code, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken.csv").touch()
    for owner, name in ((Jobs, "submit"), (Operation, "run")):
        monkeypatch.setattr(owner, name, lambda *_: pytest.fail("The work began"))
    result = invoke(filled, line)
    assert (result.exit_code, message in result.stderr) == (code, True), result.stderr


def test_a_missing_folder_is_made(filled, tmp_path):
    assert invoke(filled, f"bases greedy --output {tmp_path.as_posix()}/a/b/c.csv").exit_code == 0
    assert (tmp_path / "a" / "b" / "c.csv").read_text("utf-8").startswith("base,")


@pytest.mark.parametrize("is_terminal", [False, True])
@pytest.mark.parametrize("table", ["", "--table bases", "--table words", "--table all"])
@pytest.mark.parametrize("flags", ["", "--json", "--format csv", "--format markdown", "--json --format latex", "md"])
def test_every_note_is_told_once(filled, tmp_path, monkeypatch, is_terminal, table, flags):
    emit, path = Output.emit, tmp_path / "out.md"

    def on_that_stream(*arguments):
        sys.stdout.isatty = lambda: is_terminal
        emit(*arguments)

    monkeypatch.setattr(Output, "emit", on_that_stream)
    flags = f"--output {path.as_posix()}" if flags == "md" else flags
    result = invoke(filled, f"read greedy 'boat1 zzz' {table} {flags}")
    assert (result.stdout + result.stderr + (path.read_text("utf-8") if path.exists() else "")).count(UNKNOWN) == 1
    assert "--json" not in flags or json.loads(result.stdout)


def test_python_has_every_note_on_every_table(filled):
    result = sparsekb_tui.Workspace(filled.folder).read("greedy", "boat1 zzz")
    for each in (result, result["bases"], result["words"]):
        assert UNKNOWN in each.notes and UNKNOWN in repr(each) and UNKNOWN in each._repr_html_()


def test_a_queue_tells_what_its_earlier_steps_found(filled, sample_files):
    importing = OPERATIONS["kb import"].settings
    steps = [Step("kb import", importing(source=str(sample_files / "graph.tsv"), name=name)) for name in "ab"]
    queue = SimpleNamespace(steps=lambda *_: [*steps, Step("list", Settings())])
    notes = performing.perform(filled, queue, Settings(), lambda *_: None).notes
    found = filled.item(KnowledgeItem, "graph").facts.notes
    assert found and notes == [f"{name}: {note}" for name in "ab" for note in found]


def test_an_earlier_note_is_left_out_only_where_the_result_says_as_much():
    table = Table("t", "", [], [], ["Circular scores: a, b.", "a: Left out 3 pairs."])
    earlier = ["Circular scores: a.", "a: Left out 3 pairs.", "b: Left out 3 pairs.", "a: Left out 3.5 pairs."]
    assert performing.Outcome(None, [table], None, earlier).notes == [*table.notes, *earlier[2:]]


def test_a_study_names_every_run_that_failed(filled):
    result = invoke(filled, f"{STUDY} --methods gmpo --bases 8 --lambdas 1000,2000,0.5 --no-coherence")
    assert (result.exit_code != 0, "λ = 1000" in result.stderr, "λ = 2000" in result.stderr) == (True, True, True)
