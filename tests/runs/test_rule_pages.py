"""What users see of rules: reading, their own rule, and a base's page."""

import numpy as np
import pytest

from engine.core.errors import NotFoundError
from engine.core.progress import Progress
from engine.models.context import Context
from engine.operations.explore.cached_run import open_run
from engine.operations.explore.label_fit import fitting
from engine.operations.runs.base_list import BaseList
from engine.store.items import RunItem
from tests.samples import perform

SENTENCE = "The boat1 unheard fruit2"


def tables_of(workspace, command, run="senses", **values):
    return {table.key: table for table in perform(workspace, command, run=run, **values)}


def overwrite(workspace, **cells):
    for column, value in cells.items():
        workspace.connection.execute(f"UPDATE bases SET {column} = ?", (value,))


@pytest.fixture
def fruit(in_context):
    return next(row for row in perform(in_context, "bases", run="senses")[0].rows if "fruit" in row["concepts"])


@pytest.mark.parametrize("run", ["senses", "clusters"])
def test_a_word_with_one_code_fits_by_its_strength_alone(in_context, run):
    overwrite(in_context, holds_from=0.3, rule_score=1, rule="“never”", label="“never”")
    bases, words = perform(in_context, "read", run=run, sentence=SENTENCE)
    assert any(row["fits"] for row in bases.rows)
    assert all(row["fits"] == (row["activation"] >= 0.3) for row in bases.rows)
    assert [(row["fitting"], row["labels"]) for row in words.rows[1:]] == [(1, "“never”"), (0, ""), (1, "“never”")]
    assert words.rows[2]["share"] is None
    overwrite(in_context, holds_from=99)
    after, words = perform(in_context, "read", run=run, sentence=SENTENCE)
    assert len(after.rows) == len(bases.rows)
    assert not any(row["labels"] or row["share"] for row in words.rows)


def test_the_share_is_how_far_the_bases_go_along_the_row(in_context):
    overwrite(in_context, holds_from=0)
    run = open_run(in_context, in_context.item(RunItem, "clusters"))
    row = run.dense(np.array([run.row("boat1")]))[0]
    expected = (run.codes[[run.row("boat1")]] @ run.dictionary @ row)[0] / (row @ row)
    words = tables_of(in_context, "read", "clusters", sentence="boat1", top=1)["words"]
    assert words.rows[0]["share"] == pytest.approx(expected, abs=1e-4)


def test_in_context_a_rule_that_is_the_label_must_match_and_be_telling(in_context):
    run, rule = open_run(in_context, in_context.item(RunItem, "senses")), "“bank” after “boat1”"
    context = Context.of_tokens(["boat1", "bank", "bank"])
    codes = type(run.codes)(np.array([[1, 1, 1, 1, 1], [1, 1, 0.1, 1, 1], [1, 1, 1, 1, 1]], np.float32))
    labels = [(f"boat: {rule}", 0.5, 0.9), ("boat", 0.5, 0), (rule, 0.5, 0.9), (rule, None, 0.9), (rule, 0.5, 0.2)]
    keys = "rule", "label", "holds_from", "rule_score"
    bases = {base: dict(zip(keys, (rule, *cells), strict=True)) for base, cells in enumerate(labels)}
    fits, notes = fitting(run, codes, bases, context, False, Progress())
    assert (fits.reshape(3, 5).tolist(), notes) == ([[0, 1, 0, 0, 0], [1, 1, 0, 0, 0], [0, 1, 0, 0, 0]], [])


def test_a_concept_fits_a_function_word_only_by_naming_it_or_its_class(in_context):
    run = open_run(in_context, in_context.item(RunItem, "senses"))
    row = {"rule": "", "label": "", "holds_from": 0.5}
    bases = {base: {**row, "concepts": [concept]} for base, concept in enumerate(["place", "preposition", "to"])}
    codes, context = type(run.codes)(np.ones((2, 3), np.float32)), Context.of_tokens(["to", "town"])
    assert fitting(run, codes, bases, context, True, Progress())[0].tolist() == [0, 1, 1, 1, 1, 1]


def test_labels_of_an_earlier_release_hide_nothing(in_context):
    overwrite(in_context, holds_from=None, rule="", rule_score=None)
    bases = perform(in_context, "read", run="senses", sentence=SENTENCE)[0]
    assert all(row["fits"] for row in bases.rows)
    assert "“relabel” adds that" in bases.notes[-1]
    assert "rule" not in tables_of(in_context, "base", base=0)
    assert "rule_score" not in [column.key for column in tables_of(in_context, "bases")["bases"].visible_columns]


def test_a_note_scores_a_label_only_if_it_is_a_rule(in_context, fruit):
    def note(**values):
        return tables_of(in_context, "note", base=fruit["base"], **values)

    tables = note(label='"fruit1, bank"')
    own, fitted = (row["rule_score"] for row in tables["score"].rows)
    assert own < fitted == pytest.approx(fruit["rule_score"])
    assert [row["word"] for row in tables["wrong"].rows] == ["bank"]
    assert tables["missed"].rows
    page = tables_of(in_context, "base", base=fruit["base"])
    assert (page["rule"].rows[1]["rule_score"], page["wrong"].rows) == (own, tables["wrong"].rows)
    for values in ({"star": True}, {"label": "my favourite"}, {"label": '"fruit1"', "score": False}):
        assert [(key, table.notes) for key, table in note(**values).items()] == [("note", [])]
    assert "has no partner" in note(label='"fruit1')["note"].notes[0]


@pytest.mark.parametrize("error", [NotFoundError("No model", "It is gone."), MemoryError()])
def test_a_rule_that_cannot_be_run_costs_neither_the_label_nor_the_page(in_context, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr("engine.operations.explore.rule_trial.try_rule", fail)
    (note,) = perform(in_context, "note", run="senses", base=0, label='"bank"')
    assert (note.rows[0]["own_label"], len(note.notes)) == ('"bank"', 1)
    if isinstance(error, NotFoundError):
        page = tables_of(in_context, "base", base=0)
        assert ("missed" in page, page["rule"].notes[-1]) == (False, "The rule could not be run. It is gone.")


def test_a_page_says_the_score_and_marks_sentences_that_are_too_weak(in_context, fruit):
    top = tables_of(in_context, "base", base=fruit["base"], misses=False)["sentences"].rows
    overwrite(in_context, holds_from=top[4]["activation"], rule_score=0.65)
    page = tables_of(in_context, "base", base=fruit["base"])
    assert list(page)[:6] == ["words", "rule", "sentences", "bands", "missed", "wrong"]
    assert page["rule"].notes[0].startswith("Score 0.65 of 1: predicts well. The label holds from strength")
    assert [bool(row["under"]) for row in page["sentences"].rows] == [False] * 5 + [True] * 15
    assert "holds from strength" in tables_of(in_context, "base", "clusters", base=0)["words"].notes[0]


def test_bases_are_listed_by_score_and_found_by_a_rule_that_is_not_their_label(in_context):
    in_context.connection.execute("UPDATE bases SET rule = '“Zebra”', rule_score = NULL WHERE base = 3")
    bases = BaseList(in_context, in_context.item(RunItem, "senses"))
    assert bases.rule_scores == sorted(bases.rule_scores, reverse=True)
    assert (bases[-1]["base"], "zebra" in bases.texts[-1]) == (3, True)
    assert [row["match"] for row in tables_of(in_context, "search", text="zebra")["matches"].rows] == ["3"]
