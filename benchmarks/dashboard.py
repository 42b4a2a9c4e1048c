"""From a text to each feature's top examples, beside SAELens with SAEDashboard.

    python -m benchmarks.dashboard WORKSPACE KB AUTOENCODER TEXT PEER_PYTHON [--tokens 128000]

AUTOENCODER is a SAELens folder for GPT-2's residual stream. PEER_PYTHON has the package sae-dashboard, which needs an
older transformers than ours. Both sides read the same lines of 127 tokens, and are timed from the start of a process.
The peer caches the model's states, and is asked for top examples alone. See steering_speed.py for its best BLAS.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

LENGTH, TOP = 127, 20


def peer(autoencoder: str, folder: str, dtype: str, features_at_once: str) -> None:
    import torch
    from sae_dashboard.sae_vis_data import SaeVisConfig
    from sae_dashboard.sae_vis_runner import SaeVisRunner
    from sae_lens import SAE, HookedSAETransformer
    from transformers import AutoModelForCausalLM, AutoTokenizer

    sae, name = SAE.load_from_disk(autoencoder, dtype=dtype), "openai-community/gpt2"
    parts = {"hf_model": AutoModelForCausalLM.from_pretrained(name), "tokenizer": AutoTokenizer.from_pretrained(name)}
    model = HookedSAETransformer.from_pretrained_no_processing("gpt2", dtype=dtype, **parts)
    lines = Path(folder, "text.txt").read_text().splitlines()
    tokens = torch.tensor([[50_256, *each] for each in parts["tokenizer"](lines).input_ids])
    config = SaeVisConfig(
        hook_point=sae.cfg.metadata.hook_name,
        features=range(sae.cfg.d_sae),
        minibatch_size_features=int(features_at_once),
        minibatch_size_tokens=16,
        dtype=dtype,
        ignore_positions=[0],
        cache_dir=Path(folder, f"cache-{dtype}"),
    )
    sequences = config.feature_centric_layout.seq_cfg
    sequences.n_quantiles, sequences.top_acts_group_size = 0, TOP
    found = SaeVisRunner(config).run(sae, model, tokens).feature_data_dict.values()
    groups = (each.sequence_data.seq_group_data[0].seq_data for each in found)
    peaks = [max((max(example.feat_acts) for example in group), default=0) for group in groups]
    Path(folder, "peaks.json").write_text(json.dumps(peaks))


def write_lines(text: Path, tokens: int, path: Path) -> None:
    from engine.core.progress import Progress
    from engine.models.model_files import model_finder
    from engine.vectors.token_table import TokenTable

    tokenizer = TokenTable(model_finder("hf:openai-community/gpt2", Progress())).tokenizer
    lines, ids = [], tokenizer.encode(" ".join(text.read_text().split())).ids
    for start in range(0, len(ids), LENGTH):
        if len(tokenizer.encode(line := tokenizer.decode(ids[start : start + LENGTH]).strip())) == LENGTH:
            lines.append(line)
    path.write_text("\n".join(lines[: tokens // (LENGTH + 1)]))
    print(f"{len(lines[: tokens // (LENGTH + 1)]) * (LENGTH + 1):,} tokens")


def timed(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    from engine.coding.examples import Examples
    from engine.store.items import RunItem
    from engine.store.workspace import Workspace

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("workspace", "kb", "autoencoder", "text", "peer_python"):
        parser.add_argument(name)
    parser.add_argument("--tokens", type=int, default=128_000)
    parser.add_argument("--dtypes", nargs="*", default=["float32", "bfloat16"], help="the peer's")
    parser.add_argument("--features-at-once", type=int, default=1_024, help="the peer's")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_lines(Path(arguments.text), arguments.tokens, text := Path(folder, "text.txt"))
        build = [
            sys.executable,
            "-m",
            "sparsekb_tui",
            "--workspace",
            arguments.workspace,
            "build",
            "--kb",
            arguments.kb,
        ]
        build += ["--autoencoder", arguments.autoencoder, "--text", text, "--layout", "lines"]
        began, name = time.time(), Path(folder).name
        whole = timed(*build, "--name", name)
        run = Workspace(Path(arguments.workspace)).item(RunItem, name)
        examples = max(path.stat().st_mtime for path in run.folder.glob("examples-*")) - began
        print(f"Ours: {examples:.1f} s to the examples, and {whole:.1f} s with labels, rules and promoted tokens")
        ours = Examples.load(run.folder).top_values[:, 0] * np.linalg.norm(
            np.load(run.folder / "dictionary.npy"), axis=1
        )
        for dtype in arguments.dtypes:
            given = arguments.autoencoder, folder, dtype, arguments.features_at_once
            seconds = timed(arguments.peer_python, "-P", __file__, "--peer", *given)
            theirs = np.array(json.loads(Path(folder, "peaks.json").read_text()))
            print(
                f"SAEDashboard in {dtype}: {seconds:.1f} s, or {seconds / examples:.1f}× and {seconds / whole:.1f}×. "
                f"The highest activation is within 2% of ours for {np.isclose(theirs, ours, rtol=0.02).mean():.1%}."
            )


if __name__ == "__main__":
    peer(*sys.argv[2:]) if sys.argv[1:2] == ["--peer"] else main()
