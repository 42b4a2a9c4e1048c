"""Sheets on which a reader judges labels, and the score of a reader's answers.

python -m benchmarks.rule_reading windows WORKSPACE gpt2-features.jsonl.gz FOLDER   # after benchmarks.rule_examples
python -m benchmarks.rule_reading score gpt2-features.jsonl.gz FOLDER
python -m benchmarks.rule_reading bases WORKSPACE RUN [SEED]

`windows` writes four sheets. Each feature stands on two, once under each label, and no sheet has a feature twice.
A reader answers sheet-N.txt in answers-N.txt, with lines such as “17: a c d”.
"""

import gzip
import json
import random
import re
import sys
from pathlib import Path

import numpy as np

from benchmarks.rule_examples import unmarked
from sparsekb_tui import Workspace

SHEETS, LETTERS, BASES = 4, "abcdefghijkl", 100


def trials(path):
    """Each feature with twelve windows, of which it is active in four to eight, and the sheets of its two labels."""
    with gzip.open(path, "rt") as file:
        for number, feature in enumerate(map(json.loads, file)):
            draw = random.Random(number)
            active = draw.randint(4, 8)
            sides = ([each for each in feature["detection"] if each["active"] == side] for side in (True, False))
            windows = [
                each
                for side, size in zip(sides, (active, 12 - active), strict=True)
                for each in draw.sample(side, size)
            ]
            draw.shuffle(windows)
            yield number, feature, windows, (number % SHEETS, (number + 2) % SHEETS)


def windows(workspace, features, folder):
    labels = {row["base"]: row["label"] for row in Workspace(workspace).bases("features")}
    sheets = [""] * SHEETS
    for number, feature, drawn, places in trials(features):
        lines = (f"  {letter} {unmarked(each['text'])[0]!r}\n" for letter, each in zip(LETTERS, drawn, strict=True))
        text = "".join(lines)
        for place, label in zip(places, (labels[number], feature["explanation"]), strict=True):
            sheets[place] += f"{number}: {label}\n{text}\n"
    for place, sheet in enumerate(sheets):
        Path(folder, f"sheet-{place}.txt").write_text(sheet)


def score(features, folder):
    answers = [
        dict(re.findall(r"^(\d+):(.*)", Path(folder, f"answers-{place}.txt").read_text(), re.MULTILINE))
        for place in range(SHEETS)
    ]
    right = np.array(
        [
            [
                np.mean(
                    [
                        (letter in answers[place][str(number)].split()) == each["active"]
                        for letter, each in zip(LETTERS, drawn, strict=True)
                    ]
                )
                for place in places
            ]
            for number, _, drawn, places in trials(features)
        ]
    )
    for name, each in zip(("ours", "theirs", "difference"), (*right.T, right[:, 0] - right[:, 1]), strict=True):
        print(
            f"{name}\t{each.mean():.3f} ± {each.std() / len(each) ** 0.5:.3f}\tof odd features {each[1::2].mean():.3f}"
        )


def bases(folder, run, seed=0):
    """Random bases, each with its label, six of its strongest examples and six from its upper bands."""
    workspace = Workspace(folder, progress=False)
    for row in random.Random(int(seed)).sample([each for each in workspace.bases(run) if each["words"]], BASES):
        page = workspace.base(run, row["base"], misses=False)
        top, peak = page["sentences"].rows, page["sentences"].rows[0]["activation"]
        print(f"\n{row['base']}: {row['label']}")
        for each in [*top[:18:3], *[each for each in page["bands"] if each["activation"] > peak / 4][::2][:6]]:
            (start, end), text = map(int, each["marks"][0].split(":")[:2]), each["sentence"]
            shown = f"{text[max(0, start - 45) : start]}<<{text[start:end]}>>{text[end : end + 20]}"
            print(f"  {each['activation'] / peak:.1f} {shown}")


if __name__ == "__main__":
    {"windows": windows, "score": score, "bases": bases}[sys.argv[1]](*sys.argv[2:])
