"""A transcoder made of a tiny model's own MLP, with ReLU, predicts that MLP exactly."""

import re
import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import log_softmax

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.operations.effects.live_run import LiveRun
from engine.store.items import RunItem
from engine.store.promoted import CONTEXTS
from engine.store.run import Run
from engine.store.workspace import Workspace
from tests.coding.data import gaussian, save_autoencoder, unit
from tests.models.hooked import LINES, Family, Hooked
from tests.models.test_effects import PROMPT, windows_of
from tests.models.tiny import WIDTH, edit_json, save_model, transformers
from tests.samples import perform


class Transcoded(Hooked):
    """It reads inside the norm before the MLP, and has further features that undo what its skip connection adds."""

    def __init__(self, workspace, folder):
        self.workspace, self.name, self.family = workspace, "tc", Family("gpt2", {}, "transformer.h.1.mlp", {})
        self.folder = save_model(folder / "model", "gpt2", LINES)
        edit_json(self.folder / "config.json", activation_function="relu")
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(self.folder)
        self.model = transformers.AutoModelForCausalLM.from_pretrained(self.folder).eval()
        mlp = {name: each.numpy() for name, each in self.model.transformer.h[1].mlp.state_dict().items()}
        skip, signs = gaussian(WIDTH, WIDTH) / 9, np.vstack([np.eye(WIDTH), -np.eye(WIDTH)])
        self.tensors = {
            "W_enc": np.hstack([mlp["c_fc.weight"], signs.T]),
            "b_enc": np.r_[mlp["c_fc.bias"], np.zeros(len(signs))],
            "W_dec": np.vstack([mlp["c_proj.weight"], -signs @ skip.T]),
            "b_dec": mlp["c_proj.bias"],
            "W_skip": skip,
        }
        (folder / "text.txt").write_text("\n".join(LINES[:30]))
        self.build(folder / "sae", "tc", self.tensors, text=folder / "text.txt")
        self.run = Run(workspace, workspace.item(RunItem, "tc"))

    def build(self, folder, name, tensors, output="blocks.1.hook_mlp_out", **settings):
        config = {"architecture": "skip_transcoder", "model_name": str(self.folder), "hook_name_out": output}
        save_autoencoder(folder, tensors["W_dec"], tensors["b_dec"], hook_name="blocks.1.ln2.hook_normalized", **config)
        arrays = {key: np.ascontiguousarray(each, np.float32) for key, each in tensors.items()}
        save_file(arrays, folder / "sae_weights.safetensors")
        return perform(self.workspace, "build", autoencoder=folder, kb="graph", name=name, **settings)

    def step(self, state, direction):
        return direction


@pytest.fixture(scope="module")
def plain(tmp_path_factory, filled_folder):
    folder = tmp_path_factory.mktemp("transcoder")
    return Transcoded(Workspace(shutil.copytree(filled_folder, folder / "workspace")), folder)


def test_its_fit_and_loss_are_of_the_output(plain, tmp_path):
    facts = plain.run.item.facts
    intact, rebuilt, zeroed = re.findall(r"\d+\.\d{3}", facts.notes[-1])
    assert intact == rebuilt != zeroed and facts.explained_variance == pytest.approx(1, abs=1e-4)
    with pytest.raises(InputError, match=r"variance at blocks\.2\.hook_mlp_out unexplained"):
        plain.build(tmp_path, "other", plain.tensors, "blocks.2.hook_mlp_out", vectors="tc")
    [made] = plain.build(tmp_path, "spread", plain.tensors, None, vectors="tc")
    assert "no one known place" in " ".join(made.notes)
    with pytest.raises(InputError, match="no one known place"):
        perform(plain.workspace, "steer", run="spread", prompt=PROMPT, bases=[1])


def test_a_firing_is_taken_from_the_output(plain):
    ids, answer = plain.ids(PROMPT), plain.ask("attribute", prompt=PROMPT, top=5)
    target = answer["next"].rows[0]["token_id"]
    for row in answer["firings"].rows:
        step = -row["activation"] * plain.tensors["W_dec"][row["base"]]
        change = plain.adding(step, slice(row["position"] + 1, row["position"] + 2))
        intact, changed = (log_softmax(plain.logits(ids, *each)[-1])[target] for each in ([], [change]))
        assert row["effect"] == pytest.approx(intact - changed, abs=1e-4)
    assert len(answer["firings"].rows) == 10 and answer["totals"].rows[3]["effect"] == pytest.approx(0, abs=1e-4)


def test_promoting_and_steering_add_at_the_output(plain):
    atom, rises = plain.tensors["W_dec"][3:4], []
    for ids, place in windows_of(LiveRun(plain.run, Progress()).contexts(CONTEXTS)):

        def change(states, place=place):
            states[place] += unit(atom)[0] * np.linalg.norm(states[place]) / 2

        rises.append((plain.logits(ids, change) - plain.logits(ids))[place])
    expected, rows = np.mean(rises, axis=0) - np.mean(rises), plain.ask("base", base=3)["promotes"].rows
    assert [row["effect"] for row in rows] == pytest.approx(expected[[row["token_id"] for row in rows]], abs=1e-4)

    ids = plain.ids(PROMPT)
    for _ in range(3):
        ids.append(int(plain.logits(ids, plain.adding(9 * atom[0], slice(1, None)))[-1].argmax()))
    said = plain.ask("steer", prompt=PROMPT, bases=[3], strength=9, tokens=3, temperature=0)["continuations"].rows
    assert said[1]["text"] == plain.tokenizer.decode(ids[-3:]) != said[0]["text"]


def test_nothing_takes_its_atoms_for_directions_among_the_rows(plain, tmp_path):
    first, second = LINES[0].split()[:2]
    with pytest.raises(InputError, match="Not for a transcoder"):
        plain.ask("edit", remove=[1], name="edited")
    assert "cosine of the two codes" in " ".join(plain.ask("why", first=first, second=second)["why"].notes)
    assert plain.ask("base", base=3)["nearest"].title == "Nearest to its encoder"
    [row] = perform(plain.workspace, "evaluate", runs="tc", table="sparsity")[0].rows
    assert row.get("error") is None and row["explained_variance"] == pytest.approx(1, abs=1e-4)
    assert "transcoder" in " ".join(perform(plain.workspace, "evaluate", runs="tc", table="overlap")[0].notes)
    plain.ask("export", folder=tmp_path)
    assert np.load(tmp_path / "skip.npy") == pytest.approx(plain.tensors["W_skip"].T)
    assert (tmp_path / "output-bias.npy").exists() and not (tmp_path / "mean.npy").exists()
