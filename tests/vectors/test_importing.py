import io
import os
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors, Word2Vec
from gensim.models.fasttext import save_facebook_model
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError, NotFoundError, SettingError
from engine.files.official_downloads import DOWNLOADS, Download
from engine.store import vector_writing as writing
from engine.vectors import word2vec_binary
from tests.files.packing import PACKERS, zipped

WORDS = ["the", "New_York", "naïve", "日本", "nan", "[/b]"]
MATRIX = np.random.default_rng(0).standard_normal((len(WORDS), 7), np.float32)


def keyed():
    vectors = KeyedVectors(MATRIX.shape[1])
    vectors.add_vectors(WORDS, MATRIX)
    return vectors


def npy(matrix):
    buffer = io.BytesIO()
    np.save(buffer, matrix)
    return buffer.getvalue()


def binary(tokens, matrix, line_end=b""):
    rows = (token + b" " + row.tobytes() + line_end for token, row in zip(tokens, np.float32(matrix), strict=True))
    return b"%d %d\n" % np.shape(matrix) + b"".join(rows)


def assert_holds(stored, words=WORDS, matrix=MATRIX):
    assert stored.words == words
    np.testing.assert_array_equal(stored.matrix, np.float32(matrix), strict=True)
    np.testing.assert_allclose(stored.norms, np.linalg.norm(stored.matrix, axis=1), rtol=1e-5)
    assert (stored.facts.words, stored.facts.dimensions) == stored.matrix.shape
    assert {path.name for path in stored.folder.iterdir()} == {"matrix.npy", "norms.npy", "words.json"}


@pytest.fixture
def word_list(tmp_path):
    (tmp_path / "words.txt").write_bytes(("\ufeff" + "\r\n".join(WORDS) + "\r\n\r\n").encode())
    return str(tmp_path / "words.txt")


@pytest.mark.parametrize("packing", ["plain", "gzip", "xz", "zip"])
@pytest.mark.parametrize("kind", ["GloVe text", "word2vec text", "word2vec binary", "gensim", "NumPy"])
def test_each_format_is_known_by_content(load, tmp_path, word_list, kind, packing):
    path = tmp_path / "saved"
    if kind == "gensim":
        keyed().save(str(path))
    elif kind == "NumPy":
        path.write_bytes(npy(MATRIX))
    else:
        keyed().save_word2vec_format(str(path), binary="binary" in kind, write_header="word2vec" in kind)
    data = PACKERS[packing](path.read_bytes())
    stored = load(data, allow_pickle=kind == "gensim", words=word_list if kind == "NumPy" else None)
    assert_holds(stored)
    assert (stored.facts.format, stored.facts.notes) == (kind, [])


