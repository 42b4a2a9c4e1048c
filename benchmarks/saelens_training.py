"""Train a TopK autoencoder with SAELens on a vector set of one layer of GPT-2, and save it for `build --autoencoder`.

python -m benchmarks.saelens_training WORKSPACE VECTORS FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import torch
from sae_lens import TopKTrainingSAE, TopKTrainingSAEConfig
from sae_lens.config import SAETrainerConfig
from sae_lens.saes.sae import SAEMetadata
from sae_lens.training.sae_trainer import SAETrainer

from benchmarks.saelens_peer import BATCH, DECAY
from engine.store.items import VectorItem
from engine.store.run import rows_of
from engine.store.workspace import Workspace

FEATURES, ACTIVE, ROWS, RATE = 3_072, 32, 1_000_000, 2e-3


def main(folder, name, saved):
    workspace = Workspace(Path(folder))
    rows, random = rows_of(workspace.item(VectorItem, name)), np.random.default_rng(0)
    torch.manual_seed(0)

    def batches():
        while True:
            yield torch.from_numpy(rows.matrix[random.choice(rows.usable, BATCH)].astype(np.float32))

    metadata = SAEMetadata(
        model_name="gpt2",
        hook_name=f"blocks.{rows.origin.tap.layers[0]}.hook_resid_pre",
        model_from_pretrained_kwargs={"center_writing_weights": False},
    )
    shape = TopKTrainingSAEConfig(
        d_in=rows.dimensions,
        d_sae=FEATURES,
        k=ACTIVE,
        use_sparse_activations=True,
        normalize_activations="expected_average_only_in",
        metadata=metadata,
    )
    schedule = SAETrainerConfig(ROWS, BATCH, lr=RATE, lr_end=RATE / 10, lr_decay_steps=int(DECAY * ROWS / BATCH))
    SAETrainer(schedule, TopKTrainingSAE(shape), batches()).fit().save_inference_model(saved)


if __name__ == "__main__":
    main(*sys.argv[1:])
