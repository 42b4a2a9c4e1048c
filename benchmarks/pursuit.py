"""Learn a pursuit dictionary beside a TopK autoencoder of SAELens, and compare them on unseen rows.

    python -m benchmarks.pursuit TEST.npy TRAINING.npy [MORE.npy …] [--rates 0.002] [--rows 1500000]

The files hold activations, and the test rows should come from other documents. Both sides get the rows centred and at
length 1, and are timed in CPU seconds on one thread. `--rates` with no values leaves SAELens out.
"""

import argparse
import time

import numpy as np
from threadpoolctl import threadpool_limits

from engine.coding.fitting import TrainingRows, make_coder
from engine.coding.recipe import Recipe
from engine.coding.settings import CodingSettings
from engine.coding.transform import Transform
from engine.core.arrays import Floats, row_lengths
from engine.core.progress import Progress
from engine.core.threads import limit_threads
from engine.rows.defaults import BuildDefaults

TEST_ROWS = 20_000


def unexplained(rows: Floats, rebuilt: Floats) -> float:
    return float((row_lengths(rows - rebuilt) ** 2).sum() / (row_lengths(rows - rows.mean(axis=0)) ** 2).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("test")
    parser.add_argument("training", nargs="+")
    parser.add_argument("--rates", nargs="*", type=float, default=[0.002], help="SAELens's learning rates")
    for name, default in (("--bases", 3_000), ("--nonzeros", 42), ("--rows", 1_500_000)):
        parser.add_argument(name, type=int, default=default)
    arguments = parser.parse_args()
    limit_threads(1)
    threadpool_limits(1)
    training = np.concatenate([np.load(path) for path in arguments.training])
    transform = Transform(training[::10].mean(axis=0, dtype=np.float32), unit_length=True)
    training, test = transform.apply(training), transform.apply(np.load(arguments.test)[:TEST_ROWS])

    small = Recipe.of(CodingSettings(method="pursuit"), BuildDefaults(), training[:100].shape)
    make_coder(TrainingRows.all_of(training[:100]), small, Progress())  # Compiles the kernels.
    settings = CodingSettings(method="pursuit", bases=arguments.bases, nonzeros=arguments.nonzeros)
    start = time.process_time()
    coder = make_coder(
        TrainingRows.all_of(training), Recipe.of(settings, BuildDefaults(), training.shape), Progress()
    ).coder
    learned = time.process_time()
    codes = coder.encode(test)
    each = (time.process_time() - learned) / len(test)
    print(
        f"Pursuit on {len(training):,} rows: {learned - start:.1f} s, {unexplained(test, coder.decode(codes)):.4f} "
        f"unexplained, {codes.nnz / len(test):.1f} active, {each * 1e6:.0f} µs to encode a row",
        flush=True,
    )
    for rate in arguments.rates:
        from benchmarks.saelens_peer import train_topk

        seconds, rebuilt = train_topk(training, test, arguments.bases, arguments.nonzeros, rate, arguments.rows)
        ratio = seconds / (learned - start)
        print(
            f"SAELens at {rate:g}: {seconds:.1f} s ({ratio:.1f}× as long), {unexplained(test, rebuilt):.4f} unexplained"
        )


if __name__ == "__main__":
    main()
