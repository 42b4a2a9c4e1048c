from importlib.util import find_spec
from itertools import count

import pytest

from engine.core.progress import Progress
from engine.operations.vectors.importing import import_vectors
from engine.operations.vectors.settings import VectorImportSettings
from engine.store.items import VectorItem
from engine.vectors.vector_set import VectorSet
from tests.vectors.matrices import WORDS


class Stored(VectorSet):
    def __init__(self, item):
        super().__init__(item.folder)
        self.name, self.facts = item.name, item.facts


@pytest.fixture
def load(workspace, tmp_path):
    """Import bytes, a path or a name, and give what was stored."""
    names = (f"v{number}" for number in count())

    def load(source, **settings):
        name = next(names)
        if isinstance(source, bytes):
            (tmp_path / name).write_bytes(source)
            source = tmp_path / name
        import_vectors(workspace, VectorImportSettings(source=str(source), name=name, **settings), Progress())
        return Stored(workspace.item(VectorItem, name))

    return load


@pytest.fixture
def word_list(tmp_path):
    (tmp_path / "words.txt").write_bytes(("\ufeff" + "\r\n".join(WORDS) + "\r\n\r\n").encode())
    return str(tmp_path / "words.txt")


# gensim does not run on every Python.
collect_ignore = [] if find_spec("gensim") else ["test_gensim_formats.py", "test_training.py"]
