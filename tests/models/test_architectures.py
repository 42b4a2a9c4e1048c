"""Each kind of model, and each place in one, against plain `transformers` or arithmetic on its weights."""

import shutil
from contextlib import ExitStack
from itertools import islice

import numpy as np
import pytest

from engine.core.errors import InputError, SettingError
from engine.models.generation import continued
from engine.models.sites import named_site
from tests.models.test_model import changed_copy, load
from tests.models.tiny import DEPTH, SENTENCES, WIDTH, Plain, retrain, torch, transformers


def rows(model):
    return model.rows([model.splitter.pieces(each) for each in SENTENCES[:3]])


def plain_rows(folder, layer):
    plain = Plain(folder)
    plain.start = [0]
    return np.concatenate([plain.states(each, [layer])[0] for each in SENTENCES[:3]])


@pytest.mark.parametrize("kind", ["bloom", "mamba", "gemma3", "rwkv"])
def test_a_language_model_gives_its_layer_and_writes_its_own_text(tiny_model, kind):
    model = load(tiny_model(kind), with_head=True)
    assert model.is_language_model
    assert model.tap.layers == (2,)
    np.testing.assert_allclose(rows(model), plain_rows(tiny_model(kind), 2), atol=1e-4)
    whole = transformers.AutoModelForCausalLM.from_pretrained(tiny_model(kind)).eval()
    window = model.splitter.window(model.splitter.ids(SENTENCES[0]))
    written = [int(each[0]) for each in islice(continued(model.rerun, [window], np.zeros_like, 1, 0, 0), 5)]
    assert whole(torch.tensor([window + written])).logits[0, -6:-1].argmax(dim=1).tolist() == written


def test_what_a_model_looks_at_decides_whether_it_is_causal(tiny_model, tmp_path):
    assert not load(tiny_model("t5 encoder")).is_language_model
    assert load(changed_copy(tiny_model("bert"), tmp_path / "a", is_decoder=True)).is_language_model
    both_ways = changed_copy(tiny_model("gemma3_text"), tmp_path / "b", use_bidirectional_attention=True)
    assert not load(both_ways).is_language_model


def test_an_encoder_saved_alone_has_no_head(tiny_model):
    with pytest.raises(InputError, match="no layer that predicts"):
        load(tiny_model("t5 encoder"), with_head=True)


def test_attention_scores_are_capped_as_the_model_says(tiny_model, tmp_path):
    folder = changed_copy(tiny_model("gemma2"), tmp_path / "a", attn_logit_softcapping=0.1, query_pre_attn_scalar=1)
    np.testing.assert_allclose(rows(load(folder, 2)), plain_rows(folder, 2), atol=1e-4)


@pytest.fixture
def trained(tiny_model, tmp_path):
    """Its norms have weights other than 1."""

    def make(kind):
        retrain(folder := shutil.copytree(tiny_model(kind), tmp_path / kind))
        return load(folder, 1, with_head=True).rerun.network

    return make


def states_at(network, *names):
    seen = {}
    with ExitStack() as stack:
        for name in names:
            site = named_site(network.body, DEPTH, name)
            stack.enter_context(site.watch(lambda states, name=name: seen.setdefault(name, states)))
        network.whole(torch.tensor([[0, 70, 80, 90]]))
    return [seen[name] for name in names]


def in_block(network, names):
    return states_at(network, *(f"blocks.1.{name}" for name in names.split()))


def close(found, expected):
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", ["gpt2", "llama", "gpt_neox", "gemma3", "bloom", "olmo2"])
def test_what_a_blocks_parts_write_adds_up_to_its_output(trained, kind):
    before, attention, mlp, after = in_block(trained(kind), "hook_in hook_attn_out hook_mlp_out hook_resid_post")
    close(before + attention + mlp, after)


def test_points_inside_gpt2s_block(trained):
    names = "hook_resid_pre attn.hook_z hook_mlp_in ln2.hook_normalized mlp.hook_in mlp.hook_pre mlp.hook_post"
    before, heads, middle, normalized, entering, pre, post = in_block(network := trained("gpt2"), names)
    block = network.body.h[1]
    close(middle, before + heads @ block.attn.c_proj.weight + block.attn.c_proj.bias)
    close(normalized, torch.nn.functional.layer_norm(middle, (WIDTH,)))
    close(entering, normalized * block.ln_2.weight + block.ln_2.bias)
    close(pre, entering @ block.mlp.c_fc.weight + block.mlp.c_fc.bias)
    close(post, torch.nn.functional.gelu(pre, approximate="tanh"))


def test_points_inside_gemmas_block_and_not_its_vision_tower(trained):
    network = trained("gemma3")
    text, names = network.body.language_model, "hook_resid_mid ln2.hook_normalized ln2.hook_out attn.hook_z"
    middle, normalized, entering, heads = in_block(network, names)
    close(normalized, middle / middle.square().mean(-1, keepdim=True).sqrt())
    close(entering, normalized * (1 + text.layers[1].pre_feedforward_layernorm.weight))
    modules = "model.layers.1.pre_feedforward_layernorm.output", "model.layers.1.self_attn.o_proj.input"
    close(states_at(network, *modules), [entering, heads])
    close(states_at(network, "hook_embed")[0][0], text.embed_tokens.weight[[0, 70, 80, 90]] * WIDTH**0.5)


@pytest.mark.parametrize(("kind", "offset"), [("gpt2", 0), ("gemma2", 1)])
def test_a_change_inside_a_norm_passes_through_its_weights(trained, kind, offset):
    network, step = trained(kind), torch.linspace(-1, 1, WIDTH)
    (before,), site = in_block(network, "mlp.hook_in"), named_site(network.body, DEPTH, "blocks.1.ln2.hook_normalized")
    with site.watch(lambda states: states + step):
        close(in_block(network, "mlp.hook_in")[0], before + step * (site.module.weight + offset))


@pytest.mark.parametrize(
    ("kind", "hook"),
    [("gpt_neox", "blocks.1.hook_resid_mid"), ("gpt2", "blocks.3.hook_out"), ("gpt2", "blocks.1.attn.hook_pattern")],
)
def test_a_point_that_is_not_there_is_refused(tiny_model, kind, hook):
    with pytest.raises(SettingError, match="has no"):
        load(tiny_model(kind), hook=hook)


@pytest.mark.parametrize("hook", ["blocks.1.hook_out", "blocks.1.mlp.hook_pre", "blocks.1.mlp.hook_post"])
def test_packed_weights_give_the_same_rows(tiny_model, hook):
    model = load(tiny_model("gpt2"), hook=hook)
    expected = rows(model)
    assert model.speed_up(SENTENCES, exact=True) == []
    np.testing.assert_allclose(rows(model), expected, atol=2e-5)
