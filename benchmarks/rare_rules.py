"""What rare bases gain from all their firings. A run is treated as if it were ten times too long for the sample.

python -m benchmarks.rare_rules WORKSPACE RUN
"""

import sys
from pathlib import Path

import numpy as np

from engine.core.progress import Progress
from engine.labels.rules.matcher import run_rules
from engine.labels.rules.scores import correlation
from engine.operations.rules import run_texts
from engine.operations.rules.ruler import Ruler
from engine.operations.rules.run_texts import RunTexts, column, rare_bases, sampled_texts
from engine.operations.rules.sources import sources_of, token_space
from engine.store.items import RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace

BASES = 150


def main(folder, name):
    workspace = Workspace(Path(folder))
    run = Run(workspace, workspace.item(RunItem, name))
    sources = sources_of(run, token_space(run, Progress()))
    whole = Ruler(texts := RunTexts(run, sampled_texts(run), sources), [])
    run_texts.MOST_ROWS = len(run.rows.contexts) // 10
    bases = np.random.default_rng(0).permutation(np.concatenate(rare_bases(run)))[:BASES]
    rulers = {
        "every row": whole,
        "the sample alone": Ruler(RunTexts(run, sampled_texts(run), sources), []),
        "the sample and all their firings": Ruler(texts, [], bases),
    }
    for rows, ruler in rulers.items():
        said = run_rules([ruler.fit(ruler.training_codes, base, ()) for base in bases], whole.test, texts.meanings)
        scores = [
            correlation(each, column(whole.test_codes, base)) or 0 for base, each in zip(bases, said, strict=True)
        ]
        print(f"Fitted on {rows}: {np.mean(scores):.3f} ± {np.std(scores) / len(scores) ** 0.5:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
