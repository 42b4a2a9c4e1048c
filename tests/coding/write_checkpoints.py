"""Tiny checkpoints written by sae-lens and eai-sparsify themselves, each with the library's own answers.

    python -m tests.coding.write_checkpoints tests/coding/checkpoints

Those two take minutes to install, so the tests read a stored copy. Where they are installed, a test runs this too.
"""

import json
import sys
from pathlib import Path

import numpy as np
import sae_lens
import sparsify
import torch
from sae_lens.loading.pretrained_sae_loaders import handle_config_defaulting

DIMENSIONS, BASES, K = 6, 20, 3
SHAPE = {"d_in": DIMENSIONS, "d_sae": BASES}
ROWS = torch.from_numpy(np.random.default_rng(0).normal(0.3, 1, (16, DIMENSIONS)).astype(np.float32))
OLD = {**SHAPE, "dtype": "torch.float32", "model_name": "gpt2-small"}


def scrambled(model):
    """Fresh models have zero biases and tied weights, which would hide mistakes."""
    for name, tensor in model.state_dict().items():
        tensor.normal_(0, 0.6)
        if name.endswith("threshold") and not name.startswith("log"):
            tensor.abs_().add_(0.2)
    return model


def save_answers(folder, codes, rebuilt):
    np.save(folder / "answers.npy", torch.hstack([ROWS, codes.float(), rebuilt.float()]).numpy())


def answer_as_saelens(folder, loaded_from=None):
    model = sae_lens.SAE.load_from_disk(loaded_from or folder, dtype="float32")
    save_answers(folder, codes := model.encode(ROWS), model.decode(codes))


def write_saelens(root):
    models = {
        "relu": sae_lens.StandardSAE(sae_lens.StandardSAEConfig(**SHAPE, apply_b_dec_to_input=False)),
        "layer-norm": sae_lens.StandardSAE(sae_lens.StandardSAEConfig(**SHAPE, normalize_activations="layer_norm")),
        "topk": sae_lens.TopKSAE(sae_lens.TopKSAEConfig(**SHAPE, k=K, dtype="bfloat16")),
        "topk-rescaled": sae_lens.TopKSAE(sae_lens.TopKSAEConfig(**SHAPE, k=K, rescale_acts_by_decoder_norm=True)),
        "jumprelu": sae_lens.JumpReLUSAE(
            sae_lens.JumpReLUSAEConfig(**SHAPE, normalize_activations="constant_norm_rescale")
        ),
        "gated": sae_lens.GatedSAE(sae_lens.GatedSAEConfig(**SHAPE)),
    }
    for name, model in models.items():
        scrambled(model).save_model(root / name)
        answer_as_saelens(root / name)

    batch = scrambled(sae_lens.BatchTopKTrainingSAE(sae_lens.BatchTopKTrainingSAEConfig(**SHAPE, k=K)))
    batch.save_inference_model(root / "batchtopk")
    answer_as_saelens(root / "batchtopk")
    batch.save_model(root / "batchtopk-in-training")
    answer_as_saelens(root / "batchtopk-in-training", root / "batchtopk")

    # The flat configurations of releases before 6.0, which today's still reads.
    old_topk = {"hook_name": "blocks.1.hook_resid_post", "activation_fn_str": "topk", "activation_fn_kwargs": {"k": K}}
    for name, config in {"old-relu": {"hook_point": "blocks.1.hook_resid_pre"}, "old-topk": old_topk}.items():
        scrambled(models["relu"]).save_model(root / name)
        (root / name / "cfg.json").write_text(json.dumps(OLD | config))
        answer_as_saelens(root / name)


def write_gemma_scope(folder):
    """Its arrays, with the configuration that SAELens gives them."""
    loaders = sae_lens.loading.pretrained_sae_loaders
    config = loaders.get_gemma_2_config_from_hf("gemma-scope-2b-pt-res", "layer_3/width_16k", "cpu", False, SHAPE)
    model = scrambled(sae_lens.SAE.from_dict(handle_config_defaulting(config)))
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "params.npz", **{name: tensor.numpy() for name, tensor in model.state_dict().items()})
    save_answers(folder, codes := model.encode(ROWS), model.decode(codes))


def write_sparsify(folder):
    model = scrambled(sparsify.SparseCoder(DIMENSIONS, sparsify.SparseCoderConfig(num_latents=BASES, k=K)))
    model.save_to_disk(folder)
    values, features, _ = model.encode(ROWS)
    save_answers(folder, torch.zeros(len(ROWS), BASES).scatter(1, features, values), model.decode(values, features))


def write_all(root):
    torch.manual_seed(0)
    with torch.no_grad():
        write_saelens(root)
        write_gemma_scope(root / "gemma-scope")
        write_sparsify(root / "sparsify")


if __name__ == "__main__":
    write_all(Path(sys.argv[1]))
