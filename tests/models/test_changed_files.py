"""A name or a path is not an identity."""

import shutil

import numpy as np
import pytest

from engine.core.errors import ConflictError, InputError
from engine.core.progress import Progress
from engine.files import checksums
from engine.operations.texts import model_pass
from engine.rows.source_model import source_model
from engine.store.items import RunItem, VectorItem
from engine.store.run import rows_of
from tests.coding.data import save_autoencoder
from tests.models.tiny import DEPTH, WIDTH, edit_json, retrain, save_encoder
from tests.samples import perform

Model = pytest.importorskip("engine.models.model").Model

CHANGES = {
    "weights": retrain,
    "configuration": lambda folder: edit_json(folder / "config.json", activation_function="relu"),
    "tokenizer": lambda folder: edit_json(folder / "tokenizer_config.json", bos_token="</s>"),
}


def copy_over_itself(folder):
    shutil.copytree(folder.rename(folder.with_name("earlier")), folder, copy_function=shutil.copyfile)
    (folder / "README.md").write_text("Notes")


def as_from_an_older_release(workspace, name):
    (vectors := workspace.item(VectorItem, name)).facts.model_sha256 = None
    del vectors.facts.tap["pooling"], vectors.facts.tap["unit_length"]
    workspace.update(vectors)


@pytest.fixture
def at_third_line(monkeypatch):
    """Makes something happen once, while an extraction is under way."""
    monkeypatch.setattr(model_pass, "CHUNK_CHARACTERS", 1)
    row_sets = Model.row_sets

    def arrange(event):
        events = [None, None, event]

        def interrupted(*arguments):
            if events and (happen := events.pop(0)):
                happen()
            return row_sets(*arguments)

        monkeypatch.setattr(Model, "row_sets", interrupted)

    return arrange


def kill():
    raise KeyboardInterrupt


@pytest.mark.parametrize("change", CHANGES)
def test_an_extraction_starts_again_if_its_model_has_changed(extract, own_model, at_third_line, change):
    at_third_line(kill)
    with pytest.raises(KeyboardInterrupt):
        extract(model=own_model)
    CHANGES[change](own_model)
    np.testing.assert_array_equal(extract(model=own_model)[0].matrix, extract(model=own_model, name="y")[0].matrix)


def test_an_extraction_stops_if_its_files_change_under_it(extract, own_model, at_third_line, tmp_path):
    at_third_line(lambda: retrain(own_model))
    with pytest.raises(InputError, match="The model changed"):
        extract(model=own_model)
    path = tmp_path / "text.txt"
    at_third_line(lambda: path.write_bytes(path.read_bytes().replace(b"bank", b"boat")))
    with pytest.raises(InputError, match="The text changed"):
        extract(model=own_model)


@pytest.mark.parametrize("is_old", [False, True])
def test_questions_refuse_a_changed_model_but_not_a_copied_one(extract, build, filled, own_model, lines, is_old):
    def read():
        return perform(filled, "read", run="x", sentence=lines[0])[0].rows

    extract(lines, model=own_model, layers="2", unit="piece")
    if is_old:
        as_from_an_older_release(filled, "x")
    build()
    before = read()
    copy_over_itself(own_model)
    assert read() == before
    retrain(own_model)
    for ask in (read, lambda: perform(filled, "why", run="x", first=lines[0], second=lines[1])):
        with pytest.raises(InputError, match="The model changed"):
            ask()
    build(name="later")
    assert "loss was not measured" in filled.item(RunItem, "later").facts.notes[-1]
    shutil.copytree(own_model.with_name("earlier"), own_model, dirs_exist_ok=True)
    assert read() == before


