"""Tiny runs of several families, each with a plain PyTorch loop that changes one layer through a hook."""

from dataclasses import dataclass

import numpy as np
import torch
import transformers

from engine.store.items import RunItem
from engine.store.run import Run
from tests import contexts
from tests.coding.data import gaussian, save_autoencoder
from tests.models.tiny import WIDTH, save_model
from tests.samples import perform

LINES = [" ".join(filter(str.isalnum, tokens)).lower() for tokens in contexts.invent()[0][::6]]
LEARNED = {"method": "kmeans", "bases": 10, "penalty": 0.05, "learned_per_word": 12}


@dataclass
class Family:
    kind: str
    # Where the rows are: for `vectors extract`, and as the module whose output they are.
    place: dict
    module: str
    # The settings of the build, or else the autoencoder's way of normalising.
    build: dict | str


FAMILIES = {
    "gpt2": Family("gpt2", {"layers": "2", "unit": "piece"}, "transformer.h.1", LEARNED),
    "llama": Family(
        "llama",
        {"hook": "blocks.1.hook_mlp_out", "unit": "word"},
        "model.layers.1.mlp",
        LEARNED | {"unit_length": False, "whiten": True},
    ),
    "neox": Family("gpt_neox", {"layers": "1", "unit": "piece"}, "gpt_neox.layers.0", "layer_norm"),
    "gemma": Family("gemma2", {"layers": "1", "unit": "piece"}, "model.layers.0", "constant_norm_rescale"),
    "bloom": Family("bloom", {"layers": "3", "unit": "piece"}, "transformer.ln_f", LEARNED | {"centre": False}),
    "masked": Family("masked", {"layers": "2", "unit": "piece"}, "bert.encoder.layer.1", LEARNED),
}


class Hooked:
    """Builds the family's run, and runs its model one window at a time through every layer."""

    def __init__(self, workspace, folder, name):
        self.workspace, self.name, self.family = workspace, name, FAMILIES[name]
        self.folder = save_model(folder / name, self.family.kind, LINES)
        (folder / "text.txt").write_text("\n".join(LINES))
        source = {"text": folder / "text.txt", "model": self.folder, "exact": True}
        perform(workspace, "vectors extract", name=name, **source, **self.family.place)
        if isinstance(build := self.family.build, str):
            atoms, mean = gaussian(12, WIDTH), 0.1 * gaussian(1, WIDTH)[0]
            saved = save_autoencoder(folder / f"{name}-sae", atoms, mean, normalize_activations=build)
            build = {"autoencoder": saved, "check_fit": False}
        perform(workspace, "build", vectors=name, kb="graph", name=name, **build)
        self.run = Run(workspace, workspace.item(RunItem, name))
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(self.folder)
        kind = transformers.AutoModelForMaskedLM if name == "masked" else transformers.AutoModelForCausalLM
        self.model = kind.from_pretrained(self.folder).eval()

    def ask(self, command, **values):
        return {table.key: table for table in perform(self.workspace, command, run=self.name, **values)}

    def ids(self, text):
        return [self.tokenizer.bos_token_id] * (self.name != "masked") + self.tokenizer(text)["input_ids"]

    def step(self, state, direction):
        """What adding a direction to a state's row adds to the state, worked out for each way of scaling."""
        if self.family.build == "layer_norm":
            return direction * (state.std(ddof=1) + 1e-5)
        if self.family.build == "constant_norm_rescale":
            return direction * np.linalg.norm(state) / WIDTH**0.5
        if self.family.build.get("whiten"):
            return np.linalg.solve(self.run.transform.whitening, direction)
        return direction * np.linalg.norm(state - (0 if self.run.transform.mean is None else self.run.transform.mean))

    def logits(self, ids, change=lambda states: None):
        """`change` alters the layer's states, positions × dimensions, in place. They are kept as `states`."""

        def hook(module, arguments, output):
            states = (output[0] if isinstance(output, tuple) else output)[0].numpy()
            self.states = states.copy()
            change(states)

        with torch.no_grad(), self.model.get_submodule(self.family.module).register_forward_hook(hook):
            return self.model(torch.tensor([ids])).logits[0].numpy()

    def adding(self, direction, positions):
        def change(states):
            for position in range(len(states))[positions]:
                states[position] += self.step(states[position], direction)

        return change
