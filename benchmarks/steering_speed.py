"""Steered generation beside SAELens with TransformerLens hooks, on GPT-2 in float32. Needs the package sae-lens.

    python -m benchmarks.steering_speed WORKSPACE RUN

RUN is on one layer of openai-community/gpt2. The peer gets its cheapest hook, which adds a vector and encodes
nothing, its cache of keys and values, and all variants in one batch. On an AMD processor it is fastest with a library
in LD_PRELOAD whose mkl_serv_intel_cpu_true and mkl_serv_intel_cpu return 1, and whose mkl_serv_cpuiszen returns 0.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from sae_lens import SAETransformerBridge

from engine.core.progress import Progress
from engine.operations.effects.live_run import LiveRun
from engine.operations.effects.steering import continuations
from engine.operations.explore.cached_run import open_run
from engine.store.items import RunItem
from engine.store.workspace import Workspace

TOKENS, PROMPT = 30, "Last week I went to"


def fastest(work: Callable[[], object]) -> float:
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("workspace", "run"):
        parser.add_argument(name)
    arguments = parser.parse_args()
    workspace = Workspace(Path(arguments.workspace))
    live = LiveRun(run := open_run(workspace, workspace.item(RunItem, arguments.run)), Progress())
    peer = SAETransformerBridge.boot_transformers("openai-community/gpt2", device="cpu")
    ids, hook = live.splitter.ids(PROMPT), f"blocks.{live.model.tap.layers[0]}.hook_resid_pre"

    def ours(directions: np.ndarray, samples: int) -> object:
        return list(islice(continuations(live, [ids] * samples, directions, 0.7, 0), TOKENS))

    def theirs(is_own_loop: bool, directions: np.ndarray, samples: int) -> object:
        steps = 100 * torch.tensor(directions).repeat_interleave(samples, dim=0)[:, None]
        tokens = torch.tensor([live.splitter.prefix + ids] * len(steps))
        with torch.inference_mode(), peer.hooks([(hook, lambda states, hook: states + steps)]):
            if is_own_loop:
                return peer.generate(tokens, TOKENS, stop_at_eos=False, temperature=0.7, verbose=False)
            return peer.hf_generate(tokens, TOKENS, stop_at_eos=False, temperature=0.7, min_new_tokens=TOKENS)

    print(f"{torch.get_num_threads()} threads")
    for variants, samples in (1, 1), (3, 1), (3, 8):
        directions = 0.4 * np.array(run.dictionary[:variants])
        own, *others = (
            fastest(partial(each, directions, samples))
            for each in (ours, partial(theirs, True), partial(theirs, False))
        )
        print(
            f"{variants * samples} texts of {TOKENS} pieces: {own:.2f} s, against {others[0]:.2f} s with generate",
            end="",
        )
        print(f" and {others[1]:.2f} s with hf_generate: {min(others) / own:.1f}×")


if __name__ == "__main__":
    main()
