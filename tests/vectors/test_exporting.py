import numpy as np
import pytest
from gensim.models import KeyedVectors

from engine.core.errors import ConflictError
from engine.core.progress import Progress
from engine.core.settings import Settings
from engine.operations.vectors.exporting import export_vectors, format_rows
from engine.operations.vectors.settings import VectorExportSettings
from engine.store.items import VectorItem
from engine.store.vector_writing import save_vectors


def export(workspace, path, **settings):
    return export_vectors(workspace, VectorExportSettings(vectors="made", file=str(path), **settings), Progress())[0]


def store(workspace, words, matrix):
    with workspace.create(VectorItem, "made", "vectors import", Settings()) as draft:
        save_vectors(draft, words, matrix)


@pytest.mark.parametrize("name", ["out.txt", "out.txt.gz"])
def test_every_bit_comes_back_to_us_and_to_gensim(workspace, load, tmp_path, name):
    random = np.random.default_rng(0)
    matrix = np.float32(random.standard_normal((20_000, 3)) * 10.0 ** random.integers(-44, 12, (20_000, 3)))
    words = ["a\u00a0b", "\u0085", "=1+1", "nan", *map(str, range(len(matrix) - 4))]
    store(workspace, words, matrix)
    export(workspace, tmp_path / name)
    ours, peer = load(tmp_path / name), KeyedVectors.load_word2vec_format(tmp_path / name)
    assert ours.words == peer.index_to_key == words
    assert ours.matrix.tobytes() == peer.vectors.tobytes() == matrix.tobytes()


def test_words_that_would_break_a_line_are_changed_and_reported(workspace, tmp_path):
    store(workspace, ["new york", "new_york", "new\nyork", " ", "a\r"], np.ones((5, 2)))
    table = export(workspace, tmp_path / "out.txt")
    words = KeyedVectors.load_word2vec_format(tmp_path / "out.txt").index_to_key
    assert words == ["new_york_", "new_york", "new_york__", "_", "a_"]
    assert "4 words" in table.notes[0]


def test_a_file_is_replaced_only_when_asked(workspace, tmp_path):
    store(workspace, ["a"], np.ones((1, 2)))
    (tmp_path / "out.txt").write_text("mine")
    with pytest.raises(ConflictError):
        export(workspace, tmp_path / "out.txt")
    export(workspace, tmp_path / "out.txt", overwrite=True)
    assert (tmp_path / "out.txt").read_bytes() == b"1 2\na 1 1\n"


def test_rows_without_words():
    assert format_rows(np.float32([[0.1, -2], [0, 1.5]]), "\t") == b"0.1\t-2\n0\t1.5\n"
    assert format_rows(np.empty((0, 2)), "\t") == b""
