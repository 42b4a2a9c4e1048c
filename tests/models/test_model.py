import shutil

import numpy as np
import pytest

from engine.core.errors import InputError, SettingError
from engine.core.progress import Progress
from engine.models import network
from engine.models.context import Context
from engine.models.extra import load_model
from engine.models.tap import Tap
from engine.vectors.passages import whole_words
from tests.models.tiny import DEPTH, POSITIONS, SENTENCES, Plain, edit_json, torch, transformers


def load(folder, *layers, for_sentences=False, with_head=False, **others):
    return load_model(Tap(str(folder), layers, **others), Progress(), for_sentences, with_head)


@pytest.mark.parametrize("layers", [(0, 1), (DEPTH,)])
@pytest.mark.parametrize("kind", ["bert", "roberta", "gpt2", "albert", "t5", "t5 encoder"])
def test_a_word_is_the_mean_of_its_pieces_in_plain_transformers(tiny_model, kind, layers):
    contexts, plain = list(map(whole_words, SENTENCES)), Plain(tiny_model(kind))
    expected = [plain.row(each.sentence, *span, layers) for each in contexts for span in each.spans]
    np.testing.assert_allclose(load(tiny_model(kind), *layers).rows(contexts), expected, atol=2e-5)


@pytest.mark.parametrize("kind", ["bert", "roberta", "gpt2"])
def test_pieces_are_every_position_but_the_special_ones(tiny_model, kind):
    model, states = load(tiny_model(kind), 2), Plain(tiny_model(kind)).states(SENTENCES[3], [2])[0]
    expected = states if kind == "gpt2" else states[1:-1]
    np.testing.assert_allclose(model.rows([model.splitter.pieces(SENTENCES[3])]), expected, atol=2e-5)


def test_a_token_may_be_several_words(tiny_model):
    context = Context.of_tokens(["They", "fished from", "the", "bank"], [1, 3])
    expected = [Plain(tiny_model("bert")).row(context.sentence, *span, [1]) for span in ((5, 16), (21, 25))]
    np.testing.assert_allclose(load(tiny_model("bert"), 1).rows([context]), expected, atol=2e-5)


@pytest.mark.parametrize(
    ("kind", "pool"),
    [("sentence", lambda x: x[0]), ("bert", lambda x: x.mean(axis=0)), ("gpt2", lambda x: x.mean(axis=0))],
)
def test_sentences_are_pooled_as_the_model_says(tiny_model, kind, pool):
    plain = Plain(tiny_model(kind))
    expected = [pool(plain.states(sentence, [DEPTH])[0]) for sentence in SENTENCES]
    np.testing.assert_allclose(load(tiny_model(kind), for_sentences=True).sentence_rows(SENTENCES), expected, atol=2e-5)


@pytest.mark.parametrize("kind", ["bert", "roberta", "gpt2"])
def test_a_long_line_is_windowed_and_every_word_has_its_own_row(tiny_model, kind):
    context = whole_words(" ".join(["the"] * 3 * POSITIONS))
    model, plain = load(tiny_model(kind), 2), Plain(tiny_model(kind))
    rows = model.rows([context])
    assert len(rows) == 3 * POSITIONS
    assert rows.any(axis=1).all()
    # The last word's state is that of a plain call on some end of the line that has context enough.
    ends = [context.sentence[start - (kind != "bert") :] for start, _ in context.spans[-POSITIONS + 4 : -5]]
    candidates = [plain.row(end, len(end) - 3, len(end), [2]) for end in ends]
    assert np.abs(np.array(candidates) - rows[-1]).max(axis=1).min() < 1e-4


def test_layers_above_the_last_wanted_never_run(tiny_model):
    model, calls = load(tiny_model("bert"), 1), []
    for number, block in enumerate(model._network.body.encoder.layer):
        block.output.register_forward_hook(lambda *_, number=number: calls.append(number))
    model.rows([whole_words("Hi")])
    assert calls == [0]


def test_default_layers_suit_the_kind_of_model(tiny_model):
    assert load(tiny_model("bert")).tap.layers == (1, 2, 3)
    assert load(tiny_model("gpt2")).tap.layers == (2,)


def test_hook_points_and_modules_add_up_to_the_residual_stream(tiny_model):
    def at(hook):
        return load(tiny_model("gpt2"), hook=hook).rows([whole_words(SENTENCES[0])])

    before, middle, after = (at(f"blocks.1.hook_resid_{place}") for place in ("pre", "mid", "post"))
    np.testing.assert_allclose(before, load(tiny_model("gpt2"), 1).rows([whole_words(SENTENCES[0])]))
    np.testing.assert_allclose(before + at("blocks.1.hook_attn_out"), middle, atol=1e-5)
    np.testing.assert_allclose(middle + at("blocks.1.hook_mlp_out"), after, atol=1e-5)
    np.testing.assert_allclose(at("transformer.h.1"), after)
    with pytest.raises(SettingError, match=r"h\.0"):
        at("layers.1")


@pytest.mark.parametrize("layer", [1, DEPTH])
def test_loss_is_that_of_transformers_and_follows_a_replacement(tiny_model, layer):
    model = load(tiny_model("gpt2"), layer, with_head=True)
    whole = transformers.AutoModelForCausalLM.from_pretrained(tiny_model("gpt2")).eval()
    ids = [torch.tensor([[0, *Plain(tiny_model("gpt2")).tokenizer(each)["input_ids"]]]) for each in SENTENCES]
    losses = [whole(each, labels=each).loss.item() for each in ids]
    expected = np.average(losses, weights=[each.shape[1] - 1 for each in ids])
    assert model.loss(SENTENCES) == pytest.approx(expected, rel=1e-5)
    assert model.loss(SENTENCES, np.zeros_like) == pytest.approx(expected, rel=1e-5)
    assert model.loss(SENTENCES, np.negative) != pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("needed", "is_used"), [(0.99, True), (1.0, False)])
def test_half_precision_is_used_only_if_it_passes_its_trial(tiny_model, monkeypatch, needed, is_used):
    monkeypatch.setattr(network, "_has_bfloat16", lambda device: True)
    monkeypatch.setattr(network, "MIN_COSINE", needed)
    model, contexts = load(tiny_model("bert"), 2), [whole_words(SENTENCES[0])]
    exact = model.rows(contexts)
    assert bool(model.speed_up(SENTENCES)) == is_used
    assert np.allclose(model.rows(contexts), exact, atol=2e-5) != is_used
    np.testing.assert_allclose(model.rows(contexts), exact, atol=0.2)


def changed_copy(folder, target, **changes):
    shutil.copytree(folder, target)
    edit_json(target / "config.json", **changes)
    return target


def test_code_that_comes_with_a_model_is_never_run(tiny_model, tmp_path):
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    folder = changed_copy(tiny_model("bert"), tmp_path / "own", model_type="own", auto_map=classes)
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="remote code"):
        load(folder)
    assert not (tmp_path / "ran").exists()


def test_missing_weights_and_layers_are_refused(tiny_model, tmp_path):
    with pytest.raises(InputError, match="no weights for"):
        load(changed_copy(tiny_model("bert"), tmp_path / "deeper", num_hidden_layers=DEPTH + 1))
    with pytest.raises(SettingError, match="layers 0 to 3, not 4"):
        load(tiny_model("bert"), 4)
