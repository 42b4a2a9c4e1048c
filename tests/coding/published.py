"""A loopback hub that serves tiny autoencoders in the layouts of SAELens's releases."""

import io
import json
import re
from contextlib import contextmanager
from pathlib import PurePosixPath

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save

from engine.coding.autoencoders.catalogue import named
from tests.coding.data import gaussian
from tests.files.server import serving

BASES, TOP_K = 128, 5


@contextmanager
def loopback_hub(cache):
    with serving() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        settings = {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(cache),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }
        for name, value in settings.items():
            patch.setattr(constants, name, value)
        server.headers["X-Repo-Commit"] = "c0ffee".ljust(40, "0")
        yield server


def publish(hub, patch, source, width=16, tensors=None, **config):
    """Serve saelens:RELEASE/ID. Several loaders know their real sizes, so SAELens is told of the small ones."""
    from sae_lens.loading.pretrained_saes_directory import get_pretrained_saes_directory

    listed = named(source)
    release, tensors = listed.release, random_tensors(width) | (tensors or {})
    sizes = {"d_in": width, "d_sae": len(tensors["W_dec"])}
    sizes |= {"d_out": width} if "transcoder" in release.loader else {}
    theirs = get_pretrained_saes_directory()[release.name]
    patch.setattr(theirs, "config_overrides", {**(theirs.config_overrides or {}), **sizes})
    files = layout(release, listed.id, tensors, config)
    hub.files |= {f"{release.repository}/{name}": _bytes(name, content) for name, content in files.items()}
    return tensors


def random_tensors(width):
    shapes = {"W_enc": (width, BASES), "W_dec": (BASES, width), "W_skip": (width, width), "b_dec": (1, width)}
    shapes |= dict.fromkeys(("b_enc", "b_gate", "r_mag", "threshold"), (1, BASES))
    tensors = {name: np.squeeze(gaussian(*shape, seed)) / 3 for seed, (name, shape) in enumerate(shapes.items())}
    return tensors | {"threshold": abs(tensors["threshold"])}


