import shutil

import numpy as np
import pytest

from engine.core.errors import ConflictError, InputError, SettingError
from engine.core.progress import Progress
from engine.models import pretrained
from engine.models.extra import kept_model
from engine.models.hardware import choose_hardware
from engine.models.model_files import find_model
from engine.models.prompts import Prompts
from engine.models.tap import Tap
from engine.operations.texts.settings import ExtractSettings
from engine.operations.texts.sources import is_extracted
from engine.rows.source_model import source_model
from engine.store.items import VectorItem
from engine.store.run import rows_of
from sparsekb_tui import Workspace
from tests.models.test_model import load
from tests.models.tiny import SENTENCES, WIDTH, torch, transformers
from tests.samples import perform


@pytest.fixture
def saved_in_half(tiny_model, tmp_path):
    """As Pythia is."""
    folder = shutil.copytree(tiny_model("gpt_neox"), tmp_path / "half")
    transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float16).save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("device", "precision", "exact", "memory", "expected"),
    [
        (None, None, False, 1e9, ("cuda", torch.float32)),
        (None, None, False, 1e4, ("cuda", torch.float16)),
        (None, "bfloat16", True, 1e4, ("cuda", torch.float32)),
        ("cuda:1", "float32", False, 1e4, ("cuda:1", torch.float32)),
        ("cpu", "bfloat16", False, 1e9, ("cpu", torch.bfloat16)),
    ],
)
def test_placement_with_two_pretended_gpus(saved_in_half, monkeypatch, device, precision, exact, memory, expected):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 2)
    monkeypatch.setattr(pretrained, "_memory", lambda _: memory)
    choose_hardware(device, precision)
    place, dtype = pretrained.placement(find_model(str(saved_in_half), Progress()), exact)
    assert (str(place), dtype) == expected


def test_a_wrong_choice_is_explained(tiny_model, tmp_path):
    with pytest.raises(SettingError, match="not “gpu”"):
        Workspace(tmp_path, device="gpu")
    with pytest.raises(SettingError, match="not “int8”"):
        Workspace(tmp_path, precision="int8")
    choose_hardware("cuda:63", None)
    with pytest.raises(SettingError, match=r"finds no “cuda:63”.*cpu"):
        load(tiny_model("gpt2"))


def test_rows_made_in_half_precision_say_so_and_open_in_float32(filled, saved_in_half, text):
    def extract(name, **values):
        perform(filled, "vectors extract", text=str(text), model=str(saved_in_half), name=name, limit=4, **values)
        return filled.item(VectorItem, name)

    choose_hardware(None, "bfloat16")
    half, exact = extract("half"), extract("exact", exact=True)
    assert ["ran in bfloat16" in " ".join(each.facts.notes) for each in (half, exact)] == [True, False]
    assert 0 < np.abs(rows_of(half).matrix[:] - rows_of(exact).matrix[:]).max() < 0.2
    assert kept_model(Tap.from_record(half.facts.tap))._network.whole.dtype == torch.bfloat16
    settings = ExtractSettings.from_values(half.settings)
    assert is_extracted(half, settings)
    choose_hardware(None, "float32")
    with pytest.raises(ConflictError, match="not in float32"):
        is_extracted(half, settings)
    choose_hardware(None, "auto")
    assert source_model(rows_of(half), Progress())._network.whole.dtype == torch.float32


def test_an_overflow_gives_no_rows(tiny_model):
    choose_hardware(None, "float16")
    model = load(tiny_model("llama"), 1)
    model._network.body.layers[0].mlp.up_proj.weight.data *= 1e5
    with pytest.raises(InputError, match="not numbers"):
        model.sentence_rows(SENTENCES)


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_changes_to_a_model_have_the_same_effects_in_half_precision(tiny_model, precision):
    def effects():
        model = load(tiny_model("llama"), 1, with_head=True)
        window = model.splitter.window(model.splitter.ids(SENTENCES[0]))
        prompts = Prompts(model.rerun, [window], np.array([len(window) - 1]))
        rises = prompts.mean_rises(np.eye(2, WIDTH, dtype=np.float32), np.float32([2]))
        return rises, prompts.gradient(np.eye(1, rises.shape[1])), model.surprisals([window], steps=np.negative)[0]

    exact = effects()
    choose_hardware(None, precision)
    for found, expected in zip(effects(), exact, strict=True):
        assert np.linalg.norm(found - expected) < 0.1 * np.linalg.norm(expected)
