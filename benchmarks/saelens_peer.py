"""A TopK autoencoder trained by SAELens, at the settings that are fastest and best for it on a processor."""

import time
import warnings
from collections.abc import Iterator

import numpy as np
import torch
from sae_lens import TopKTrainingSAE, TopKTrainingSAEConfig
from sae_lens.config import SAETrainerConfig
from sae_lens.training.sae_trainer import SAETrainer

from engine.core.arrays import Floats

BATCH = 1_024
# The learning rate falls to 0 over this last share of the steps, as SAELens's own examples have it.
DECAY = 0.2


def train_topk(
    training: Floats, test: Floats, bases: int, nonzeros: int, rate: float, rows: int
) -> tuple[float, Floats]:
    """The CPU seconds of training on so many rows of length 1, and the reconstruction of the test rows."""
    warnings.filterwarnings("ignore", "Sparse invariant checks")
    torch.manual_seed(0)
    # What SAELens's "expected_average_only_in" would find, at no cost to it.
    scale = training.shape[1] ** 0.5

    def batches() -> Iterator[torch.Tensor]:
        random = np.random.default_rng(0)
        while True:
            order = random.permutation(len(training))
            for start in range(0, len(order) - BATCH + 1, BATCH):
                yield torch.from_numpy(training[order[start : start + BATCH]]) * scale

    shape = TopKTrainingSAEConfig(d_in=training.shape[1], d_sae=bases, k=nonzeros, use_sparse_activations=True)
    schedule = SAETrainerConfig(rows, BATCH, lr=rate, lr_end=rate / 10, lr_decay_steps=int(DECAY * rows / BATCH))
    start = time.process_time()
    autoencoder = SAETrainer(schedule, TopKTrainingSAE(shape), batches()).fit()
    seconds = time.process_time() - start
    with torch.no_grad():
        return seconds, autoencoder(torch.from_numpy(test) * scale).numpy() / scale
