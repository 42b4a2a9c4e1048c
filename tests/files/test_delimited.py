import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.files.delimited import read_rows
from engine.files.source import MAX_LINE_BYTES


def cells(text):
    return [row for _, row in read_rows(io.BytesIO(text.encode()))]


@given(
    st.lists(st.lists(st.text('a ,;|"é', max_size=6).map("a{}b".format), min_size=3, max_size=3), min_size=1),
    st.sampled_from("\t,;| "),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\ufeff"]),
)
def test_what_the_csv_module_writes_comes_back(rows, separator, line_end, mark):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=csv.QUOTE_ALL).writerows(rows)
    assert cells(mark + text.getvalue()) == rows


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("new york\tcity, big\t1", ["new york", "city, big", "1"]),
        ("new york , city , 1.5", ["new york", "city", "1.5"]),
        ('"a, b" , "c" , 1', ["a, b", "c", "1"]),
        ("cat;dog;7,5", ["cat", "dog", "7,5"]),
        ("  cat   dog 7,5 ", ["cat", "dog", "7,5"]),
        ("cat,dog,7\t", ["cat", "dog", "7"]),
        ("\tcat\tdog", ["", "cat", "dog"]),
        ("1,2,0.5", ["1", "2", "0.5"]),
        ("a\u00a0b c\u0085d 1", ["a\u00a0b", "c\u0085d", "1"]),
    ],
)
def test_separators(text, row):
    assert cells(f"My title\n{text}\n{text}\n")[1:] == [row, row]


def test_line_numbers_count_what_is_skipped():
    rows = read_rows(io.BytesIO(b"# comment\n\na,b\n,,\n  \nc,d"))
    assert list(rows) == [(3, ["a", "b"]), (6, ["c", "d"])]


@pytest.mark.parametrize("separator", "\t,;| ")
def test_a_word_may_start_with_a_hash(separator):
    rows = [["#nlp", "IsA", "tag"], ["dog", "IsA", "animal"], ["##ing", "IsA", "piece"]]
    first, *rest = map(separator.join, rows)
    lines = [f"# {first}", first, "#note", "####", "#made by Ann, Bo, and Cy", *rest]
    comments = []
    assert [row for _, row in read_rows(io.BytesIO("\n".join(lines).encode()), comments)] == rows
    assert sorted(comments) == [1, 3, 4, 5]
    assert cells(f"{first}\n{first}") == [rows[0], rows[0]]


def test_a_quoted_cell_may_hold_line_breaks():
    text = 'sep=,\na,b,c\nd,e,"one\n\ntwo\nthree"\n"f\ng",h,i\nj,k,l'
    assert cells(text) == [["a", "b", "c"], ["d", "e", "one two three"], ["f g", "h", "i"], ["j", "k", "l"]]


def test_a_stray_quote_swallows_nothing():
    assert cells('a\tb\n"\tc\n"\td') == [["a", "b"], ['"', "c"], ['"', "d"]]
    assert cells('"a\tb\nc\t5"\ne\tf') == [['"a', "b"], ["c", '5"'], ["e", "f"]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a,b\n" * 5000 + b"caf\xe9,b\n", "Line 5,001 is not UTF-8"),
        ("a,b".encode("utf-16"), "Line 1 is not UTF-8"),
        ("a,b".encode("utf-16-le"), "Line 1 is not UTF-8"),
        (b"a,b\n" + b"x" * (MAX_LINE_BYTES + 1), "Line 2 is over the limit"),
    ],
    ids=["latin-1", "utf-16", "utf-16 unmarked", "long"],
)
def test_faults_name_their_line(data, message):
    with pytest.raises(InputError, match=message):
        list(read_rows(io.BytesIO(data)))