def test_older_sentence_rows_are_still_made_from_the_bare_layer(extract, filled, lines, tiny_model, tmp_path):
    folder = save_encoder(tmp_path / "encoder", tiny_model("bert"), "cls", prompt="the ")
    [stored] = extract(lines, model=folder, unit="sentence", layers=str(DEPTH))
    as_from_an_older_release(filled, "x")
    made = source_model(rows_of(filled.item(VectorItem, "x")), Progress()).sentence_rows(lines)
    np.testing.assert_allclose(made, stored.matrix, atol=2e-5)


def test_a_loaded_model_is_neither_hashed_nor_loaded_again(extract, build, filled, lines, monkeypatch):
    extract(lines)
    build()
    first = perform(filled, "read", run="x", sentence=lines[0])
    monkeypatch.delattr(checksums, "file_sha256")
    monkeypatch.delattr("engine.models.extra.load_model")
    assert perform(filled, "read", run="x", sentence=lines[0]) == first


@pytest.mark.parametrize("is_old", [False, True])
def test_a_study_goes_on_only_with_the_same_text_and_model(study, filled, text, own_model, tmp_path, is_old):
    def assert_refused(cause):
        for source in (files, {"vectors": "s-layer1"}, {"vectors": "s-layer1", "name": "other"}):
            with pytest.raises(ConflictError, match=cause):
                study(**source, layers="2" if "name" in source else "1,2")

    files = {"text": str(text), "model": str(own_model)}
    study(**files, layers="1")
    if is_old:
        as_from_an_older_release(filled, "s-layer1")
    copy = shutil.copyfile(text, tmp_path / "copy.txt")
    text.write_text(text.read_text().replace("the", "and"))
    assert_refused("another text")
    shutil.copyfile(copy, text)
    copy_over_itself(own_model)
    retrain(own_model)
    assert_refused("other weights")
    shutil.copytree(own_model.with_name("earlier"), own_model, dirs_exist_ok=True)
    commands, results = study(text=str(copy), model=str(own_model), layers="1,2")
    assert commands == ["vectors extract", "build", "evaluate"]
    assert [row["series"] for row in results[-1][0].rows] == ["s-kmeans"] * 2


def test_layers_of_other_texts_or_models_are_other_series(extract, build, filled, lines, own_model):
    extract(lines, model=own_model, name="a", layers="0,1", each=True)
    extract(lines[::-1], model=own_model, name="text", layers="2")
    retrain(own_model)
    extract(lines, model=own_model, name="model", layers="3")
    for vectors in ("a-layer0", "a-layer1", "text", "model"):
        build(vectors, vectors.replace("-layer", ""))
    table = perform(filled, "evaluate", runs="a0,a1,text,model", table="layers")[0]
    assert [row["series"] for row in table.rows] == ["kmeans", "kmeans", "kmeans (2)", "kmeans (3)"]


def test_a_build_from_text_reuses_its_rows_only_with_the_same_model(filled, text, own_model, tmp_path):
    folder = save_autoencoder(tmp_path / "sae", np.vstack([np.eye(WIDTH), -np.eye(WIDTH)]), np.zeros(WIDTH))
    values = {"kb": "graph", "name": "r", "autoencoder": str(folder), "text": str(text), "model": str(own_model)}
    for _ in range(2):
        perform(filled, "build", **values)
        filled.discard([filled.item(RunItem, "r")])
    retrain(own_model)
    with pytest.raises(ConflictError, match="other weights"):
        perform(filled, "build", **values)


def test_a_judges_results_are_kept_under_its_contents(filled, own_model, tmp_path, monkeypatch):
    def judge(folder):
        for table in ("identification", "intrusion"):
            perform(filled, "evaluate", runs="greedy", table=table, encoder=str(folder))
        return len(uses)

    uses, sentence_rows = [], Model.sentence_rows
    monkeypatch.setattr(Model, "sentence_rows", lambda *given: uses.append(1) or sentence_rows(*given))
    once = judge(own_model)
    assert judge(shutil.copytree(own_model, tmp_path / "copy")) == once
    retrain(own_model)
    assert judge(own_model) == 2 * once > 0
