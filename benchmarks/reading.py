"""Read unseen sentences: how many words keep a label, how long it takes, and random pairs of word and label to judge.

    python -m benchmarks.reading WORKSPACE RUN SENTENCES [--pairs 100] [--all] [--seed 0]

SENTENCES has one on each line. --all draws from every active base, and not only from those that fit.
"""

import argparse
import random
import statistics
import time
from pathlib import Path

from engine.core.progress import Progress
from engine.operations.explore.reading import read_sentence
from engine.operations.explore.settings import ReadSettings
from engine.store.workspace import Workspace

REACH = 45


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("workspace", "run", "sentences"):
        parser.add_argument(name)
    parser.add_argument("--pairs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--all", action="store_true")
    arguments = parser.parse_args()
    workspace, pairs, words, seconds = Workspace(Path(arguments.workspace)), [], [], []
    for sentence in Path(arguments.sentences).read_text("utf-8").splitlines():
        began = time.process_time()
        bases, glance = read_sentence(workspace, ReadSettings(run=arguments.run, sentence=sentence), Progress())
        seconds.append(time.process_time() - began)
        words += [row for row in glance.rows if any(map(str.isalnum, row["word"]))]
        shown = (row for row in bases.rows if row["fits"] or arguments.all)
        pairs += [(sentence, row) for row in shown if any(map(str.isalnum, row["word"]))]
    for number, (sentence, row) in enumerate(random.Random(arguments.seed).sample(pairs, arguments.pairs)):
        before, after = sentence[: row["start"]][-REACH:], sentence[row["end"] :][: REACH // 3]
        print(f"{number} {before}[{row['word']}]{after} => {row['label']}")
    fitting, active, share = ([word[key] or 0 for word in words] for key in ("fitting", "active", "share"))
    print(f"{len(words):,} words, of which {statistics.mean(map(bool, fitting)):.0%} keep a label")
    print(f"{statistics.mean(fitting):.1f} of {statistics.mean(active):.1f} bases fit a word")
    print(f"They carry {statistics.mean(share):.0%} of its vector")
    print(f"{statistics.median(seconds):.3f} CPU seconds a sentence")


if __name__ == "__main__":
    main()
