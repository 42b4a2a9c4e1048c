import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import sampled_from
from scipy import sparse

from engine.coding import codes_file
from engine.coding.codes_file import read_codes
from engine.core.errors import InputError, SettingError
from engine.core.progress import Progress

WORDS = ["dog", "null", "New York"]
CODES = np.array([[0, 1.5, 0, 0], [0.25, 0, 0, 2], [0, 0, 3, 0]], np.float32)


def as_text(words, codes):
    return "".join(f"{word} {' '.join(map(str, row))} \n" for word, row in zip(words, codes, strict=True)).encode()


def read_text(folder, content, words_path=None):
    (folder / "codes.txt").write_bytes(content)
    return read_codes(folder / "codes.txt", words_path, Progress())


def read_npz(folder, matrix, word_list="dog\nnull\nNew York\n"):
    sparse.save_npz(folder / "codes.npz", matrix)
    (folder / "words.txt").write_bytes(word_list.encode())
    return read_codes(folder / "codes.npz", folder / "words.txt", Progress())


def assert_clean(result):
    words, codes, notes = result
    assert (words, codes.toarray().tolist(), notes) == (WORDS, CODES.tolist(), [])
    assert (codes.format, codes.dtype, codes.nnz) == ("csr", np.float32, 4)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda text: b"3 4\r\n" + text.replace(b"\n", b"\r\n")])
def test_text_is_read_plain_packed_or_with_a_header(tmp_path, pack):
    assert_clean(read_text(tmp_path, pack(as_text(WORDS, CODES))))


@pytest.mark.parametrize("matrix", [CODES, CODES.T.astype(float)], ids=["words in rows", "words in columns"])
@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_npz_is_read_in_any_layout(tmp_path, layout, matrix):
    assert_clean(read_npz(tmp_path, layout(matrix)))


@pytest.mark.parametrize("word_list", ["\ufeffdog\r\nnull\r\nNew York", "dog \n\nnull\nNew York\n\n"])
def test_word_lists_are_read_as_people_save_them(tmp_path, word_list):
    assert_clean(read_npz(tmp_path, sparse.csr_array(CODES), word_list))


@given(arrays(np.float32, array_shapes(min_dims=2, max_dims=2, min_side=2), elements=sampled_from([0, 0, -1, 0.5, 7])))
def test_both_forms_make_each_sign_a_base_of_its_own(tmp_path_factory, matrix):
    matrix[0, 0], folder = 1, tmp_path_factory.mktemp("codes")
    words = [f"word{row}" for row in range(len(matrix))]
    text, npz = read_text(folder, as_text(words, matrix)), read_npz(folder, sparse.csr_array(matrix), "\n".join(words))
    expected = np.maximum(np.hstack([matrix, -matrix]), 0) if matrix.min() < 0 else matrix
    for found, codes, _ in (text, npz):
        assert found == words and np.array_equal(codes.toarray(), expected)
        assert (codes.data > 0).all() and codes.has_canonical_format


def test_whatever_was_changed_is_counted(tmp_path):
    words, codes, notes = read_text(tmp_path, b"a 1 -2 0\nb 0 0 0\na 0 5 5\nc\xff 0 0 4\n")
    assert words == ["a", "b", "c\\xff"] and codes.toarray().tolist() == [
        [1, 0, 0, 0, 2, 0],
        [0] * 6,
        [0, 0, 4, 0, 0, 0],
    ]
    starts = ["Left out 1 row", "Read 1 row", "Kept 1 word with no active", "The codes have both signs"]
    assert all(note.startswith(start) for note, start in zip(notes, starts, strict=True))


def test_dense_vectors_are_pointed_out(tmp_path):
    assert "dense vectors" in read_text(tmp_path, b"a 1 -2 3\nb -1 4 2\n")[2][-1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 0 0\nb 0 0 1\nc 0 1\n", "Line 3 has 2 values"),
        (b"a 1 0 0\nb 0 nan 1\n", "Line 2"),
        (b"a 0 0 0\nb 0 0 0\n", "nothing but zeros"),
        (b"a" + b" 1" * 131_073, "131,073"),
        (b"\x80\x04pickle", "Not sparse codes"),
        (gzip.compress(as_text(WORDS, CODES))[:-12], "cut short"),
    ],
    ids=["ragged", "nan", "empty", "too wide", "pickle", "truncated"],
)
def test_faulty_text_names_its_fault(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, content)


def test_faulty_matrices_name_their_fault(tmp_path):
    with pytest.raises(InputError, match="3 × 4, but the word list has 2 words"):
        read_npz(tmp_path, sparse.csr_array(CODES), "a\nb\n")
    with pytest.raises(InputError, match="code of “null”"):
        read_npz(tmp_path, sparse.csr_array(np.where(CODES == 2, np.inf, CODES)))
    with pytest.raises(InputError, match="real numbers"):
        read_npz(tmp_path, sparse.csr_array(CODES * 1j))
    out_of_range = sparse.csr_array(CODES)
    out_of_range.indices[0] = 99
    with pytest.raises(InputError, match="damaged"):
        read_npz(tmp_path, out_of_range)
    np.savez(tmp_path / "dense.npz", codes=CODES)
    with pytest.raises(InputError, match="not a sparse matrix"):
        read_codes(tmp_path / "dense.npz", tmp_path / "words.txt", Progress())


def test_an_npz_past_the_limit_is_not_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(codes_file, "MAX_NPZ_BYTES", 100)
    with pytest.raises(InputError, match="too large"):
        read_npz(tmp_path, sparse.csr_array(CODES))


def test_only_npz_takes_a_word_list(tmp_path):
    read_npz(tmp_path, sparse.csr_array(CODES))
    with pytest.raises(SettingError, match="Word list needed"):
        read_codes(tmp_path / "codes.npz", None, Progress())
    with pytest.raises(SettingError, match="Word list not needed"):
        read_text(tmp_path, as_text(WORDS, CODES), tmp_path / "words.txt")


def test_a_shape_that_a_file_only_declares_is_refused(tmp_path):
    sparse.save_npz(tmp_path / "codes.npz", sparse.coo_array(([1.0], ([0], [0])), shape=(10**12, 5)))
    with pytest.raises(InputError, match="rows are allowed"):
        codes_file.read_occurrence_codes(tmp_path / "codes.npz", Progress())
