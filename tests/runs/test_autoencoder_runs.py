import re

import numpy as np
import pytest
from scipy import sparse

from engine.core.errors import InputError, SettingError
from engine.operations.runs.provenance import commands_for
from engine.store.items import RunItem, VectorItem
from engine.store.run import Run
from tests.coding.data import gaussian, save_autoencoder, unit
from tests.samples import DIMENSIONS, perform


def both_signs(dimensions):
    """Atoms with which a ReLU autoencoder loses nothing."""
    return np.vstack([np.eye(dimensions), -np.eye(dimensions)])


def test_an_autoencoder_too_wide_for_the_lasso_keeps_its_numbers_through_labels_and_export(filled, tmp_path):
    atoms = np.zeros((25_100, DIMENSIONS), np.float32)
    atoms[-2 * DIMENSIONS :] = both_signs(DIMENSIONS)
    folder = save_autoencoder(tmp_path / "wide", atoms, np.zeros(DIMENSIONS))
    [made] = perform(filled, "build", vectors="words", kb="graph", name="wide", autoencoder=str(folder))[0].rows
    expected = np.maximum(Run(filled, filled.item(RunItem, "wide")).rows.matrix @ both_signs(DIMENSIONS).T, 0)
    assert (made["method"], made["bases"], made["lambda"]) == ("autoencoder", 25_100, None)
    assert made["dead"] == 25_100 - expected.any(axis=0).sum()
    assert made["dense"] == ((expected > 0).mean(axis=0) > 0.1).sum()

    perform(filled, "export", run="wide", folder=str(tmp_path / "out"))
    codes = sparse.load_npz(tmp_path / "out/codes.npz")
    assert codes[:, -2 * DIMENSIONS :].toarray() == pytest.approx(expected, abs=1e-5)
    word = (tmp_path / "out/words.txt").read_text().split("\n")[0]
    assert perform(filled, "word", run="wide", word=word)[0].rows[0]["base"] == codes[0].argmax()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "“vectors” needs a value"),
        ({"text": "a.txt"}, "“model” is needed to read “text”"),
        ({"text": "a.txt", "vectors": "words", "autoencoder": "a"}, "“vectors” must be left empty"),
        ({"vectors": "words", "autoencoder": "a", "nonzeros": 5}, "“nonzeros” must be left out"),
    ],
)
def test_settings_at_odds_with_an_autoencoder_are_refused(workspace, settings, message):
    with pytest.raises(SettingError, match=message):
        perform(workspace, "build", kb="graph", name="run", **settings)


def test_a_bad_fit_stops_the_build_unless_the_check_is_off(filled, tmp_path):
    folder = save_autoencoder(tmp_path / "other", 3 * unit(gaussian(30, DIMENSIONS)), np.zeros(DIMENSIONS))
    settings = {"vectors": "words", "kb": "graph", "name": "other", "autoencoder": str(folder)}
    with pytest.raises(InputError, match="variance unexplained"):
        perform(filled, "build", **settings)
    assert perform(filled, "build", **settings, check_fit=False)[0].rows[0]["bases"] == 30


def test_text_is_read_at_the_configured_layer_and_the_loss_is_measured(filled, tiny_model, tmp_path, monkeypatch):
    from tests.models.tiny import WIDTH, Plain

    model, sentences = tiny_model("gpt2"), ["the bank of the river", "the bank sold the boat"]
    (tmp_path / "text.txt").write_text("\n".join(sentences))
    (tmp_path / "edges.csv").write_text("bank,IsA,river\nthe,IsA,of\nriver,IsA,of\n")
    perform(filled, "kb import", source=str(tmp_path / "edges.csv"), name="small")
    folder = save_autoencoder(tmp_path / "exact", both_signs(WIDTH), np.zeros(WIDTH), model_name=str(model))
    settings = {"kb": "small", "autoencoder": str(folder)}
    perform(filled, "build", text=str(tmp_path / "text.txt"), name="exact", **settings)

    states = np.vstack([Plain(model).states(sentence, [1])[0] for sentence in sentences])
    codes = Run(filled, filled.item(RunItem, "exact")).row_codes.toarray()
    assert codes == pytest.approx(np.maximum(states @ both_signs(WIDTH).T, 0), abs=2e-3)
    intact, rebuilt, zeroed = re.findall(r"\d+\.\d{3}", filled.item(RunItem, "exact").facts.notes[-1])
    assert intact == rebuilt != zeroed
    assert filled.item(VectorItem, "exact").facts.unit == "piece"
    [command] = commands_for(filled, filled.item(RunItem, "exact"))
    assert "--text" in command and "--vectors" not in command

    # This model's weights are random, so it loses nothing with a layer.
    losses = iter([3, 4, 13])
    monkeypatch.setattr("engine.models.model.Model.loss", lambda *_: next(losses))
    assert perform(filled, "build", vectors="exact", name="again", **settings)[0].rows[0]["loss_recovered"] == 0.9
    assert perform(filled, "evaluate", runs="again", table="sparsity")[0].rows[0]["loss_recovered"] == 0.9

    perform(filled, "vectors extract", text=str(tmp_path / "text.txt"), model=str(model), layers="2", name="next")
    with pytest.raises(InputError, match="which is layer 1, but “next” comes from layer 2"):
        perform(filled, "build", vectors="next", name="wrong", **settings)


def test_occurrences_get_pursuit_unless_a_penalty_is_given(in_context):
    made = [
        perform(in_context, "build", vectors="uses", kb="graph", name=name, bases=20, **settings)[0].rows[0]
        for name, settings in {"automatic": {}, "penalised": {"penalty": 0.3}}.items()
    ]
    assert [run["method"] for run in made] == ["pursuit", "dlsc"]
    run = Run(in_context, in_context.item(RunItem, "automatic"))
    assert run.coder.encode(run.rows.matrix).toarray() == pytest.approx(run.row_codes.toarray())