@given(
    rows=st.lists(st.tuples(st.from_regex(rb"[^ \n]{1,9}", fullmatch=True), st.binary(min_size=8, max_size=8))),
    line_end=st.sampled_from([b"", b"\n"]),
    block_bytes=st.integers(1, 60),
)
def test_binary_rows_may_hold_any_bytes_and_straddle_blocks(rows, line_end, block_bytes):
    data = b"%d 2\n" % len(rows) + b"".join(token + b" " + values + line_end for token, values in rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(word2vec_binary, "BATCH_BYTES", block_bytes)
        batches = list(word2vec_binary.read_binary_vectors(io.BytesIO(data)))
    found = [(word, row.tobytes()) for batch in batches for word, row in zip(batch.words, batch.rows, strict=True)]
    assert found == [(token.decode(errors="backslashreplace"), values) for token, values in rows]


@pytest.mark.parametrize("name", ["crime-and-punishment", "toy-model", "pang_lee_polarity_fasttext"])
def test_a_fasttext_model_gives_the_vec_file_that_fasttext_wrote(load, name):
    model, text = load(Path(datapath(f"{name}.bin"))), load(Path(datapath(f"{name}.vec")))
    assert model.words == text.words
    np.testing.assert_allclose(model.matrix, text.matrix, rtol=1e-4, atol=1e-6)


def test_a_packed_fasttext_model_and_a_cut_one(load, tmp_path):
    model = FastText([WORDS], vector_size=4, min_count=1, bucket=50, workers=1)
    save_facebook_model(model, str(tmp_path / "model"))
    data = (tmp_path / "model").read_bytes()
    np.testing.assert_allclose(load(PACKERS["gzip"](data)).matrix, model.wv.vectors, atol=1e-6)
    for length in (20, 100, len(data) // 2):
        with pytest.raises(InputError, match="cut short"):
            load(data[:length])


@pytest.mark.parametrize("matrix", [np.asfortranarray(MATRIX), MATRIX.astype(">f8"), MATRIX.astype("f2")])
def test_npy_of_any_float_type_and_order(load, word_list, matrix):
    assert_holds(load(npy(matrix), words=word_list), matrix=matrix)


def test_npy_with_its_words_in_one_zip(load):
    assert_holds(load(zipped({"m.npy": npy(MATRIX), "w.txt": "\n".join(WORDS)}), member="m.npy", words="w.txt"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (npy(MATRIX.T), "7 rows.*6 words. Transpose"),
        (npy(MATRIX[0]), "shape"),
        (npy(MATRIX)[:-1], "cut short"),
        (npy(MATRIX.astype(object)), "Python objects"),
        (npy(MATRIX.astype(float) * 1e300), "Vector 1, of “the”, holds NaN or infinity"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_npy_faults(load, word_list, data, message):
    with pytest.raises(InputError, match=message):
        load(data, words=word_list)


def test_a_word_list_goes_with_npy_and_nothing_else(load, word_list):
    with pytest.raises(SettingError, match="Word list needed"):
        load(npy(MATRIX))
    with pytest.raises(SettingError, match="not needed"):
        load(b"a 1 2", words=word_list)


def test_a_pickle_is_not_run_unasked(load, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(InputError, match="allow-pickle"):
        load(pickle.dumps(Trap()))
    assert not (tmp_path / "ran").exists()
    with pytest.raises(InputError, match="Not gensim's"):
        load(pickle.dumps({}), allow_pickle=True)


def test_a_gensim_model_whose_arrays_are_separate_files(load, tmp_path):
    model = Word2Vec([WORDS], vector_size=4, min_count=1, workers=1)
    expected = model.wv.index_to_key, model.wv.vectors
    for name in ("m.model", "packed.gz"):
        model.save(str(tmp_path / name), sep_limit=0)
        assert_holds(load(tmp_path / name, allow_pickle=True), *expected)
    archive = zipped({f"d/{path.name}": path.read_bytes() for path in tmp_path.glob("m.model*")})
    assert_holds(load(archive, member="m.model", allow_pickle=True), *expected)
    (tmp_path / "m.model.wv.vectors.npy").unlink()
    with pytest.raises(InputError, match=r"m\.model\.wv\.vectors\.npy"):
        load(tmp_path / "m.model", allow_pickle=True)


@pytest.mark.parametrize(
    "data",
    [
        b"a 1 2\ncaf\xe9 3 4\na 5 6\ncaf\xe8 0 -0\ncaf\xe9 0 0\n",
        binary([b"a", b"caf\xe9", b"a", b"caf\xe8", b"caf\xe9"], [[1, 2], [3, 4], [5, 6], [0, 0], [0, 0]], b"\n"),
    ],
    ids=["text", "binary"],
)
def test_oddities_are_counted_and_noted(load, data):
    stored = load(data)
    assert_holds(stored, ["a", r"caf\xe9", r"caf\xe8"], [[1, 2], [3, 4], [0, 0]])
    assert [getattr(stored.facts, key) for key in ("repeats", "not_utf8", "zero_vectors")] == [2, 2, 1]
    assert len(stored.facts.notes) == 3


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"3 2\na 1 2\nb 3 4\n", "promises 3 words, but the file ends after 2"),
        (b"1 2\na 1 2\nb 3 4\n", "more follow"),
        (b"2 3\na 1 2\nb 3 4\n", "Line 2 has 2 values"),
        (b"0 2\n", "no words"),
        (b"1 70000\na 1 2\n", "70,000 dimensions"),
        (b"1 0\na\n", "0 dimensions"),
        (binary([b"a", b"b"], [[1, 2], [3, 4]])[:-1], "ends after 1"),
        (binary([b"a"], [[1, 2]]) + b"b 12345678", "more follow"),
        (binary([b"a", b"b"], [[1, 2], [3, np.nan]]), "Vector 2, of “b”"),
        (b"\n" + binary([b"a"], [[1, 3e30]]), "over 1e19 long"),
        (b"1 2\n" + bytes(200_000), "Word 1 is over"),
        (b"/a/[/r/IsA/,/c/en/cat/,/c/en/pet/]\t/r/IsA\t/c/en/cat\t/c/en/pet\t{}\n", "kb import"),
        (b"cat dog 7.5\nsun moon 3\n", "Not word vectors"),
        (b"the 1234\nof 99\n", "Not word vectors"),
        (b"0.1 0.2 0.3\n0.4 0.5 0.6\n", "Not word vectors"),
        (b"It was a dark night.\n", "Not word vectors"),
        (b" \n\n", "Not word vectors"),
        ("a 1 2".encode("utf-16"), "UTF-16"),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_explained_and_leaves_nothing(load, workspace, data, message):
    with pytest.raises(InputError, match=message):
        load(data)
    assert not workspace.everything(drafts=True)
    assert not list(workspace.folder.glob("items/*"))


def test_a_limit_ignores_what_lies_below_it(load):
    stored = load(b"9 2\na 1 2\nb 3 4\nc 5", limit=2)
    assert_holds(stored, ["a", "b"], [[1, 2], [3, 4]])
    assert "limit of 2" in stored.facts.notes[0]


def test_too_many_words(load, monkeypatch):
    monkeypatch.setattr(writing, "MAX_WORDS", 1)
    with pytest.raises(InputError, match="Too many words"):
        load(b"a 1 2\nb 3 4")


def test_numberbatch_is_marked_as_circular(load):
    for data in (b"1 2\n/c/en/cat 1 2\n", b"3 2\n## 1 2\n### 1 2\n#### 1 2\n", zipped({"Numberbatch.txt": "a 1 2"})):
        facts = load(data).facts
        assert facts.from_conceptnet
        assert "circular" in facts.notes[0]
    assert not load(b"a 1 2").facts.from_conceptnet


def test_a_known_download_names_its_member(load, workspace, monkeypatch):
    monkeypatch.setitem(DOWNLOADS, "pair", Download("vectors", "unused/pair.zip", None, "", "3d.txt"))
    (workspace.folder / "downloads").mkdir()
    (workspace.folder / "downloads/pair.zip").write_bytes(zipped({"2d.txt": "a 1 2", "3d.txt": "a 1 2 3"}))
    assert_holds(load("pair"), ["a"], [[1, 2, 3]])


def test_an_unknown_source_is_told_what_it_could_be(load):
    with pytest.raises(NotFoundError, match=r"hf:ORG/MODEL.*glove-6b-50d"):
        load("glove-6b")


def test_the_matrix_is_never_held_in_memory(load, tmp_path):
    matrix = np.ones((4000, 4096), np.float32)
    (tmp_path / "wide").write_bytes(binary([b"%d" % index for index in range(len(matrix))], matrix))
    tracemalloc.start()
    stored = load(tmp_path / "wide")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert stored.matrix.shape == matrix.shape
    assert peak < matrix.nbytes / 2


def test_real_files_equal_gensims_reading(load, real_data):
    for path in (real_data / "vectors/samples").iterdir():
        peer = KeyedVectors.load_word2vec_format(path, binary=path.suffix == ".bin", no_header="glove" in path.name)
        assert_holds(load(path), peer.index_to_key, peer.vectors)
