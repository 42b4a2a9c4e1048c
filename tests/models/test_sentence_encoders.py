import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

from engine.core.errors import InputError, UserError
from engine.models import extra
from engine.store.items import VectorItem
from engine.vectors.passages import MAX_PASSAGE
from tests.files.server import dead_address, serving
from tests.models.tiny import DEPTH, SENTENCES, Plain, edit_json, encode, save_encoder
from tests.samples import perform
from tests.vectors.test_token_table import COMMIT, point_hub_at

pytest.importorskip("sentence_transformers")

LONG = "the bank of the river " * 30
TEXTS = [*SENTENCES, LONG.strip()]


@pytest.fixture
def encoder(tmp_path, tiny_model):
    return lambda kind="bert", **options: save_encoder(tmp_path / "encoder", tiny_model(kind), **options)


def notes_of(workspace, name="x"):
    return " ".join(workspace.item(VectorItem, name).facts.notes)


@pytest.mark.parametrize(
    "options",
    [
        {"prompt": "the loan of ", "do_lower_case": True},
        {"prompt": "the loan of ", "include_prompt": False, "pooling": "weightedmean", "modules": ()},
        {"pooling": ["cls", "max", "mean_sqrt_len_tokens", "lasttoken"], "modules": (), "kind": "roberta"},
        {"modules": ("Dense", "Normalize"), "kind": "t5"},
        {"pooling": "lasttoken", "kind": "gpt2"},
    ],
    ids=str,
)
def test_rows_are_the_encoders_own_output(extract, encoder, filled, options, monkeypatch):
    monkeypatch.setattr("engine.models.model.CPU_BATCH_SLOTS", 80)
    folder = encoder(**options)
    [rows] = extract(TEXTS, model=folder, unit="sentence")
    np.testing.assert_allclose(rows.matrix, encode(folder, TEXTS), atol=2e-5)
    assert "of over 40 pieces, as the encoder itself does" in notes_of(filled)


def test_whatever_differs_from_the_encoder_is_said(extract, encoder, filled):
    folder = encoder()
    extract(["Hi", LONG, "a " * MAX_PASSAGE], model=folder, unit="sentence", window=60)
    assert "3 texts of over 40 pieces up to piece 60, where the encoder itself would stop at 40" in notes_of(filled)
    assert "has a row for each part" in notes_of(filled)
    [rows] = extract(TEXTS, name="y", model=folder, unit="sentence", layers=str(DEPTH))
    np.testing.assert_allclose(rows.matrix[0], Plain(folder).states(TEXTS[0], [DEPTH])[0].mean(axis=0), atol=2e-5)
    assert "not the sentence encoder's own output" in notes_of(filled, "y")
    assert "1 text of over 80 pieces in overlapping windows" in notes_of(filled, "y")


def test_questions_are_put_through_the_whole_encoder(extract, encoder, build, filled, lines):
    folder = encoder(prompt="the loan of ", modules=("Dense", "Normalize"))
    extract(lines, model=folder, unit="sentence")
    build()
    first, second = encode(folder, SENTENCES[:2])
    rows = perform(filled, "why", run="x", first=SENTENCES[0], second=SENTENCES[1])[0].rows
    assert sum(row["contribution"] for row in rows) == pytest.approx(first @ second, abs=1e-4)
    assert "only the start of 1 text" in perform(filled, "read", run="x", sentence=LONG)[0].notes[0]
    assert "only the start of 1 text" in perform(filled, "why", run="x", first=LONG, second="the bank")[0].notes[-1]


@pytest.mark.parametrize("place", ["module", "activation"])
def test_an_encoders_own_code_is_never_run(extract, encoder, tmp_path, place):
    folder = encoder(modules=("Dense",))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    if place == "module":
        modules = json.loads((folder / "modules.json").read_text())
        (folder / "modules.json").write_text(json.dumps([*modules[:2], {**modules[2], "type": "own.Layer"}]))
    else:
        edit_json(folder / "2_Dense/config.json", activation_function="own.Activation")
    with pytest.raises(InputError, match="remote code"):
        extract(model=folder, unit="sentence")
    assert not (tmp_path / "ran").exists()


def test_an_encoder_needs_its_library_and_all_its_weights(extract, encoder, monkeypatch):
    edit_json((folder := encoder()) / "config.json", num_hidden_layers=DEPTH + 1)
    with pytest.raises(InputError, match="no weights for"):
        extract(model=folder, unit="sentence")
    monkeypatch.setattr(extra, "find_spec", lambda name: name != "sentence_transformers")
    with pytest.raises(UserError, match=r"takes sentence-transformers.*pip install"):
        extract(model=folder, unit="sentence")


def test_an_encoder_from_the_hub_is_fetched_whole_and_then_works_offline(extract, encoder, cache, monkeypatch):
    folder = encoder(modules=("Dense", "Normalize"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    # The server knows a file by the last part of its address.
    monkeypatch.setattr("huggingface_hub.file_download.quote", lambda name, **_: name.replace("/", "+"))
    with serving() as server:
        paths = filter(Path.is_file, folder.rglob("*"))
        server.files = {"+".join(path.relative_to(folder).parts): path.read_bytes() for path in paths}
        server.headers |= {"X-Repo-Commit": COMMIT, "X-Error-Code": ""}  # A mirror's bare 404.
        point_hub_at(server.url, monkeypatch)
        extract(name="online", model="hf:org/model", unit="sentence")
    with dead_address() as url:
        point_hub_at(url, monkeypatch)
        [rows] = extract(model="hf:org/model", unit="sentence")
    np.testing.assert_allclose(rows.matrix, encode(folder, SENTENCES), atol=2e-5)


def test_offline_an_encoder_that_is_cached_in_part_is_not_taken_for_a_plain_model(extract, cache, tiny_model):
    cache("org/model", tiny_model("bert"))
    with pytest.raises(UserError, match="No network"):
        extract(model="hf:org/model", unit="sentence")


def test_a_library_older_than_the_extra_allows_is_not_used(monkeypatch):
    extras = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    for name, (major, minor) in extra.LOWEST_VERSIONS.items():
        assert f"{name.replace('_', '-')}>={major}.{minor}" in extras["models"]
    monkeypatch.setattr(extra, "version", {"transformers": "5.15.0.dev0", "sentence_transformers": "5.7.0"}.get)
    extra.require_models()
    with pytest.raises(UserError, match=r"sentence-transformers 6\.3 or later, not 5\.7\.0"):
        extra.require_models("sentence_transformers")
