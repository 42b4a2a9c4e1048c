import io
import json
import os
import pickle
import tracemalloc

import numpy as np
import pytest
from arro3.core import Array, DataType, RecordBatch, list_array
from arro3.io import write_parquet
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError, NotFoundError, SettingError
from engine.core.progress import Progress
from engine.files.array_files import map_matrix
from engine.files.official_downloads import DOWNLOADS, Download
from engine.files.source import open_source
from engine.operations.vectors import saving as writing
from engine.vectors import text_format, word2vec_binary
from engine.vectors.word_list import read_word_list
from tests.files.packing import PACKERS, source_of, zipped
from tests.vectors.matrices import MATRIX, WORDS, assert_holds, binary, npy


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


@pytest.mark.parametrize(
    "data",
    [
        b"0\t0\t0\n0.5\t0.1\t0.2\n",
        b"0 0 0 \n5e-01 .1 .2",
        b"2 3\n0 0 0\n0.5 0.1 0.2\n",
        b"0,1,2\n0,0,0\n0.5,0.1,0.2\n",
        b",0,1,2\n0,0,0,0\n1,0.5,0.1,0.2\n",
        b"x;y;z\n0;0;0\n0,5;0,1;0,2\n",
    ],
)
@pytest.mark.parametrize("plain_blocks", [0, 2], ids=["kernel", "python"])
def test_a_text_matrix_without_words_takes_a_word_list(load, tmp_path, monkeypatch, data, plain_blocks):
    monkeypatch.setattr(text_format, "_PLAIN_BLOCKS", plain_blocks)
    with pytest.raises(SettingError, match="Word list needed"):
        load(data)
    (tmp_path / "words").write_text("dog\ncat\n")
    assert_holds(load(data, words=str(tmp_path / "words")), ["dog", "cat"], [[0, 0, 0], [0.5, 0.1, 0.2]])


@pytest.mark.parametrize(
    "data",
    [
        b"dog 900\nnew york 12\n",
        b"dog\t900\nnew york\t12\n",
        b"0\tdog\n1\tnew york\n",
        b'"dog"\n"new york"\n',
        b'"dog",900\n"new york",12\n',
        b"My words\nword\ndog\nnew york\n",
        b"pos\tWord\tcount\nN\tdog\t9\nN\tnew york\t1\n",
        b',0\n0,dog\n1,"new york"\n',
        b'["dog",\n "new york"]',
        b"['dog', 'new york']",
        b'{"word": "dog", "n": 9}\n{"word": "new york", "n": 4}',
        b'{"new york": 1, "dog": 0}',
        npy(np.array(["dog", "new york"])),
    ],
    ids=lambda data: str(data[:20]),
)
def test_a_word_list_loses_its_counts_quotes_and_header(data):
    assert read_word_list(source_of(data), [2]) == ["dog", "new york"]


@pytest.mark.parametrize(
    "words", [["item 1", "item 2"], ["word", '"a"'], ["route 66", "dog"], ["1,000", "2,000"], ["[", "]"]]
)
def test_words_that_only_look_like_that_stay_whole(words):
    assert read_word_list(source_of("\n".join(words)), [2]) == words


@pytest.mark.parametrize("data", [b"dog\t1\ncat\t0\n", b"word,id\ndog,1\ncat,0\n", b"1 dog\n0 cat\n"])
def test_a_word_list_whose_ids_are_out_of_order_is_refused(data):
    with pytest.raises(InputError, match="sort the list"):
        read_word_list(source_of(data), [2])


def test_numbers_beside_numbers_need_their_columns_named():
    with pytest.raises(InputError, match="--columns word,skip"):
        read_word_list(source_of("1990 900\n1991 800"), [2])
    assert read_word_list(source_of("1990 900\n1991 800"), [2], ["word", "skip"]) == ["1990", "1991"]
    assert read_word_list(source_of("1990 900\ndog 800"), [2]) == ["1990", "dog"]


def parquet(**columns):
    buffer = io.BytesIO()
    write_parquet(RecordBatch.from_pydict(columns), buffer, compression="snappy")
    return buffer.getvalue()


def test_parquet_with_a_column_of_lists_or_one_for_each_dimension(load, word_list):
    words, count = Array(WORDS, DataType.string()), Array.from_numpy(np.arange(len(WORDS)))
    ends = np.arange(0, MATRIX.size + 1, 7, dtype=np.int32)
    lists = list_array(ends, MATRIX.astype(float).ravel())
    wide = {str(place): Array.from_numpy(column.copy()) for place, column in enumerate(MATRIX.T)}
    assert_holds(load(parquet(id=count.cast(DataType.string()), word=words, embedding=lists)))
    assert_holds(load(PACKERS["gzip"](parquet(count=count, **wide, __index_level_0__=words))))
    assert_holds(load(parquet(**wide), words=word_list))
    with pytest.raises(SettingError, match="Word list needed"):
        load(parquet(embedding=lists))
    ends[2] -= 1
    with pytest.raises(InputError, match="Row 2 of the table has 6 values"):
        load(parquet(word=words, embedding=list_array(ends, MATRIX.ravel())))


def test_vectors_as_json_lines(load):
    records = ({"id": 7, "word": word, "embedding": row} for word, row in zip(WORDS, MATRIX.tolist(), strict=True))
    assert_holds(load("\n".join(map(json.dumps, records)).encode()))


def test_an_unpacked_matrix_has_no_name_that_would_have_to_be_deleted(tmp_path):
    (tmp_path / "m.npy.gz").write_bytes(PACKERS["gzip"](npy(MATRIX)))
    with open_source(tmp_path / "m.npy.gz", Progress()) as source:
        matrix = map_matrix(source, tmp_path)
    np.testing.assert_array_equal(matrix, MATRIX)
    del matrix
    assert [path.name for path in tmp_path.iterdir()] == ["m.npy.gz"]


def test_a_first_row_of_nan_is_no_header_and_a_missing_word_is_no_word(load):
    with pytest.raises(InputError, match="Line 1 has “nan”"):
        load(b"dog,nan,nan\ncat,0.1,0.2")
    with pytest.raises(InputError, match="Item 2 has no word"):
        load(b'[{"word": "dog", "vector": [1, 2]}, {"word": null, "vector": [3, 4]}]')


def test_a_pickle_is_not_run_unasked(load, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(InputError, match="allow-pickle"):
        load(pickle.dumps(Trap()))
    assert not (tmp_path / "ran").exists()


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
    assert len(stored.facts.notes) == 4  # With so many repeats, the last suggests “contexts”.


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
        (b"dog 0,1 0,2\ncat 0,3 0,4\n", "Line 1 has “0,1”"),
        (b"dog,1,,3\ncat,1,2,3\n", "Line 1 has “”"),
        (b'word,x,y\n"new\nyork",1,2\ncat,1,2\n', "Line 2 has 0 values"),
        (b"PAR1\x15 cut short", "Parquet file is damaged"),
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
