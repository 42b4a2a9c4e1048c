"""Steering by 50 concepts against the difference of means, and the fluency of the automatic strength.

    python -m benchmarks.steering WORKSPACE RUN

Each of 16 prefixes is continued by 20 pieces at temperature 0.7. Only words that chose neither direction are counted.
"""

import argparse
from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np

from engine.core.arrays import Floats
from engine.core.progress import Progress
from engine.operations.effects.goals import Goal, halves, mean_difference, of_bases, of_concept
from engine.operations.effects.live_run import LiveRun
from engine.operations.effects.steering import FLUENT, continuations, fitted_strength, scored
from engine.operations.explore.cached_run import open_run
from engine.store.items import RunItem
from engine.store.workspace import Workspace

# The method was chosen on twelve others.
CONCEPTS = """animal bird insect plant flower fruit vegetable meat drink cooking clothing building house city ocean
river mountain farm war weapon law crime money business government music art film book language science mathematics
computer medicine body family emotion colour light fire water ship aircraft game church space chemistry electricity
travel sleep"""
# Three pieces each in GPT-2.
PREFIXES = """I think that|The other day|She told me|It was a|There is a|We talked about|He looked at|Last week I|\
They found a|This is about|My friend has|In the end|People often say|One thing that|I went to|You can see"""
EFFECTS = (FLUENT / 2, FLUENT, 2 * FLUENT)


def tried(live: LiveRun, goal: Goal, prompts: list[list[int]], directions: list[Floats], seed: int) -> Floats:
    """For each direction, the wanted words of a continuation and the logarithm of the perplexity."""
    pieces = np.stack(list(islice(continuations(live, prompts, np.array(directions), 0.7, seed), 20)), axis=2)
    figures = (scored(live, goal, prompts, each)[0] for each in pieces)
    return np.array([[each["wanted"], np.log(each["perplexity"])] for each in figures])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("workspace", "run"):
        parser.add_argument(name)
    arguments = parser.parse_args()
    workspace = Workspace(Path(arguments.workspace))
    live = LiveRun(run := open_run(workspace, workspace.item(RunItem, arguments.run)), Progress())
    prompts, found = list(map(live.splitter.ids, PREFIXES.split("|"))), defaultdict(list)
    for seed, concept in enumerate(CONCEPTS.split()):
        goal, random = of_concept(run, concept), live.random_directions(1, seed)[0]
        ours, means = goal.weights @ run.dictionary[goal.bases], mean_difference(run, halves(run, concept)[1])
        wanted = {
            ("bases", FLUENT): ours,
            **{("means", effect): means for effect in EFFECTS},
            ("random", FLUENT): random,
            ("plain", 0): random,
        }
        directions = [np.float32(fitted_strength(live, each, effect) * each) for (_, effect), each in wanted.items()]
        for key, figures in zip(wanted, tried(live, goal, prompts, directions, seed), strict=True):
            found[key].append(figures)
    for (name, effect), figures in found.items():
        count, loss = np.mean(figures, axis=0)
        print(f"{name} at {effect} nats: {count:.3f} wanted words, perplexity {np.exp(loss):.1f}")
    ours, means = np.array(found["bases", FLUENT]), np.array([found["means", effect] for effect in EFFECTS])
    # The two strengths of the difference of means that bracket our perplexity are mixed so as to equal it.
    shares = [np.interp(ours[:, 1].mean(), means[:, :, 1].mean(axis=1), each) for each in np.eye(len(EFFECTS))]
    gaps = ours[:, 0] - shares @ means[:, :, 0]
    print(f"At equal perplexity the means get {(shares @ means[:, :, 0]).mean():.3f}")
    print(
        f"The gap is {gaps.mean():.3f} ± {gaps.std(ddof=1) / len(gaps) ** 0.5:.3f}, and above 0 for {(gaps > 0).sum()}"
    )

    single = []
    for base in np.random.default_rng(0).choice(len(run.dictionary), 30, replace=False).tolist():
        direction = np.float32(fitted_strength(live, run.dictionary[base], FLUENT) * run.dictionary[base])
        single.append(tried(live, of_bases(run, [base]), prompts[:8], [direction], base)[0])
    counts, losses = np.transpose(single)
    print(
        f"30 single bases: {counts.mean():.2f} wanted words; perplexity's quartiles and most",
        np.exp(np.quantile(losses, [0.25, 0.5, 0.75, 1])).round(1),
    )


if __name__ == "__main__":
    main()
