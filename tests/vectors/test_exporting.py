import csv

import numpy as np
import pytest

from engine.core.errors import ConflictError, SettingError
from engine.core.progress import Progress
from engine.core.settings import Settings
from engine.operations.vectors.exporting import export_vectors
from engine.operations.vectors.saving import save_vectors
from engine.operations.vectors.settings import VectorExportSettings
from engine.store.items import VectorItem
from engine.vectors.writing import format_rows


def export(workspace, path, **settings):
    return export_vectors(workspace, VectorExportSettings(vectors="made", file=str(path), **settings), Progress())[0]


def store(workspace, words, matrix):
    with workspace.create(VectorItem, "made", "vectors import", Settings()) as draft:
        save_vectors(draft, words, matrix)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("o.txt", "word2vec text"),
        ("o.vec.xz", "word2vec text"),
        ("o.BIN.gz", "word2vec binary"),
        ("o.csv.bz2", "CSV text"),
        ("o.tsv", "GloVe text"),
        ("o.npy", "NumPy"),
        ("o.parquet", "Parquet"),
    ],
)
def test_every_bit_comes_back_from_the_format_of_the_ending(workspace, load, tmp_path, name, kind):
    random = np.random.default_rng(0)
    matrix = np.float32(random.standard_normal((2500, 3)) * 10.0 ** random.integers(-44, 12, (2500, 3)))
    words = ["a\u00a0b", "\u0085", "=1+1", "'-", "nan", '"', "1,5", "Apple", *map(str, range(len(matrix) - 8))]
    store(workspace, words, matrix)
    export(workspace, tmp_path / name)
    back = load(tmp_path / name, words=str(tmp_path / "o.words.txt") if kind == "NumPy" else None)
    assert (back.facts.format, back.words, back.matrix.tobytes()) == (kind, words, matrix.tobytes())


def test_csv_is_read_by_others_and_holds_no_formula(workspace, tmp_path):
    store(workspace, ["new york", "=1+1"], np.ones((2, 2)))
    export(workspace, tmp_path / "o.csv")
    rows = list(csv.reader((tmp_path / "o.csv").read_text().splitlines()))
    assert rows == [["word", "0", "1"], ["new york", "1.0", "1.0"], ["'=1+1", "1.0", "1.0"]]


@pytest.mark.parametrize("name", ["o.npz", "o.json", "o.npy.gz"])
def test_an_ending_that_promises_another_format_is_refused(workspace, tmp_path, name):
    store(workspace, ["a"], np.ones((1, 2)))
    with pytest.raises(SettingError, match=r"\.parquet"):
        export(workspace, tmp_path / name)


def test_words_that_would_break_a_line_are_changed_and_reported(workspace, tmp_path):
    store(workspace, ["new york", "new_york", "new\nyork", " ", "a\r"], np.ones((5, 2)))
    table = export(workspace, tmp_path / "out.txt")
    words = [line.split()[0] for line in (tmp_path / "out.txt").read_text().splitlines()[1:]]
    assert words == ["new_york_", "new_york", "new_york__", "_", "a_"]
    assert "4 words" in table.notes[0]


def test_a_file_is_replaced_only_when_asked(workspace, tmp_path):
    store(workspace, ["a"], np.ones((1, 2)))
    (tmp_path / "out.txt").write_text("mine")
    with pytest.raises(ConflictError):
        export(workspace, tmp_path / "out.txt")
    export(workspace, tmp_path / "out.txt", overwrite=True)
    assert (tmp_path / "out.txt").read_bytes() == b"1 2\na 1.0 1.0\n"


def test_rows_without_words():
    assert format_rows(np.float32([[0.1, -2], [0, 1.5]]), "\t") == b"0.1\t-2.0\n0.0\t1.5\n"
    assert format_rows(np.empty((0, 2)), "\t") == b""
