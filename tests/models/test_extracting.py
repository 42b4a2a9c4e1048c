import re
import shlex
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from engine.core.errors import ConflictError, InputError, UserError
from engine.core.plots import plots
from engine.files import array_files
from engine.models import extra
from engine.operations.registry import OPERATIONS
from engine.operations.runs.settings import QuickstartSettings
from engine.operations.texts import model_pass
from engine.operations.texts.settings import ExtractSettings
from engine.operations.texts.sources import is_extracted
from engine.store.items import RunItem, VectorItem
from engine.store.run import Run
from engine.vectors.passages import MAX_PASSAGE, passages
from engine.vectors.vector_set import VectorSet
from tests import contexts
from tests.models.tiny import DEPTH, SENTENCES, Plain, edit_json, transformers
from tests.samples import perform

Model = pytest.importorskip("engine.models.model").Model


def test_each_layer_can_be_kept_apart_and_every_row_is_its_own_words(extract, tiny_model):
    plain = Plain(tiny_model("roberta"))
    for layer, kept in zip(
        (0, DEPTH), extract(kind="roberta", layers=f"0,{DEPTH}", each=True, per_word=2), strict=True
    ):
        places = [kept[row] for row in range(len(kept))]
        expected = [plain.row(each.sentence, each.start, each.end, [layer]) for each in places]
        np.testing.assert_allclose(kept.matrix, expected, atol=2e-5)
    counts = Counter(each.spelling.lower() for each in places)
    assert (counts["the"], counts["bank"], counts["well-known"], counts["café’s"], counts[","]) == (2, 2, 1, 1, 0)


def test_thinning_draws_from_the_whole_text(extract):
    [kept] = extract([f"the {number}" for number in range(400)], per_word=40)
    lines = [int(kept[row].sentence[4:]) for row in range(len(kept)) if kept[row].spelling == "the"]
    assert len(lines) == 40
    assert 10 < sum(line < 200 for line in lines) < 30


def test_rows_may_be_pieces_or_sentences(extract, tiny_model):
    [pieces] = extract(kind="gpt2", layers="1", unit="piece", per_word=0)
    expected = np.concatenate([Plain(tiny_model("gpt2")).states(each, [1])[0] for each in SENTENCES])
    np.testing.assert_allclose(pieces.matrix, expected, atol=2e-5)
    [sentences] = extract(kind="sentence", name="y", unit="sentence")
    assert [sentences[row].spelling for row in range(len(sentences))] == SENTENCES
    assert sorted(sentences.rows_of(np.array([0]))[0]) == [0, 1, 3]


def test_a_killed_extraction_resumes(extract, filled, monkeypatch):
    monkeypatch.setattr(model_pass, "CHUNK_CHARACTERS", 1)
    [whole], row_sets, seen = extract(name="whole"), Model.row_sets, []

    def dying(model, chunk, *others):
        seen.append(chunk[0].sentence)
        if len(seen) == 3:
            raise KeyboardInterrupt
        return row_sets(model, chunk, *others)

    monkeypatch.setattr(Model, "row_sets", dying)
    with pytest.raises(KeyboardInterrupt):
        extract()
    np.testing.assert_array_equal(extract()[0].matrix, whole.matrix)
    assert seen == SENTENCES[:3] + SENTENCES[2:]
    assert not list((filled.folder / "extracting").iterdir())


def test_what_cannot_finish_is_refused_first(extract, monkeypatch):
    with pytest.raises(InputError, match="no word"):
        extract(["?!"])
    monkeypatch.setattr(array_files.shutil, "disk_usage", lambda _: type("Usage", (), {"free": 100}))
    with pytest.raises(UserError, match="disk space"):
        extract()
    monkeypatch.setattr(extra, "find_spec", lambda _: None)
    with pytest.raises(UserError, match=r"pip install 'sparsekb-tui\[models\]'"):
        extract()


def test_a_very_long_line_loses_no_word():
    line = "One two three. " * 4_000 + "x" * 30_000
    parts = list(passages([line]))
    assert max(map(len, parts)) <= MAX_PASSAGE
    assert parts[0].endswith("three.")
    assert "".join(parts).replace(" ", "") == line.replace(" ", "")


@pytest.mark.parametrize(("kind", "unit"), [("bert", "word"), ("gpt2", "piece"), ("sentence", "sentence")])
def test_reading_a_sentence_of_the_text_gives_its_stored_codes(extract, filled, kind, unit):
    lines = [" ".join(tokens) for tokens in contexts.invent()[0][1:60]]
    extract(lines, kind, unit=unit, per_word=0)
    perform(filled, "build", vectors="x", kb="graph", name="r", method="kmeans", bases=6, penalty=0.1)
    run, rows = Run(filled, filled.item(RunItem, "r")), perform(filled, "read", run="r", sentence=lines[0])[0].rows
    codes = np.zeros((len(run.rows.contexts.rows_beside(0, 99)), 6))
    for row in rows:
        codes[row["position"], row["base"]] = row["activation"]
    np.testing.assert_allclose(codes, run.row_codes[: len(codes)].toarray(), atol=2e-3)
    assert rows == sorted(rows, key=lambda row: (row["position"], -row["activation"]))
    # “why” encodes a sentence in the same way.
    parts = {
        row["base"]: row["first"] for row in perform(filled, "why", run="r", first=lines[0], second=lines[1])[0].rows
    }
    np.testing.assert_allclose([parts.get(base, 0) for base in range(6)], codes.mean(axis=0), atol=1e-5)


