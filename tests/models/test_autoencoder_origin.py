"""The autoencoder here rebuilds any row exactly, so only the check of where rows come from can refuse them."""

import gc
import weakref

import numpy as np
import pytest

from engine.core.errors import InputError
from engine.store.items import RunItem
from tests.coding.data import save_autoencoder
from tests.models.tiny import DEPTH, WIDTH, edit_json, retrain, torch, transformers
from tests.samples import perform

pretrained = pytest.importorskip("engine.models.pretrained")

LAST = f"blocks.{DEPTH - 1}.hook_resid_post"


@pytest.fixture
def encode(filled, tmp_path):
    """Builds a run with an autoencoder of this configuration, and gives its notes."""

    def run(settings=None, **config):
        atoms = np.vstack([np.eye(WIDTH), -np.eye(WIDTH)])
        folder = save_autoencoder(tmp_path / "sae", atoms, np.zeros(WIDTH), **config)
        name = f"run{len(filled.items(RunItem))}"
        perform(filled, "build", kb="graph", name=name, autoencoder=str(folder), **settings or {"vectors": "x"})
        return " ".join(filled.item(RunItem, name).facts.notes)

    return run


@pytest.mark.parametrize(
    ("place", "same", "others"),
    [
        ({"layers": str(DEPTH)}, ["ln_f"], [LAST, f"h.{DEPTH - 1}"]),
        ({"layers": "1"}, ["blocks.0.hook_resid_post"], ["blocks.0.hook_mlp_out", "blocks.1.attn.hook_z", "h.1"]),
        ({"layers": "0"}, ["blocks.0.hook_resid_pre"], ["hook_embed"]),
        ({"layers": "1-2"}, [], ["blocks.1.hook_resid_pre", "blocks.1.hook_resid_mid"]),
        ({"hook": LAST}, [f"transformer.h.{DEPTH - 1}"], ["ln_f"]),
        ({"hook": "h.1.mlp"}, ["blocks.1.hook_mlp_out"], ["blocks.2.hook_mlp_out", "blocks.1.hook_attn_out", "h.1"]),
        ({"hook": "h.1.ln_2"}, ["blocks.1.ln2.hook_normalized"], ["blocks.2.ln2.hook_normalized"]),
    ],
    ids=str,
)
def test_rows_must_come_from_the_autoencoders_place(extract, encode, lines, place, same, others):
    extract(lines[:12], "gpt2", unit="piece", **place)
    for hook in others:
        with pytest.raises(InputError, match="Wrong layer"):
            encode(hook_name=hook)
    assert all("own encoder" in encode(hook_name=hook) for hook in same)


def test_the_last_layer_of_a_model_with_no_final_normalisation_is_its_last_blocks_output(extract, encode, lines):
    extract(lines[:12], "bert", unit="piece", layers=str(DEPTH))
    assert "own encoder" in encode(hook_name=f"encoder.layer.{DEPTH - 1}")


def test_a_model_from_the_hub_passes_under_any_of_its_names_and_no_other(extract, encode, cache, lines, own_model):
    cache("gpt2", own_model)
    retrain(own_model)
    cache("someone/gpt2", own_model)
    extract(lines[:12], model=f"hf:gpt2@{'a' * 40}", unit="piece", layers="1")
    for name in ("gpt2-small", "openai-community/gpt2"):
        assert "not checked" not in encode(model_name=name)
    for name in ("gpt2-medium", "pythia-70m", "someone/gpt2", "anything", str(own_model)):
        with pytest.raises(InputError, match="Wrong model"):
            encode(model_name=name)


def test_a_folder_passes_if_it_holds_the_model(extract, encode, cache, lines, own_model, tmp_path):
    snapshot = cache("openai-community/gpt2", own_model)
    transformers.AutoModel.from_pretrained(snapshot).save_pretrained(own_model)  # The same weights in other bytes.
    extract(lines[:12], model=own_model, unit="piece", layers="1")
    assert "not checked" not in encode(model_name="gpt2-small")
    retrain(snapshot)
    with pytest.raises(InputError, match="Wrong model"):
        encode(model_name="gpt2-small")
    (snapshot / "model.safetensors").unlink()
    assert "same weights was not checked" in encode(model_name="gpt2-small")
    edit_json(snapshot / "config.json", n_layer=DEPTH + 1)
    with pytest.raises(InputError, match="Wrong model"):
        encode(model_name="gpt2-small")


def test_the_user_may_name_a_model_that_the_hub_does_not_know(encode, cache, text, own_model, tiny_model):
    settings = {"text": str(text), "model": str(own_model)}
    assert "not checked" in encode(settings, model_name="gelu-1l")
    cache("org/other", tiny_model("roberta")).joinpath("model.safetensors").unlink()
    with pytest.raises(InputError, match="Wrong model"):
        encode(settings, model_name="org/other")


def test_a_build_from_text_frees_the_model_before_it_loads_it_again(encode, text, own_model, monkeypatch):
    load, weights, alive = pretrained.load_network, [], []

    def watched(*given):
        alive.append(sum(each() is not None for each in weights))
        network = load(*given)
        weights.extend(map(weakref.ref, network.parameters()))
        return network

    monkeypatch.setattr(pretrained, "load_network", watched)
    gc.disable()
    try:
        encode({"text": str(text)}, model_name=str(own_model))
    finally:
        gc.enable()
    assert alive == [0, 0]


@pytest.mark.parametrize(
    "stage", ["transformers.AutoModelForCausalLM.from_pretrained", "engine.models.model.Model.loss"]
)
def test_a_run_outlives_a_lack_of_memory_for_its_loss(extract, encode, lines, monkeypatch, stage):
    extract(lines[:12], "gpt2", unit="piece", layers="1")
    for allocate in (bytearray, torch.empty):
        monkeypatch.setattr(stage, lambda *_, allocate=allocate, **__: allocate(1 << 60))
        assert "not enough memory" in encode()
