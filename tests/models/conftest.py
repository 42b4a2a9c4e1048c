import shutil
from importlib.util import find_spec

import pytest
from huggingface_hub import constants

from engine.operations.registry import OPERATIONS
from engine.operations.runs.settings import StudySettings
from engine.store.items import VectorItem
from engine.vectors.occurrences import Occurrences
from tests import contexts
from tests.samples import perform

# They need the extra “models”, which `make test` installs.
collect_ignore_glob = [] if find_spec("torch") else ["test_*.py"]


@pytest.fixture
def lines():
    return [" ".join(filter(str.isalnum, tokens)).lower() for tokens in contexts.invent()[0][1:25]]


@pytest.fixture
def text(tmp_path, lines):
    (tmp_path / "lines.txt").write_text("\n".join(lines), encoding="utf-8")
    return tmp_path / "lines.txt"


@pytest.fixture
def own_model(tmp_path, tiny_model):
    """A copy of the tiny GPT-2 that a test may change."""
    return shutil.copytree(tiny_model("gpt2"), tmp_path / "own-model")


@pytest.fixture
def extract(filled, tmp_path, tiny_model):
    from tests.models.tiny import SENTENCES

    def run(lines=SENTENCES, kind="bert", name="x", model=None, **values):
        (tmp_path / "text.txt").write_text("\r\n\r\n".join(lines), encoding="utf-8-sig")
        files = {"text": str(tmp_path / "text.txt"), "model": str(model or tiny_model(kind))}
        table = perform(filled, "vectors extract", name=name, exact=True, **files, **values)[0]
        return [Occurrences(filled.item(VectorItem, row["name"]).folder) for row in table.rows]

    return run


@pytest.fixture
def build(filled):
    """Builds a small run, with the name of its vectors."""
    values = {"kb": "graph", "method": "kmeans", "bases": 6, "penalty": 0.05}
    return lambda vectors="x", name=None: perform(filled, "build", vectors=vectors, name=name or vectors, **values)[0]


@pytest.fixture
def study(filled):
    """Gives the commands that a study of layers plans, and the tables of each."""
    values = {"kb": "graph", "name": "s", "methods": "kmeans", "bases": 6, "penalty": 0.1}

    def run(**others):
        steps = OPERATIONS["study"].steps(filled, StudySettings.from_values(values | others))
        results = [perform(filled, each.command, **each.settings.record()) for each in steps]
        return [step.command for step in steps], results

    return run


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Puts a folder into an empty cache of the hub, which is offline."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)

    def put(name, folder):
        repository = tmp_path / "cache" / f"models--{name.replace('/', '--')}"
        (repository / "refs").mkdir(parents=True)
        (repository / "refs" / "main").write_text("a" * 40)
        return shutil.copytree(folder, repository / "snapshots" / ("a" * 40))

    return put
