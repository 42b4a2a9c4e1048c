"""Build a run from ten million stand-in tokens and 32,768 features, and follow its memory and disk stage by stage.

    python -m benchmarks.streaming WORKSPACE KB FOLDER TEXT [--tokens 10000000] [--width 768]

The stand-ins are written to FOLDER unless they are there. The text repeats the lines of TEXT with a fifth of their
words replaced, so that it has as many rare words as a real one. The model is GPT-2's token table under one random
block, and the autoencoder's features are its states of random tokens.
"""

import argparse
import json
import resource
import threading
import time
from pathlib import Path

import numpy as np
import psutil

from engine.core.arrays import unit_rows
from engine.core.progress import Progress
from engine.operations.runs.building import build
from engine.operations.runs.settings import BuildSettings
from engine.store.workspace import Workspace

FEATURES, ACTIVE, GPT2 = 32_768, 32, "openai-community/gpt2"


def write_stand_ins(folder: Path, source: Path, tokens: int, width: int) -> None:
    import torch
    import transformers
    from safetensors.numpy import save_file

    (folder / "autoencoder").mkdir(parents=True)
    random, tokenizer = np.random.default_rng(0), transformers.AutoTokenizer.from_pretrained(GPT2)
    lines = [line.split() for line in source.read_text().splitlines() if line.strip()]
    known = sorted({word for line in lines for word in line if word.isalpha()})
    random.shuffle(known)
    with (folder / "text.txt").open("w") as file:
        while tokens > 0:
            words = list(lines[random.integers(len(lines))])
            for place in np.flatnonzero(random.random(len(words)) < 0.2):
                rank = int(10 * len(known) * random.random() ** 20)
                words[place] = known[rank % len(known)] + (known[rank // len(known)][:3] if rank >= len(known) else "")
            tokens -= len(tokenizer.backend_tokenizer.encode(line := " ".join(words)))
            print(line, file=file)

    torch.manual_seed(0)
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=2, n_embd=width, n_head=4)).eval()
    model.transformer.wte.weight.data = transformers.AutoModel.from_pretrained(GPT2).wte.weight.data[:, :width].clone()
    model.tie_weights()
    for each in (model, tokenizer):
        each.save_pretrained(folder / "model")
    ids = torch.tensor(tokenizer.encode((folder / "text.txt").open().read(2_000_000)))
    # Common tokens have more features, as in a real autoencoder.
    seen, counts = ids.unique(return_counts=True)
    ids = seen[torch.multinomial(counts**0.5, FEATURES, replacement=True)].reshape(-1, 64)
    with torch.no_grad():
        rows = model.transformer(ids, output_hidden_states=True).hidden_states[1].reshape(FEATURES, width).numpy()
    atoms = unit_rows(rows - rows.mean(axis=0))
    tensors = {"W_enc": atoms.T, "W_dec": atoms / 16, "b_enc": np.zeros(FEATURES), "b_dec": rows.mean(axis=0)}
    arrays = {name: np.ascontiguousarray(each, np.float32) for name, each in tensors.items()}
    save_file(arrays, folder / "autoencoder" / "sae_weights.safetensors")
    place = {"hook_name": "blocks.1.hook_resid_pre", "model_from_pretrained_kwargs": {"center_writing_weights": False}}
    config = {"architecture": "topk", "k": ACTIVE, "d_in": width, "d_sae": FEATURES, **place}
    (folder / "autoencoder" / "cfg.json").write_text(json.dumps(config))


def follow(progress: Progress, folder: Path, peaks: dict[str, np.ndarray]) -> None:
    """For each stage: seconds, and the most memory without and with mapped files, and the most disk."""

    def disk() -> int:
        return sum({each.st_ino: each.st_blocks * 512 for each in map(Path.stat, folder.rglob("*"))}.values())

    process, before, last = psutil.Process(), disk(), time.perf_counter()
    while True:
        time.sleep(0.2)
        try:
            memory, used = process.memory_info(), disk() - before
        except FileNotFoundError:
            continue
        peak = peaks.setdefault(progress.name, np.zeros(4))
        peak[0], last = peak[0] + time.perf_counter() - last, time.perf_counter()
        peak[1:] = np.maximum(peak[1:], np.array([memory.rss - memory.shared, memory.rss, used]) / 1e9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("workspace", "kb", "folder", "text"):
        parser.add_argument(name, type=str if name == "kb" else Path)
    parser.add_argument("--tokens", type=int, default=10_000_000)
    parser.add_argument("--width", type=int, default=768)
    arguments = parser.parse_args()
    if not (folder := arguments.folder).exists():
        write_stand_ins(folder, arguments.text, arguments.tokens, arguments.width)
        print("Wrote the stand-ins. Run this again to measure.")
        return
    files = {"autoencoder": folder / "autoencoder", "text": folder / "text.txt", "model": folder / "model"}
    values = {**files, "layout": "lines", "kb": arguments.kb, "name": "streamed", "check_fit": False}
    progress, peaks = Progress(), {}
    threading.Thread(target=follow, args=(progress, arguments.workspace, peaks), daemon=True).start()
    try:
        table = build(Workspace(arguments.workspace), BuildSettings.from_values(values), progress)[0]
        print(*table.rows, *table.notes, sep="\n")
    finally:
        print(f"{'':50} seconds  own GB  with mapped  disk GB")
        for name, (seconds, own, resident, used) in list(peaks.items()):
            print(f"{name:50} {seconds:7.0f} {own:7.2f} {resident:12.2f} {used:8.2f}")
        usage = resource.getrusage(resource.RUSAGE_SELF)
        print(f"{usage.ru_utime + usage.ru_stime:.0f} CPU seconds, and at most {usage.ru_maxrss / 976_562:.2f} GB")


if __name__ == "__main__":
    main()
