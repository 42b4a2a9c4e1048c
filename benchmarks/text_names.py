"""Sheets on which a reader judges the names of bases of whole texts, and the score of a reader's answers.

python -m benchmarks.text_names classes WORKSPACE RUN OTHER FOLDER [COLUMN]   # two sheets: which class is meant?
python -m benchmarks.text_names truth WORKSPACE RUN OTHER FOLDER              # is a name true of the texts?
python -m benchmarks.text_names concepts WORKSPACE RUN OTHER FOLDER           # does a strong concept fit them?
python -m benchmarks.text_names score FOLDER
python -m benchmarks.text_names nearest WORKSPACE RUN OTHER [COLUMN]          # the class by a sentence encoder

OTHER is the control: what `bases RUN --json` printed when the run had other labels, such as an earlier commit's.
A reader answers X.sheet in X.txt, a line for each number, and never sees X.key.
"""

import json
import random
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from engine.store.items import RunItem
from engine.store.run import Run
from engine.store.workspace import Workspace as Store
from sparsekb_tui import Workspace

ENCODER = "sentence-transformers/all-mpnet-base-v2"
DECOYS, BASES, TEXTS, LONGEST = 23, 40, 8, 260
CLASSES = """Each name describes a group of texts. For each, give the one class of this list that you think most of
its texts have. Judge each name alone: a class may be meant by several names or by none. Answer as “12:
the_class”."""
TRUTH = """Each block has some texts of one group, and two names for the group. Rate each name: true (it says what
most of the texts are about or share), partly (it is true of some, or says much that is not) or wrong. Then say which
of the two tells you better what the group is. Answer as “12: true partly A”, for name A, name B, and the better one
(A, B or equal)."""
CONCEPTS = """Each block has some texts of one group, and a concept. Is the concept a fair heading for what most of
the texts are about or say? Answer as “12: fits”, “12: partly” or “12: wrong”."""


def write(folder, name, task, blocks):
    """Blocks are pairs of what the reader sees and what the answer is scored by."""
    random.Random(name).shuffle(blocks)
    shown = "".join(f"{number}: {text}\n" for number, (text, _) in enumerate(blocks))
    Path(folder, f"{name}.sheet").write_text(f"{task}\n\n{shown}")
    Path(folder, f"{name}.key").write_text(json.dumps([key for _, key in blocks]))


def labellings(workspace, run, other):
    own, others = Workspace(workspace).bases(run), json.loads(Path(other).read_text())
    return {kind: {row["base"]: row for row in rows} for kind, rows in (("own", own), ("other", others))}


def texts_of(workspace, name):
    """Gives random texts of a base, from those where it has at least half its highest activation, or the strongest."""
    store = Store(Path(workspace))
    run = Run(store, store.item(RunItem, name))

    def shown(base):
        values = run.row_codes[:, [base]].toarray().ravel()
        strong = np.argsort(-values, kind="stable")[: max(TEXTS, np.count_nonzero(values >= values.max() / 2))]
        rows = random.Random(base).sample(strong.tolist(), TEXTS)
        return "".join(f"\n    - {run.rows.contexts[row].sentence[:LONGEST]}" for row in rows) + "\n"

    return shown


def first_bases(workspace, run, column):
    firsts = {}
    for row in Workspace(workspace).contrast(run, by=column):
        firsts.setdefault(row["class"], row["base"])
    return firsts


def nearest(workspace, run, other, column="category"):
    """A reader may know the data set. This one sees only how near a name lies to each class's own."""
    from sentence_transformers import SentenceTransformer

    encoder, firsts = SentenceTransformer(ENCODER), first_bases(workspace, run, column)
    meant = encoder.encode([name.replace("_", " ") for name in firsts], normalize_embeddings=True)
    for kind, bases in labellings(workspace, run, other).items():
        for key in ("label", "concepts"):
            names = [bases[base][key] for base in firsts.values()]
            said = encoder.encode([each if key == "label" else ", ".join(each) for each in names])
            print(kind, key, np.count_nonzero((said @ meant.T).argmax(axis=1) == np.arange(len(firsts))))


def classes(workspace, run, other, folder, column="category"):
    """Each class stands on both sheets, once under each labelling. Other bases' names rule out elimination."""
    bases, firsts = labellings(workspace, run, other), first_bases(workspace, run, column)
    names = sorted(firsts, key=str.lower)
    spare = random.Random(0).sample(sorted(set(bases["own"]) - set(firsts.values())), DECOYS)
    pairs = [*((name, firsts[name]) for name in names), *((None, base) for base in spare)]
    for sheet in (0, 1):
        blocks = []
        for place, (name, base) in enumerate(pairs):
            kind = list(bases)[(place // 2 + sheet) % 2]
            key = {"kind": kind, "class": name, "half": ("even", "odd")[place % 2]}
            blocks.append((bases[kind][base]["label"], key))
        write(folder, f"classes-{sheet}", f"{CLASSES}\n\n{', '.join(names)}", blocks)


def truth(workspace, run, other, folder):
    bases, shown, blocks = labellings(workspace, run, other), texts_of(workspace, run), []
    for place, base in enumerate(random.Random(0).sample(sorted(bases["own"]), BASES)):
        kinds = list(bases)[:: 1 if place % 2 else -1]
        names = "".join(f"\n  {letter}: {bases[kind][base]['label']}" for letter, kind in zip("AB", kinds, strict=True))
        blocks.append((names + shown(base), {"kinds": kinds}))
    write(folder, f"truth-{run}", TRUTH, blocks)


def concepts(workspace, run, other, folder):
    """The first concept of every strong base. One that both labellings have is asked once."""
    shown, holders = texts_of(workspace, run), {}
    for kind, bases in labellings(workspace, run, other).items():
        for base, row in bases.items():
            if row["confident"]:
                holders.setdefault((base, row["concepts"][0]), []).append(kind)
    blocks = [(name.replace("_", " ") + shown(base), {"strong": kinds}) for (base, name), kinds in holders.items()]
    write(folder, f"concepts-{run}", CONCEPTS, blocks)


def score(folder):
    counts = Counter()
    for path in sorted(Path(folder).glob("*.key")):
        answers = dict(re.findall(r"^(\d+): *(.*\S)", path.with_suffix(".txt").read_text(), re.MULTILINE))
        for number, key in enumerate(json.loads(path.read_text())):
            answer = answers[str(number)].split()
            if key.get("class"):
                counts["classes", key["kind"], key["half"], "right" if answer == [key["class"]] else "wrong"] += 1
            elif "kinds" in key:
                counts.update((path.stem, kind, rating) for kind, rating in zip(key["kinds"], answer, strict=False))
                counts[path.stem, "better", dict(zip("AB", key["kinds"], strict=True)).get(answer[2], "equal")] += 1
            else:
                counts.update((path.stem, kind, answer[0]) for kind in key.get("strong", ()))
    for key, count in sorted(counts.items()):
        print(*key, count)


if __name__ == "__main__":
    {each.__name__: each for each in (classes, truth, concepts, score, nearest)}[sys.argv[1]](*sys.argv[2:])
