"""A sentence encoder's own output, as sentence-transformers defines it. Importing this loads that library."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device

from engine.core.arrays import Floats, Ints
from engine.core.progress import Progress
from engine.models.context import Context
from engine.models.model import Model, Part
from engine.models.model_files import ModelFiles
from engine.models.pretrained import SAFELY, load_network, loading, needs_own_code
from engine.models.tap import ENCODER, Tap
from engine.models.windows import by_length


class SentenceEncoder(Model):
    """Unless the tap's pooling is `ENCODER`, it gives the states of its network like any other model."""

    def __init__(self, tap: Tap, files: ModelFiles, device: torch.device, dtype: torch.dtype) -> None:
        self._encoder = encoder = _load(files, device, dtype)
        super().__init__(replace(tap, pooling=ENCODER), files, encoder.transformers_model, for_sentences=True)
        self._prompt = encoder.prompts.get(encoder.default_prompt_name) or ""
        self.own_length = int(encoder.max_seq_length)
        encoder.max_seq_length = tap.window or self.own_length
        self._encoder_dimensions = self._encode((np.arange(1), self._features(["It did."])))[1].shape[2]

    @property
    def dimensions(self) -> int:
        return int(self._encoder_dimensions) if self.tap.pooling == ENCODER else super().dimensions

    @property
    def window(self) -> int:
        return int(self._encoder.max_seq_length) if self.tap.pooling == ENCODER else super().window

    def piece_counts(self, sentences: Sequence[str]) -> Ints:
        if self.tap.pooling != ENCODER or not sentences:
            return super().piece_counts(sentences)
        texts, wanted = [self._prompt + each for each in sentences], {"return_attention_mask": False, "verbose": False}
        return np.array([len(ids) for ids in self._encoder.tokenizer(texts, **wanted)["input_ids"]], int)

    def row_sets(
        self, contexts: Sequence[Context], progress: Progress | None, by_sentence: bool = False, by_layer: bool = False
    ) -> Floats:
        if self.tap.pooling != ENCODER:
            return super().row_sets(contexts, progress, by_sentence, by_layer)
        sentences = [each.sentence for each in contexts]
        lengths = self.piece_counts(sentences).clip(1, self.window)
        batches = list(by_length(lengths, np.arange(len(lengths)), self._batch_slots))
        # Made as they are asked for, on this thread alone, since a tokenizer keeps state between calls.
        inputs: Iterator[Any] = ((rows, self._features([sentences[row] for row in rows])) for rows in batches)
        return self._summed(self._encode, inputs, len(batches), (1, len(sentences)), progress)

    def _features(self, sentences: list[str]) -> Any:
        return batch_to_device(self._encoder.preprocess(sentences, prompt=self._prompt or None), self._encoder.device)

    def _encode(self, batch: tuple[Ints, Any]) -> Part:
        rows, features = batch
        with torch.inference_mode(), self._network.precision():
            output = self._encoder(features)["sentence_embedding"][:, : self._encoder.truncate_dim]
        return rows, output.float().cpu().numpy()[None], len(rows)


def _load(files: ModelFiles, device: torch.device, dtype: torch.dtype) -> Any:
    files.fetch_encoder()
    # sentence-transformers does not say when weights are missing. In their saved type they are only mapped.
    load_network(files, "auto")
    logging.getLogger("sentence_transformers").setLevel(logging.ERROR)
    with loading(files):
        options = {"dtype": dtype, "weights_only": True}
        encoder = SentenceTransformer(str(files.folder), device=str(device), model_kwargs=options, **SAFELY)
    # It would put tanh in place of an activation function that is not PyTorch's.
    for module in json.loads((files.folder / "modules.json").read_bytes()):
        path = files.folder / module["path"] / "config.json"
        config = json.loads(path.read_bytes()) if module["type"].endswith(".Dense") else {}
        if not config.get("activation_function", "torch.").startswith("torch."):
            raise needs_own_code(files)
    return encoder.eval()