def layout(release, name, tensors, config):
    """Each file's name and contents. Where only a release's own files name its hook, the id must, or it is made up."""
    path, (width, bases) = release.paths[name], tensors["W_enc"].shape
    found = re.match(r"blocks\.\d+\.(mlp\.)?hook_[a-z]+(_(pre|post|mid|out|in))?", name)
    hook = found[0] if found else "blocks.1.hook_resid_post"
    plain = {key: tensors[key] for key in ("W_enc", "W_dec", "b_enc", "b_dec")}
    jump = plain | {"threshold": tensors["threshold"]}
    linear = {
        "encoder.weight": tensors["W_enc"].T,
        "decoder.weight": tensors["W_dec"].T,
        "encoder.bias": tensors["b_enc"],
        "decoder.bias": tensors["b_dec"],
    }
    match release.loader:
        case "sae_lens":
            own = {"d_in": width, "d_sae": bases, "dtype": "torch.float32", "model_name": release.model}
            own |= {"hook_point": hook, "context_size": 64, "normalize_activations": release.name.endswith("-tm")}
            if "v5" in release.name:
                own |= {"normalize_activations": "layer_norm", "activation_fn_str": "topk"}
                own |= {"activation_fn_kwargs": {"k": TOP_K}}
            return {f"{path}/cfg.json": own | config, f"{path}/sae_weights.safetensors": plain}
        case "connor_rob_hook_z":
            own = {"act_size": width, "dict_size": bases, "act_name": name.replace("hook_z", "attn.hook_z")}
            return {path.removesuffix(".pt") + "_cfg.json": own, path: plain}
        case "gemma_2" | "gemma_2_transcoder":
            return {f"{path}/params.npz": jump}
        case "gemma_3":
            own = {"architecture": "jump_relu", "model_name": release.model, "affine_connection": "affine" in path}
            skip = {"affine_skip_connection": tensors["W_skip"].T} if "affine" in path else {}
            weights = {key.lower(): each for key, each in jump.items()} | skip
            return {f"{path}/config.json": own, f"{path}/params.safetensors": weights}
        case "llama_scope":
            part = {"a": "attn_out", "m": "mlp_out", "r": "resid_post"}[release.name.split("_")[2][-1]]
            own = {"d_model": width, "d_sae": bases, "hook_point_in": f"blocks.1.hook_{part}"}
            own |= {"jump_relu_threshold": 0.3, "dataset_average_activation_norm": {"in": 5.0}}
            return {f"{path}/hyperparams.json": own, f"{path}/checkpoints/final.safetensors": linear}
        case "llama_scope_r1_distill":
            own = {"d_model": width, "expansion_factor": bases // width, "hook_point_in": hook}
            weights = linear | {"log_jumprelu_threshold": np.log(tensors["threshold"])}
            return {f"{path}/config.json": own, f"{path}/sae_weights.safetensors": weights}
        case "dictionary_learning_1":
            kinds = {"gated": "GatedAutoEncoder", "batch_?top": "MatryoshkaBatchTopKSAE", "topk": "AutoEncoderTopK"}
            kind = next((kind for key, kind in kinds.items() if re.search(key, path, re.I)), "AutoEncoder")
            trainer = {"dict_class": kind, "layer": 1, "k": TOP_K, "lm_name": release.model}
            trainer |= {"activation_dim": width, "dict_size": bases}
            weights = {key: each for key, each in linear.items() if key != "decoder.bias"} | {"bias": tensors["b_dec"]}
            if kind == "GatedAutoEncoder":
                weights |= {"mag_bias": weights.pop("encoder.bias"), "gate_bias": tensors["b_gate"]}
                weights |= {"r_mag": tensors["r_mag"], "decoder_bias": weights.pop("bias")}
            elif kind == "MatryoshkaBatchTopKSAE":
                weights = plain | {"threshold": np.float32(0.2)}
            return {f"{path}/config.json": {"trainer": trainer, "buffer": {"ctx_len": 128}}, f"{path}/ae.pt": weights}
        case "deepseek_r1":
            return {path: linear}
        case "goodfire":
            return {path: {key.replace(".", "_linear."): each for key, each in linear.items()}}
        case "qwen_scope":
            return {path: {key: each.T for key, each in plain.items()}}
        case "sparsify":
            weights = {key: linear[key] for key in ("encoder.weight", "encoder.bias")}
            return {
                f"{path}/cfg.json": {"d_in": width, "expansion_factor": bases // width, "k": TOP_K},
                str(PurePosixPath(path).with_name("config.json")): {"model": release.model},
                f"{path}/sae.safetensors": weights | {key: plain[key] for key in ("W_dec", "b_dec")},
            }
        case "mwhanna_transcoder":
            sizes = {"d_model": width, "d_feature": bases, "batch_size": 8_192}
            return {
                "wandb-config.yaml": {key: {"value": value} for key, value in sizes.items()},
                "config.yaml": {"model_name": release.model},
                path: plain | {"W_enc": tensors["W_enc"].T},
            }
        case "mntss_clt_layer_transcoder":
            hooks = {"feature_input_hook": "hook_resid_mid", "feature_output_hook": "hook_mlp_out"}
            encoder = {"W_enc": tensors["W_enc"].T, "b_enc": tensors["b_enc"], "b_dec": tensors["b_dec"]}
            return {
                "config.yaml": {"model_name": "google/gemma-2-2b", **hooks},
                f"W_enc_{path}.safetensors": {f"{key}_{path}": each for key, each in encoder.items()},
                f"W_dec_{path}.safetensors": {f"W_dec_{path}": np.stack([tensors["W_dec"]] * 2, axis=1)},
            }
    return {}


def _bytes(name, content):
    if name.endswith((".json", ".yaml")):
        return json.dumps(content).encode()
    arrays, file = {key: np.array(each, np.float32, order="C") for key, each in content.items()}, io.BytesIO()
    if name.endswith(".safetensors"):
        return save(arrays)
    if name.endswith(".npz"):
        np.savez(file, **arrays)
    else:
        import torch

        torch.save({key: torch.tensor(each) for key, each in arrays.items()}, file)
    return file.getvalue()
