"""The manual's commands are run, on small stand-ins for the data that they name."""

import json
import re
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from engine.operations.registry import OPERATIONS
from engine.store.workspace import Workspace
from sparsekb_tui.commands.root import root
from tests.samples import DIMENSIONS, perform

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
WORDS = "court virus violin storm maize wheat grain cheap cat ran fast has legs".split()  # noqa: SIM905
STAND_INS = {
    r"conceptnet-5\.\d|assertions\.csv\.gz": "edges.csv",
    r"glove-6b-\w+|hf:.*|cc\.en.*": "vectors.txt",
    "simlex-999": "ratings.csv",
    "321(,750)?": "1,2",
    "nurse,.*": "cat,boat1",
    "worm": "storm",
}


def commands_of(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    lines = (shlex.split(line, comments=True) for block in blocks for line in block.splitlines())
    return [words[1:] for words in lines if words[:1] == ["sparsekb-tui"] and words[1:]]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, sample_files):
    folder, rng = tmp_path_factory.mktemp("manual"), np.random.default_rng(0)
    # Enough words for the paper's 1,000 bases.
    words = [*WORDS, *(f"filler{number}" for number in range(800))]
    matrix = rng.normal(size=(len(words), DIMENSIONS))
    rows = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, matrix, strict=True))
    edges = (sample_files / "graph.tsv").read_text("utf-8") + "".join(f"RelatedTo\t{word}\tboat\t1\n" for word in WORDS)
    files = {
        "vectors.txt": (sample_files / "vectors.txt").read_text("utf-8") + rows,
        "edges.csv": edges.replace("\t", ","),
        **{
            f"{name}.txt": "\n".join(WORDS[start::4])
            for start, name in enumerate(["female", "male", "family", "career"])
        },
        "words.txt": "\n".join(words),
        "corpus.txt": (" ".join(WORDS) + "\n") * 10,
        "ratings.csv": "word1,word2,relatedness\n" + "".join(f"boat1,{word},{len(word)}\n" for word in WORDS),
        "groups.jsonl": json.dumps({"base": 0, "top": WORDS[:3], "bottom": WORDS[3:6]}),
    }
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
    np.save(folder / "matrix.npy", matrix)
    workspace = Workspace(folder / "workspace")
    for vectors, kb, runs in (("glove", "conceptnet", ("dlsc", "kmeans")), ("minilm", "starter", ("quickstart",))):
        perform(workspace, "vectors import", source=str(folder / "vectors.txt"), name=vectors)
        perform(workspace, "kb import", source=str(folder / "edges.csv"), name=kb)
        for run in runs:
            perform(workspace, "build", vectors=vectors, kb=kb, name=run, bases=16)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)], ids=lambda page: page.stem)
def test_the_commands_on_a_page_succeed(page, prepared, tmp_path, monkeypatch, without_processes):
    monkeypatch.chdir(folder := shutil.copytree(prepared, tmp_path / "copy"))
    workspace = Workspace(folder / "workspace")
    for words in commands_of(page):
        if words[:2] == ["vectors", "train"] and not find_spec("gensim"):
            continue
        for pattern, stand_in in STAND_INS.items():
            words = [stand_in if re.fullmatch(pattern, word) else word for word in words]
        for item in workspace.everything():
            if f"--name {item.name} " in " ".join([*words, ""]):
                perform(workspace, "rename", kind=item.kind, name=item.name, new_name=item.id)
        result = CliRunner().invoke(root, [*words, "--workspace", "workspace"])
        assert result.exit_code == 0, (words, result.stderr)


def test_every_command_is_in_the_manual():
    page = (ROOT / "docs" / "commands.md").read_text("utf-8")
    assert [command for command in OPERATIONS if not re.search(f"`{command}[ `]", page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
