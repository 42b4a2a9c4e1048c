"""Sheets from which a reader describes bases without seeing their labels, and how often `search` finds them again.

python -m benchmarks.search sheet WORKSPACE RUN FIRST COUNT [reworded] > sheet.txt
python -m benchmarks.search score WORKSPACE RUN descriptions.txt
python -m benchmarks.search time WORKSPACE RUN   # after benchmarks.many_bases SOURCE WORKSPACE 32768 RUN

The bases are in one fixed random order, of which a sheet has COUNT from place FIRST on, so sheets need not overlap.
"""

import random
import re
import sys
import time
from pathlib import Path
from statistics import median

from sparsekb_tui import Workspace

TASK = """\
Each numbered block shows where one feature of an embedding is active: its strongest cases, and some weaker ones.
A line starts with the strength. <<…>> marks the active token; with no mark, the whole line is meant.
For every block, write one plain description of what the feature responds to, in at most 12 words, as you would tell a
colleague who wants to find it again. If a block is mixed, describe what most of its strongest cases share. Skip none.
Answer with one line a block, in the form “123: your description”."""
REWORDED = "Say it in other words: never use or quote a word that is marked in the block, in any form."
LEADING = 5
TIMED = (
    "adjectives of great size or power, often military",
    "negation",
    "a verb after to",
    "end of a quotation",
    'The word "range" in any sense',
    "leads to a number",
    "an administrative subdivision of a city or state: school, historic, electoral",
    *("c", "co", "cou", "cour", "court"),
)


def marked(row):
    text = row["sentence"]
    if not row["marks"]:
        return text
    start, end = map(int, row["marks"][0].split(":")[:2])
    return f"{text[max(0, start - 60) : start]}<<{text[start:end]}>>{text[end : end + 25]}"


def sheet(folder, run, first, count, reworded=""):
    workspace = Workspace(folder, progress=False)
    bases = [row["base"] for row in workspace.bases(run) if row["words"]]
    random.Random(0).shuffle(bases)
    print(TASK, *[REWORDED] * bool(reworded), sep="\n")
    for base in bases[int(first) :][: int(count)]:
        page = workspace.base(run, base, misses=False)
        print(f"\n{base}:")
        if "sentences" not in page.tables:
            print(" ", ", ".join(row["word"] for row in page["words"].rows[:20]))
            continue
        top, peak = page["sentences"].rows, page["sentences"].rows[0]["activation"]
        for row in [*top[::2], *[each for each in page["bands"] if each["activation"] > peak / 4][::2][:4]]:
            print(f"  {row['activation'] / peak:.1f} {marked(row)}")


def descriptions(path):
    return {int(base): text for base, text in re.findall(r"^(\d+): *(.+)", Path(path).read_text(), re.MULTILINE)}


def keyword_ranks(workspace, run, described):
    """The control: TF-IDF cosine between a description and each base's label and top words."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # Must not load anything for a timed search.

    rows = workspace.bases(run).rows
    weighting = TfidfVectorizer(sublinear_tf=True, stop_words="english")
    known = weighting.fit_transform(" ".join([row["label"], *row["words"]]) for row in rows)
    places = {row["base"]: place for place, row in enumerate(rows)}
    cosines = (weighting.transform(described.values()) @ known.T).toarray()
    return [(each >= each[places[base]]).sum() for base, each in zip(described, cosines, strict=True)]


def score(folder, run, path):
    workspace, ranks = Workspace(folder, progress=False), []
    for base, text in descriptions(path).items():
        found = [int(row["match"]) if row["kind"] == "base" else None for row in workspace.search(run, text)]
        ranks.append(found.index(base) + 1 if base in found else float("inf"))
        print(f"{ranks[-1]}\t{base}\t{text}")
    control = keyword_ranks(workspace, run, descriptions(path))
    for most in (1, LEADING, 20):
        found, by_keywords = (sum(rank <= most for rank in each) for each in (ranks, control))
        print(f"In the first {most}: {found} of {len(ranks)}; by keywords {by_keywords}")


def timed(folder, run):
    """The first search opens the run and its index. Python has started and loaded the code by then."""
    from engine.operations.search import searching  # noqa: F401

    workspace, seconds = Workspace(folder, progress=False), []
    for text in TIMED:
        start, clock = time.process_time(), time.perf_counter()
        workspace.search(run, text)
        seconds.append(time.perf_counter() - clock)
        print(f"{seconds[-1]:.3f} s\t{time.process_time() - start:.3f} CPU s\t{text}")
    print(f"First {seconds[0]:.3f} s; later ones: median {median(seconds[1:]):.3f} s, slowest {max(seconds[1:]):.3f} s")


if __name__ == "__main__":
    {"sheet": sheet, "score": score, "time": timed}[sys.argv[1]](*sys.argv[2:])
