import io

import numpy as np
import pytest

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.files.array_files import map_matrix
from engine.files.source import open_source
from engine.vectors.word_list import read_word_list
from tests.files.packing import source_of


def header_alone(kind, shape):
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), {"descr": kind, "fortran_order": False, "shape": shape})
    return file.getvalue()


@pytest.mark.parametrize(("kind", "count"), [("<U0", 10**7), ("<U9", 10**15)])
def test_a_word_list_must_hold_the_words_that_it_declares(kind, count):
    with pytest.raises(InputError, match="Not a word list"):
        read_word_list(source_of(header_alone(kind, (count,))), [count])


def test_a_matrix_cannot_have_endless_empty_rows(tmp_path):
    (tmp_path / "empty.npy").write_bytes(header_alone("<f4", (10**15, 0)))
    with open_source(tmp_path / "empty.npy", Progress()) as source, pytest.raises(InputError, match="cut short"):
        map_matrix(source)
