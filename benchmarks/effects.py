"""What bases promote and what attribution finds, on a run on one layer of a language model.

    python -m benchmarks.effects WORKSPACE RUN TEXT [--bases 60] [--prompts 8]

TEXT has passages that the run has not seen, one on each line. The truth comes from a plain PyTorch loop with a hook.
"""

import argparse
import statistics
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import log_softmax
from transformers import DynamicCache

from engine.core.arrays import Floats, unit_rows
from engine.core.progress import Progress
from engine.models.model_files import find_model
from engine.models.pretrained import load_network
from engine.operations.effects.attributing import attribute
from engine.operations.effects.firings import Firings
from engine.operations.effects.live_run import LiveRun
from engine.operations.effects.promoting import measure
from engine.operations.effects.settings import AttributeSettings
from engine.operations.explore.cached_run import open_run
from engine.store.items import RunItem
from engine.store.promoted import CONTEXTS
from engine.store.workspace import Workspace
from engine.vectors.passages import spans_of

TOP, TRUE_CONTEXTS, PROMPT_PIECES = 20, 32, 20


def true_rises(live: LiveRun, whole: Any, windows: list[list[int]], directions: Floats) -> Floats:
    """Each direction is added at half the length of the state itself."""
    block, total = whole.base_model.h[live.model.tap.layers[0]], 0
    steps = torch.tensor(np.r_[directions[:1] * 0, unit_rows(directions)])

    def add(_: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        return arguments[0] + steps[:, None] * arguments[0].norm(dim=2, keepdim=True) / 2, *arguments[1:]

    with torch.no_grad():
        for ids in windows:
            cache = DynamicCache()
            whole(torch.tensor([ids[:-1]]), cache, logits_to_keep=1)
            cache.batch_repeat_interleave(len(steps))
            with block.register_forward_pre_hook(add):
                total += whole(torch.tensor([ids[-1:]] * len(steps)), cache).logits[:, -1]
    return (total[1:] - total[0]).numpy()


def promotes(live: LiveRun, passages: list[list[int]], count: int, random: np.random.Generator) -> None:
    atoms = live.run.dictionary[random.choice(len(live.run.dictionary), count, replace=False)]
    whole, directions = (
        load_network(find_model(live.model.tap.model, Progress()), torch.float32, True),
        live.run.transform.directions(atoms),
    )
    truths = []
    for _ in range(3):
        chosen = (passages[each] for each in random.choice(len(passages), TRUE_CONTEXTS, replace=False))
        windows = [live.splitter.prefix + ids[: random.integers(4, len(ids) + 1)] for ids in chosen]
        truths.append(np.argsort(-true_rises(live, whole, windows, directions))[:, :TOP])
    centred = torch.tensor(directions - directions.mean(axis=1, keepdims=True))
    lens = (centred * whole.base_model.ln_f.weight @ whole.lm_head.weight.T).detach().numpy()
    found = {
        "The logit lens": np.argsort(-lens),
        **{f"{n} contexts": measure(live, atoms, n, Progress()).ids for n in (8, 32, 64, CONTEXTS)},
        "Random directions": measure(live, live.random_directions(count, 1), CONTEXTS, Progress()).ids,
    }
    for name, ids in found.items():
        shares = [np.mean([np.isin(ids[n, :TOP], truth[n]).mean() for truth in truths]) for n in range(count)]
        print(f"{name}: {np.mean(shares):.3f} ± {np.std(shares) / count**0.5:.3f} of the top {TOP}")
    seconds = []
    for atom in atoms[:10]:
        start = time.perf_counter()
        measure(live, atom[None], CONTEXTS, Progress())
        seconds.append(time.perf_counter() - start)
    print(f"One base takes {statistics.median(seconds):.3f} s.")


def attribution(live: LiveRun, prompts: list[str]) -> None:
    seconds, shares, ratios = [], [], []
    for prompt in prompts:
        start = time.perf_counter()
        listed, totals, expected = attribute(
            live.run.workspace, AttributeSettings(run=live.run.item.name, prompt=prompt), Progress()
        )
        seconds.append(time.perf_counter() - start)
        window, target = live.splitter.prefix + live.splitter.ids(prompt), expected.rows[0]["token_id"]
        firings = Firings(live, spans_of(live.run.rows.unit, live.splitter, prompt), window, [len(window) - 1])
        steps = [firings.without_firings(np.array([each])) for each in range(firings.codes.nnz)]
        effects = log_softmax(firings.prompts.plain[0])[target] - firings.prompts.log_probabilities(steps, [target])
        best = np.argsort(-effects)[:10]
        found = {(row["position"], row["base"]) for row in listed.rows}
        shares.append(
            np.mean([pair in found for pair in zip(firings.codes.row[best], firings.codes.col[best], strict=True)])
        )
        ratios.append([row["effect"] for row in totals.rows])
    print(
        f"A prompt of {PROMPT_PIECES} pieces takes {statistics.median(seconds):.2f} s, and at most {max(seconds):.2f}"
    )
    print(f"It lists {np.mean(shares):.0%} of the ten firings that removing every one would find")
    print(
        "Mean effect of those listed, of random steps, of all firings and of the residual:",
        np.mean(ratios, axis=0).round(2),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("workspace", "run", "text"):
        parser.add_argument(name)
    parser.add_argument("--bases", type=int, default=60)
    parser.add_argument("--prompts", type=int, default=8)
    arguments = parser.parse_args()
    workspace, random = Workspace(Path(arguments.workspace)), np.random.default_rng(1)
    live = LiveRun(open_run(workspace, workspace.item(RunItem, arguments.run)), Progress())
    lines = Path(arguments.text).read_text("utf-8").splitlines()
    passages = [ids[:64] for ids in map(live.splitter.ids, lines) if len(ids) >= PROMPT_PIECES]
    if arguments.bases:
        promotes(live, passages, arguments.bases, random)
    if chosen := random.choice(len(passages), arguments.prompts, replace=False).tolist():
        attribution(live, [live.splitter.text(passages[each][:PROMPT_PIECES]) for each in chosen])


if __name__ == "__main__":
    main()
