import pytest

from engine.models import aliases
from engine.models.hook_names import canonical_hook, is_known_hook, stream_layer
from engine.models.tap import Tap

ALIASES = {
    "gpt2-small": "openai-community/gpt2",
    "distilgpt2": "distilbert/distilgpt2",
    "pythia-70m-deduped": "EleutherAI/pythia-70m-deduped",
    "gemma-2-9b-it": "google/gemma-2-9b-it",
    "qwen3-0.6b": "Qwen/Qwen3-0.6B",
    "Qwen2.5-7B-Instruct": "Qwen/Qwen2.5-7B-Instruct",
    "Llama-3.1-8B-Instruct": "meta-llama/Llama-3.1-8B-Instruct",
    "mistral-7b": "mistralai/Mistral-7B-v0.1",
    "mine/gpt2-small": "mine/gpt2-small",
    "gemma-mine": "gemma-mine",
}


@pytest.mark.parametrize("has_table", [True, False])
def test_common_aliases_need_no_table(monkeypatch, has_table):
    if not has_table:
        monkeypatch.setattr(aliases, "_installed_aliases", dict)
    assert {name: aliases.hub_name(name) for name in ALIASES} == ALIASES


@pytest.mark.skipif(not aliases.find_spec("transformer_lens"), reason="It needs transformer-lens.")
def test_rarer_aliases_come_from_transformer_lens():
    assert aliases.hub_name("Tiny-Stories-1M") == "roneneldan/TinyStories-1M"


def test_a_folder_comes_before_an_alias(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Tap.of("gpt2-small", None).model == "hf:openai-community/gpt2"
    (tmp_path / "gpt2-small").mkdir()
    assert Tap.of("gpt2-small", None).model == str(tmp_path / "gpt2-small")


def test_names_of_one_place_have_one_form():
    places = [
        "blocks.2.hook_resid_post blocks.3.hook_resid_pre blocks.3.hook_in transformer.h.2 model.layers.2.output",
        "blocks.2.hook_resid_pre layers.2.input",
        "blocks.2.attn.hook_z blocks.2.attn.o.hook_in model.layers.2.self_attn.o_proj.input",
        "blocks.2.hook_resid_mid blocks.2.hook_mlp_in blocks.2.ln2.hook_in",
        "blocks.2.mlp.hook_in blocks.2.ln2.hook_out model.layers.2.pre_feedforward_layernorm.output",
        "blocks.2.ln2.hook_normalized",
        "blocks.2.hook_mlp_out",
        "blocks.2.mlp.hook_out layers.2.mlp",
        "hook_embed embed.hook_out",
    ]
    forms = [set(map(canonical_hook, names.split())) for names in places]
    assert [len(each) for each in forms] == [1] * len(places)
    assert len(set.union(*forms)) == len(places)
    assert [stream_layer(names.split()[0]) for names in places[:4]] == [3, 2, None, None]
    assert all(map(is_known_hook, " ".join(places).split()))
    assert not any(map(is_known_hook, ["blocks.2.attn.hook_pattern", "hook_resid_post", "blocks.x.hook_out", ""]))
