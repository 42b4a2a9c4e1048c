"""Detection and fuzzing by rules that were fitted on 20 examples of each of some real features.

python -m benchmarks.rule_examples WORKSPACE KB gpt2-features.jsonl.gz
"""

import argparse
import gzip
import json
import re
import tempfile
from pathlib import Path

import numpy as np

import sparsekb_tui
from engine.core.progress import Progress
from engine.models.model_files import model_finder
from engine.vectors.token_table import TokenTable

MODEL = "hf:openai-community/gpt2"


def unmarked(text):
    """One line without its start token and marks, and where the marks were."""
    plain, marks = "", []
    for number, part in enumerate(re.split("<<(.+?)>>(?!>)", text.replace("<|endoftext|>", ""), flags=re.DOTALL)):
        marks += [(len(plain), len(plain) + len(part))] * (number % 2)
        plain += part
    return plain, marks


def overlaps(start, end, marks):
    return any(start < last and first < end for first, last in marks)


def example_lines(features, tokenizer):
    for number, feature in enumerate(features):
        for example in feature["examples"]:
            text, marks = unmarked(example["text"])
            pieces = tokenizer.encode(text)
            # Strengths were rounded, some of them to 0.
            strengths = iter(max(strength, 0.5) for _, strength in example["tokens"])
            values = [next(strengths, 0.5) if overlaps(*span, marks) else 0 for span in pieces.offsets]
            yield json.dumps({"feature": number, "tokens": pieces.tokens, "values": values}) + "\n"


def balanced(windows, is_right):
    return np.mean([np.mean([is_right(each) for each in windows if each["active"] == side]) for side in (True, False)])


def scores(workspace, run, number, feature, folder):
    """A window is called active if the rule matches in it, and for fuzzing if it matches on a marked token."""
    for task in ("detection", "fuzzing"):
        windows = [{**each, "line": line} for line, each in enumerate(feature[task])]
        texts, marks = zip(*(unmarked(each["text"]) for each in windows), strict=True)
        (path := folder / "windows.txt").write_text("".join(re.sub(r"[\r\n]", " ", text) + "\n" for text in texts))
        rows = workspace.match(run, text=path, bases=[number])
        found = {
            row["line"] for row in rows if task == "detection" or overlaps(row["start"], row["end"], marks[row["line"]])
        }
        yield balanced(windows, lambda each, found=found: (each["line"] in found) == each["active"])
        yield balanced(windows, lambda each: each["judge_correct"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("workspace", "kb", "features"):
        parser.add_argument(name)
    arguments = parser.parse_args()
    with gzip.open(arguments.features, "rt") as file:
        features = list(map(json.loads, file))
    workspace, folder = sparsekb_tui.Workspace(arguments.workspace), Path(tempfile.mkdtemp())
    tokenizer = TokenTable(model_finder(MODEL, Progress())).tokenizer
    (folder / "examples.jsonl").write_text("".join(example_lines(features, tokenizer)))
    workspace.examples_import(folder / "examples.jsonl", model=MODEL, kb=arguments.kb, name="features")
    found = np.array([list(scores(workspace, "features", *each, folder)) for each in enumerate(features)])
    for title, part in (("all", found), ("even", found[::2]), ("odd", found[1::2])):
        means, errors = part.mean(axis=0), part.std(axis=0) / len(part) ** 0.5
        named = zip(("detection", "its judge's", "fuzzing", "its judge's"), means, errors, strict=True)
        print(title, len(part), *(f"{name} {mean:.3f} ± {error:.3f}" for name, mean, error in named), sep="\t")


if __name__ == "__main__":
    main()
