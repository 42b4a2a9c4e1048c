import os
import shutil
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from engine.core.progress import Progress
from engine.operations import performing
from engine.operations.registry import OPERATIONS
from engine.store.workspace import Workspace
from tests import contexts, samples

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def without_processes(monkeypatch):
    """Jobs run in the test's own process, which spares each of them loading the libraries again."""

    def run_here(jobs, steps, watch):
        tables = [OPERATIONS[step.command].run(jobs.workspace, step.settings, Progress()) for step in steps]
        return performing.Outcome(steps[-1], tables[-1])

    monkeypatch.setattr(performing, "_wait_for", run_here)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets, which is not part of the project."""
    folder = os.environ.get("SPARSEKB_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SPARSEKB_TEST_DATA does not name a folder")
    return Path(folder)


@pytest.fixture(scope="session")
def sample_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    samples.write_files(folder)
    return folder


@pytest.fixture(scope="session")
def filled_folder(tmp_path_factory, sample_files):
    original = Workspace(tmp_path_factory.mktemp("original"))
    samples.fill(original, sample_files)
    return original.folder


@pytest.fixture
def filled(tmp_path, filled_folder):
    """A workspace with the vectors `words`, the knowledge base `graph` and the runs `clusters` and `greedy`."""
    return Workspace(shutil.copytree(filled_folder, tmp_path / "filled"))


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Gives the folder of a tiny model of a kind that `save_model` knows."""
    from tests.models.tiny import save_model

    with pytest.MonkeyPatch.context() as patch:
        # So that rows are the same on every processor.
        patch.setattr("engine.models.network._has_bfloat16", lambda _: False)
        yield cache(lambda kind: save_model(tmp_path_factory.mktemp(kind), kind))


@pytest.fixture(scope="session")
def in_context_folder(tmp_path_factory, filled_folder):
    folder = tmp_path_factory.mktemp("in-context")
    contexts.fill(Workspace(shutil.copytree(filled_folder, folder / "workspace")), folder)
    return folder / "workspace"


@pytest.fixture
def in_context(tmp_path, in_context_folder):
    """`filled`, with the occurrences `uses` and the run `senses` on them."""
    return Workspace(shutil.copytree(in_context_folder, tmp_path / "in-context"))


@pytest.fixture(scope="session")
def hooked(tmp_path_factory, filled_folder):
    """Gives a run on one layer of a tiny model, by the name of its family. They share a workspace."""
    pytest.importorskip("torch")
    from tests.models.hooked import Hooked

    folder = tmp_path_factory.mktemp("hooked")
    workspace = Workspace(shutil.copytree(filled_folder, folder / "workspace"))
    return cache(lambda name: Hooked(workspace, folder, name))


@pytest.fixture
def on_a_model(tmp_path, hooked):
    """A workspace whose current run is `gpt2`."""
    plain = hooked("gpt2")
    workspace = Workspace(shutil.copytree(plain.workspace.folder, tmp_path / "on-a-model"))
    workspace.save_preference("app", {"run": plain.run.item.id})
    return workspace


@pytest.fixture(autouse=True)
def own_hardware(monkeypatch):
    """A test's choice of device or precision ends with it."""
    for name in ("SPARSEKB_DEVICE", "SPARSEKB_PRECISION"):
        monkeypatch.setenv(name, "auto")
