import csv
import io
import json

import pytest
from arro3.core import Array, DataType, RecordBatch
from arro3.io import write_ipc, write_ipc_stream, write_parquet
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.files import json_values
from engine.files.python_data import save_records
from engine.files.source import MAX_LINE_BYTES, open_source
from engine.files.table_reader import is_table, read_table
from tests.files.packing import source_of

TEXTS = ['"Yes," she said', "a, b; c\n\n# d", " padded "]


def knows(cells):
    return "text" in map(str.lower, cells) or None


def read(data, **options):
    table = read_table(source_of(data), knows, **options)
    return table.headings, [cells for _, cells in table.rows]


def texts_of(path):
    with open_source(path, Progress()) as source:
        table = read_table(source, knows, is_prose=True)
        return [cells[table.find("text") or 0] for _, cells in table]


@given(
    st.lists(st.lists(st.text('a ,;|"é', max_size=6).map("a{}b".format), min_size=3, max_size=3), min_size=1),
    st.sampled_from("\t,;| "),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\ufeff"]),
)
def test_what_the_csv_module_writes_comes_back(rows, separator, line_end, mark):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=csv.QUOTE_ALL).writerows(rows)
    assert read(mark + text.getvalue()) == (None, rows)


@given(st.lists(st.text('a ,;\t"#\n', max_size=8).map("{}b".format), min_size=1), st.sampled_from(",;"))
def test_prose_comes_back_exactly(texts, separator):
    text, rows = io.StringIO(), [[text, "7"] for text in texts]
    csv.writer(text, delimiter=separator).writerows([["Text", "stars"], *rows])
    assert read(text.getvalue(), is_prose=True) == (["Text", "stars"], rows)


def test_every_format_gives_the_same_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(json_values, "_CHUNK_BYTES", 7)
    records = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]
    batch = RecordBatch.from_pydict({"id": Array([0, 1, 2], DataType.int64()), "text": Array(TEXTS, DataType.string())})
    for write in (write_parquet, write_ipc, write_ipc_stream):
        write(batch, str(tmp_path / write.__name__))
    (tmp_path / "lines").write_text("\n".join(map(json.dumps, records)))
    (tmp_path / "list").write_text(json.dumps(records, indent=1), encoding="utf-8-sig")
    (tmp_path / "strings").write_text(json.dumps(TEXTS))
    for number, data in enumerate([records, TEXTS, [("id", "text"), *enumerate(TEXTS)]]):
        save_records(data, tmp_path / str(number))
    for path in tmp_path.iterdir():
        assert texts_of(path) == TEXTS


def test_a_data_frame_crosses_to_a_job_as_it_is(tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"text": [*TEXTS, None], "stars": [1, 2, 3, 4]})
    frame.to_json(tmp_path / "columns")
    assert texts_of(tmp_path / "columns") == [*TEXTS, ""]
    for data in (frame, frame["text"], frame.set_index("text")):
        save_records(data, tmp_path / "saved")
        assert texts_of(tmp_path / "saved") == [*TEXTS, ""]


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("new york\tcity, big\t1", ["new york", "city, big", "1"]),
        ('"a, b" , "c" , 1', ["a, b", "c", "1"]),
        ("cat;dog;7,5", ["cat", "dog", "7,5"]),
        ("  cat   dog 7,5 ", ["cat", "dog", "7,5"]),
        ("cat,dog,7\t", ["cat", "dog", "7"]),
        ("\tcat\tdog", ["", "cat", "dog"]),
        ("a\u00a0b c\u0085d 1", ["a\u00a0b", "c\u0085d", "1"]),
    ],
)
def test_separators(text, row):
    assert read(f"Title\n{text}\n{text}\n") == (None, [row, row])


@pytest.mark.parametrize(
    ("text", "headings", "places"),
    [
        ("My rows, 2024;;\n;;\n;Text;n\n4;a;1\n;;\n;Text;n\n9;b;2", ["", "Text", "n"], [1, 2]),
        ("sep=,\nbody,stars\na,1\nb,2", ["body", "stars"], [0, 1]),
        ('"V1" "V2"\n"1" "a" 1\n"2" "b" 2', ["", "V1", "V2"], [1, 2]),
        ("| text | n |\n|---|---|\n| a | 1 |\n| b | 2 |", ["", "text", "n", ""], [1, 2]),
        ("a,1\nb,2", None, [0, 1]),
    ],
)
def test_titles_headers_and_row_numbers_are_no_data(text, headings, places):
    table = read_table(source_of(text), knows)
    assert (table.headings, table.places()) == (headings, places)
    assert [[cells[place] for place in places] for _, cells in table] == [["a", "1"], ["b", "2"]]


@pytest.mark.parametrize("separator", "\t,;| ")
def test_a_word_may_start_with_a_hash(separator):
    rows = [["#nlp", "IsA", "tag"], ["dog", "IsA", "animal"], ["##ing", "IsA", "piece"]]
    first, *rest = map(separator.join, rows)
    table = read_table(
        source_of("\n".join([f"# {first}", first, "#note", "####", "#made by Ann, Bo, and Cy", *rest])), knows
    )
    assert (list(table), table.comments) == (list(zip([2, 6, 7], rows, strict=True)), [1, 3, 4, 5])


@pytest.mark.parametrize("is_prose", [False, True])
@pytest.mark.parametrize("rows", [[['"', "c"], ['"', "d"]], [['"a', "b"], ["c", '5"']], [['"Hi," I said', "b"]]])
def test_a_stray_quote_swallows_nothing(rows, is_prose):
    assert read("\n".join(map("\t".join, [["text", "n"], *rows])), is_prose=is_prose)[1] == rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Well, she ran.\nYes, he sat.", False),
        ("\tA paragraph.\n\tAnother.", False),
        ("[1] Notes\n[2] More", False),
        ("word, text, and more\nare what we read.", False),
        ('text\n"a, b"', True),
        ('1,"Dogs bark",neutral\n2,Cats purr,good', True),
    ],
)
def test_running_text_is_no_table(text, expected):
    assert is_table(source_of(text), knows) is expected


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a,b\n" * 5000 + b"caf\xe9,b\n", "Line 5,001 is not UTF-8"),
        ("a,b".encode("utf-16"), "Line 1 is not UTF-8"),
        (b"a,b\n" + b"x" * (MAX_LINE_BYTES + 1), "Line 2 is over the limit"),
        (b"text,n\na, b,1\n", "Line 2 has 3 cells, not 2"),
        (b'{"a": 1}\n{"a"\n', "Line 2 is not valid JSON"),
        (b'[{"a": 1}, {"a": 2}', "Item 2 is not valid JSON"),
        (b'[{"a": 1}, 2]', "Item 2 is not a record"),
        (b"SQLite format 3\0", "SQLite database. Save"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_are_named(data, message):
    with pytest.raises(InputError, match=message):
        list(read_table(source_of(data), knows))