def test_a_study_of_layers_reads_the_text_once_and_resumes(study, text, tiny_model):
    commands, results = study(text=str(text), model=str(tiny_model("bert")), layers="0,2")
    assert commands == ["vectors extract", "build", "build", "evaluate"]
    commands, results = study(vectors="s-layer0", layers="0-2")
    assert commands == ["vectors extract", "build", "evaluate"]
    assert [row["name"] for row in results[0][0].rows] == ["s-layer1"]
    table = results[-1][0]
    assert [(row["layer"], row["run"]) for row in table.rows] == [(n, f"s-layer{n}-kmeans") for n in range(3)]
    assert len({row["series"] for row in table.rows}) == 1
    assert len(plots(table)) == 4


def test_the_manuals_commands_work(filled, tmp_path, tiny_model, monkeypatch):
    """In this process, since each command would load PyTorch anew."""
    monkeypatch.chdir(tmp_path)
    contexts.write_files(tmp_path)
    Path("text.txt").write_text("\n".join(map(" ".join, contexts.invent()[0][1:60])), encoding="utf-8")
    page = (Path(__file__).parents[2] / "docs/methods/context.md").read_text("utf-8")
    stand_ins = {"hf:google-bert/bert-base-cased": str(tiny_model("bert")), "conceptnet": "graph"}
    stand_ins |= {"9-12": "2-3", "0,4,8,12": "0,3"}
    lines = re.findall(r"^sparsekb-tui (vectors \w+|\w+) (.*?) ?(--.*)?$", page, re.MULTILINE)
    assert len(lines) == 6
    for command, arguments, flags in lines:
        operation, words = OPERATIONS[command], [stand_ins.get(word, word) for word in flags.split()]
        positional = [option.name for option in operation.settings.options() if option.hints.positional]
        values = dict(zip(positional, shlex.split(arguments), strict=True))
        values |= {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}
        for step in operation.steps(filled, operation.settings.from_values(values)):
            assert perform(filled, step.command, **step.settings.record())[0].rows


def test_the_quick_start_in_context_runs_on_the_shipped_text(workspace, tiny_model):
    steps = OPERATIONS["quickstart"].steps(workspace, QuickstartSettings(context=True))
    assert [step.command for step in steps] == ["vectors extract", "kb import", "build", "bases"]
    values = steps[0].settings.record() | {"model": str(tiny_model("bert")), "layers": "1", "limit": 20}
    perform(workspace, "vectors extract", **values)
    assert workspace.item(VectorItem, steps[2].settings.vectors).facts.sentences == 20


@pytest.mark.parametrize("unit", ["word", "piece", "sentence"])
def test_special_tokens_in_a_text_are_not_words(extract, build, filled, own_model, lines, unit):
    edit_json(own_model / "tokenizer_config.json", extra_special_tokens=["⟦turn⟧"])
    marked = [f"{line}<|endoftext|>the [SEP] ⟦turn⟧ </s>" for line in lines]
    tokenizer = transformers.AutoTokenizer.from_pretrained(own_model)
    network = transformers.AutoModelForCausalLM.from_pretrained(own_model)
    network.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    network.save_pretrained(own_model)
    extract(marked, model=own_model, unit=unit, per_word=0)
    assert set(VectorSet(filled.item(VectorItem, "x").folder).words) == {"the", *" ".join(lines).split()}
    if unit != "sentence":
        build()
        read = perform(filled, "read", run="x", sentence="the<|endoftext|>[SEP]⟦turn⟧")[1].rows
        assert "".join(row["word"] for row in read) == "the"


def test_a_table_is_extracted_by_its_column_and_a_set_of_its_lines_is_another(filled, tmp_path, tiny_model):
    (tmp_path / "t.csv").write_text('id,text,label\n2,"the bank",neutral\n', encoding="utf-8")
    settings = ExtractSettings(text=str(tmp_path / "t.csv"), model=str(tiny_model("bert")), name="x", exact=True)
    perform(filled, "vectors extract", **settings.record())
    vectors = filled.item(VectorItem, "x")
    assert VectorSet(vectors.folder).words == ["the", "bank"] and is_extracted(vectors, settings)
    vectors.facts.read_as = None  # As version 0.2.0 left it.
    with pytest.raises(ConflictError, match="holds the lines of"):
        is_extracted(vectors, settings)
