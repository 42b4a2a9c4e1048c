"""A default build beside a TopK autoencoder of its size, which SAELens trains on the same rows, on an unseen text.

    python -m benchmarks.topk WORKSPACE VECTORS KB TEXT CHECKPOINT [--also RUN …] [--times]

VECTORS is a set of pieces of one layer of GPT-2, and TEXT has other texts, one a line. The autoencoder is saved in the
folder CHECKPOINT, and the runs are called VECTORS-default and VECTORS-topk. Whichever is there already is used again.
Times are CPU seconds on one thread.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import torch
from sae_lens import SAE, TopKTrainingSAE, TopKTrainingSAEConfig
from sae_lens.config import SAETrainerConfig
from sae_lens.saes.sae import SAEMetadata
from sae_lens.training.sae_trainer import SAETrainer
from scipy import sparse

from benchmarks.rules import correlations
from engine.core.progress import Progress
from engine.core.threads import limit_threads, thread_count
from engine.labels.rules.parsing import parse_rule
from engine.labels.rules.rule import Rule
from engine.operations.rules.matching import strengths_in
from engine.operations.rules.predictors import compare_predictors
from engine.operations.rules.sources import space_for
from engine.operations.runs.building import build
from engine.operations.runs.learning import learn_again
from engine.operations.runs.settings import BuildSettings
from engine.rows.source_model import source_model
from engine.store.items import RunItem
from engine.store.labels import StoredLabels
from engine.store.run import Run
from engine.store.workspace import Workspace
from engine.vectors.passages import spans_of

ROWS, BATCH, RATE = 1_000_000, 1_024, 2e-3
# The learning rate falls over this last share of the steps, as SAELens's own examples have it.
DECAY = 0.2
# Sparse activations, and products in bfloat16. The quickest of these on this processor is used.
VARIANTS = (True, False), (False, False), (False, True)
LOSS_LINES, TIMED_ROWS = 250, 20_480


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def train(run, count, is_sparse, is_half):
    rows, random = run.rows, np.random.default_rng(0)
    training, sample = np.setdiff1d(rows.sampled, rows.held_out), rows.sample(10_000, 0)
    torch.manual_seed(0)

    def batches():
        while True:
            order = random.permutation(training)
            for start in range(0, len(order) - BATCH + 1, BATCH):
                yield torch.from_numpy(rows.matrix[order[start : start + BATCH]].astype(np.float32, copy=False))

    metadata = SAEMetadata(
        model_name="gpt2",
        hook_name=f"blocks.{rows.origin.tap.layers[0]}.hook_resid_pre",
        model_from_pretrained_kwargs={"center_writing_weights": False},
    )
    autoencoder = TopKTrainingSAE(
        TopKTrainingSAEConfig(
            d_in=rows.dimensions,
            d_sae=run.coder.bases,
            k=run.coder.nonzeros,
            use_sparse_activations=is_sparse,
            normalize_activations="expected_average_only_in",
            metadata=metadata,
        )
    )
    # Our rows are centred, so its bias starts at their mean, on the scale at which it trains.
    scale = rows.dimensions**0.5 / np.linalg.norm(sample, axis=1).mean()
    autoencoder.b_dec.data = torch.tensor(scale * sample.mean(axis=0), dtype=torch.float32)
    decay = {"lr": RATE, "lr_end": RATE / 10, "lr_decay_steps": int(DECAY * count / BATCH)}
    schedule = SAETrainerConfig(count, BATCH, **decay, autocast=is_half, n_batches_for_norm_estimate=10)
    return SAETrainer(schedule, autoencoder, batches()).fit()


def compare_times(run, checkpoint):
    threads, rows = thread_count(), run.rows.sample(TIMED_ROWS, 0)
    limit_threads(1)
    torch.set_num_threads(1)
    learning, theirs = timed(learn_again, run, Progress())[0], np.nan
    if not checkpoint.exists():
        train(run, BATCH, *VARIANTS[0])  # Loads what PyTorch leaves until it is needed.
        variant = min(VARIANTS, key=lambda each: timed(train, run, 8 * BATCH, *each)[0])
        theirs, autoencoder = timed(train, run, ROWS, *variant)
        autoencoder.save_inference_model(checkpoint)
        print("SAELens has sparse activations: {}; bfloat16: {}".format(*variant))
    autoencoder = SAE.load_from_disk(checkpoint)

    def encode(is_half):
        with torch.inference_mode(), torch.autocast("cpu", enabled=is_half):
            for batch in torch.from_numpy(rows).split(BATCH):
                autoencoder.encode(batch)

    run.coder.encode(rows[:1])
    each = np.array([timed(run.coder.encode, rows)[0], min(timed(encode, half)[0] for half in (False, True))])
    learned, each = np.array([learning, theirs]), each / len(rows)
    both = learned + each * len(run.rows.matrix)
    for name, (ours, peer) in {"learning, s": learned, "encoding a row, µs": each * 1e6, "both, s": both}.items():
        print(f"{name}\t{ours:.1f}\tSAELens {peer:.1f}\t{peer / ours:.1f}×", flush=True)
    limit_threads(threads)
    torch.set_num_threads(threads)


def rule_scores(run, contexts, codes):
    """The mean over the bases that fire, and means in which each counts by its firings, and by its activation."""
    rules = [
        parse_rule(each["rule"]) if each["rule"] else Rule(()) for each in StoredLabels(run.workspace, run.item).bases()
    ]
    said = strengths_in(run, space_for(run, rules, Progress()), rules, contexts)
    scores = correlations(sparse.vstack([sparse.csr_array(each[None]) for each in said]).T.astype(float), codes)
    firings = (codes > 0).sum(axis=0)
    for weights in (firings > 0, firings, codes.sum(axis=0)):
        shares = weights / weights.sum()
        yield f"{shares @ scores:.3f} ± {np.linalg.norm(shares * (scores - shares @ scores)):.3f}"
    yield f"{np.count_nonzero(firings):,} bases fire"


def compare_figures(runs, lines):
    """Differences are from the first run, with standard errors over lines."""
    model = source_model(runs[0].rows, Progress(), with_head=True)
    contexts = [spans_of("piece", model.splitter, line) for line in lines]
    windows = model.splitter.plan(contexts[:LOSS_LINES]).windows

    def losses(steps):
        return np.array([each.sum() for each in model.surprisals(windows, steps=steps)])

    def with_error(values, whole):
        return f"{values.sum() / whole:+.4f} ± {values.std() * len(values) ** 0.5 / whole:.4f}"

    model.speed_up(lines[:16])
    intact, zeroed, first = losses(None).sum(), losses(np.negative).sum(), None
    rows, pieces = runs[0].rows.made_by(model, contexts)[0], sum(len(each) - 1 for each in windows)
    line_of = np.repeat(np.arange(len(lines)), [len(each.spans) for each in contexts])
    variation = ((rows - rows.mean(axis=0)) ** 2).sum(dtype=float)
    print(f"{len(rows):,} rows. On {pieces:,} the loss is {intact / pieces:.3f}, or {zeroed / pieces:.3f} if zeroed.")
    for run in runs:
        coder, codes = run.coder, run.coder.encode(rows)
        errors = np.bincount(line_of, ((rows - coder.transform.undo(coder.decode(codes), rows)) ** 2).sum(axis=1))
        loss = losses(lambda x, coder=coder: coder.reconstruct(x.reshape(-1, x.shape[-1])).reshape(x.shape) - x)
        first = first or (errors, loss)
        print(f"{run.item.name}: {coder.bases:,} bases, {codes.nnz / len(rows):.1f} active")
        print(f"  unexplained {errors.sum() / variation:.4f} ({with_error(errors - first[0], variation)})")
        recovered, gain = (zeroed - loss.sum()) / (zeroed - intact), with_error(first[1] - loss, zeroed - intact)
        print(f"  loss {loss.sum() / pieces:.3f}, recovered {recovered:.4f} ({gain})")
        print(
            "  rule score {}; by firings {}; by activation {}; {}".format(
                *rule_scores(run, contexts, codes.astype(float))
            ),
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("workspace", "vectors", "kb", "text", "checkpoint"):
        parser.add_argument(name)
    parser.add_argument("--also", nargs="+", default=[], help="Further runs on the same vectors to test.")
    parser.add_argument("--times", action="store_true", help="Stop after the times.")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Sparse invariant checks")
    workspace = Workspace(Path(arguments.workspace))

    def run_of(name, **settings):
        if name not in (item.name for item in workspace.everything()):
            values = {"vectors": arguments.vectors, "kb": arguments.kb, "name": name, "promotes": False, **settings}
            build(workspace, BuildSettings.from_values(values), Progress())
        return Run(workspace, workspace.item(RunItem, name))

    compare_times(ours := run_of(f"{arguments.vectors}-default"), Path(arguments.checkpoint))
    if arguments.times:
        return
    runs = [run_of(f"{arguments.vectors}-topk", autoencoder=arguments.checkpoint), ours]
    runs += [Run(workspace, workspace.item(RunItem, name)) for name in arguments.also]
    compare_figures(runs, [line for line in Path(arguments.text).read_text().split("\n") if line.strip()])
    print("On the held-out tenth of the runs' own texts:")
    for run in runs:
        for row in compare_predictors(run, Progress()):
            scores = "{correlation:.3f} ± {error:.3f}, detection {detection:.2f}, fuzzing {fuzzing:.2f}".format(**row)
            print(f"  {run.item.name}, {row['of']} by {row['predictor']}: {scores}", flush=True)


if __name__ == "__main__":
    main()
