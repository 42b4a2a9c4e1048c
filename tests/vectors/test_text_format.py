import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from engine.core.errors import InputError
from engine.files.source import MAX_LINE_BYTES
from engine.vectors import text_format
from engine.vectors.vector_columns import Given

SOUND = b"a 1 2 3\nb 4 5 6\n\n"


def read(data, *, kernel, block_bytes=200, **given):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_format, "_PLAIN_BLOCKS", 0 if kernel else 1000)
        patch.setattr(text_format, "BATCH_BYTES", block_bytes)
        batches = list(text_format.TextVectors(io.BytesIO(data), "v.txt", Given(**given)))
    return [word for batch in batches for word in batch.words], b"".join(batch.rows.tobytes() for batch in batches)


both_paths = pytest.mark.parametrize("kernel", [False, True], ids=["python", "kernel"])


@both_paths
@given(
    matrix=arrays(np.float64, st.tuples(st.integers(1, 12), st.integers(2, 5)), elements=st.floats(-1e30, 1e30)),
    word=st.text(st.characters(codec="utf-8", exclude_characters=" \t\n\r\v\f\ufeff.,;\"'")),
    style=st.sampled_from(["", ".5f", ".6g", ".18e", "+.3E", ".30f", ".0f"]),
    gap=st.sampled_from([" ", "\t", "  ", ",", "; "]),
    line_end=st.sampled_from(["\n", " \n", "\r\n", "\n\n"]),
    has_header=st.booleans(),
    mark=st.sampled_from(["", "\ufeff"]),
)
def test_any_layout_gives_what_float_gives(kernel, matrix, word, style, gap, line_end, has_header, mark):
    words = [f"{word}w{index}" for index in range(len(matrix))]
    values = [[format(value, style) for value in row] for row in matrix.tolist()]
    lines = [gap.join([word, *row]) for word, row in zip(words, values, strict=True)]
    header = [f"{len(matrix)} {matrix.shape[1]}"] * has_header
    expected = np.array([[float(value) for value in row] for row in values], np.float32)
    assert read((mark + line_end.join(header + lines)).encode(), kernel=kernel) == (words, expected.tobytes())


def test_the_kernel_rounds_as_float_does_beside_ties():
    low = np.random.default_rng(0).standard_normal(3000).astype(np.float32)
    ties = (low.astype(float) + np.nextafter(low, np.float32(9))) / 2
    texts = [f"{tie:.{digits}e}" for tie in ties for digits in (8, 15, 16, 18, 25)]
    data = "".join(f"w {text} 0\n" for text in texts).encode()
    assert read(data, kernel=True, block_bytes=1 << 20)[1] == np.float32([[float(t), 0] for t in texts]).tobytes()


@pytest.mark.parametrize("gap", [b" ", b"\t", b","])
@given(st.lists(st.sampled_from([*(bytes([byte]) for byte in b'019.-+eE \t\r\n\x0c\x00x\xff,"'), b" 1.5", b"\nw 1 2"])))
def test_both_paths_agree_on_any_bytes(gap, pieces):
    def outcome(kernel):
        try:
            return read(
                (SOUND * 20 + b"w 1 2" + b"".join(pieces).replace(b"w 1", b"w|1"))
                .replace(b" ", gap)
                .replace(b"|", gap),
                kernel=kernel,
            )
        except InputError as error:
            return str(error)

    assert outcome(True) == outcome(False)


ROWS = "dog 1 0.1 0.2|cat 0.5 2 -0.25"
LAYOUTS = {
    "data frame": "→0→1→2|" + ROWS.replace(" ", "→"),
    "titled": "word→0→1→2|" + ROWS.replace(" ", "→"),
    "any title": "Wort→0→1→2|" + ROWS.replace(" ", "→"),
    "no first title": "1 2 3|" + ROWS,
    "CSV": ",0,1,2|" + ROWS.replace(" ", ","),
    "named": "My vectors,,,|,,,|token,d1,d2,d3|" + ROWS.replace(" ", ",") + "|,,,",
    "comment": "# made in 2024|" + ROWS,
    "quoted": '"dog" 1 0.1 0.2|"cat" 0.5 2 -0.25',
    "R": '"V1" "V2" "V3"|"dog" 1 0.1 0.2|"cat" 0.5 2 -0.25',
    "all quoted": '"","0","1","2"|"dog","1","0.1","0.2"|"cat","0.5","2","-0.25"',
    "apostrophes": "'dog' 1 0.1 0.2|'cat' 0.5 2 -0.25",
    "decimal commas": "dog;1;0,1;0,2;|cat;0,5;2;-0,25;",
    "numbered": ",word,0,1,2|0,dog,1,0.1,0.2|1,cat,0.5,2,-0.25",
    "numbered, no header": "0,dog,1,0.1,0.2|1,cat,0.5,2,-0.25",
    "a class in words": "word,pos,x,y,z|dog,N,1,0.1,0.2|cat,N,0.5,2,-0.25",
    "word last": "0,1,2,word|1,0.1,0.2,dog|0.5,2,-0.25,cat",
    "numbered, word last": ',0,1,2,word|0,1,0.1,0.2,dog|1,0.5,2,-0.25,"cat"',
    "counts": "word,count,x,y,z|dog,900,1,0.1,0.2|cat,800,0.5,2,-0.25",
    "counts among numbers": "word,count,0,1,2|dog,900,1,0.1,0.2|cat,800,0.5,2,-0.25",
    "a class": "word,d0,d1,d2,cluster|dog,1,0.1,0.2,3|cat,0.5,2,-0.25,7",
    "a class after numbers": "word→0→1→2→year|dog→1→0.1→0.2→1990|cat→0.5→2→-0.25→1991",
    "a count in its own cell": "dog→900→1 0.1 0.2|cat→800→0.5 2 -0.25",
    "numbers in a title": "# made on day3 of year2|" + ROWS,
    "concepts": "concept,1,2,3|" + ROWS.replace(" ", ","),
    "lists": 'text,embedding|dog,"[1, 0.1, 0.2]"|cat,"[0.5, 2, -0.25]"',
    "tab and commas": "dog→1,0.1,0.2|cat→0.5,2,-0.25",
}


def typed(text):
    return text.replace("→", "\t").replace("|", "\r\n").encode()


@both_paths
@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_tables_as_programs_save_them(kernel, text):
    assert read(typed(text), kernel=kernel) == (["dog", "cat"], np.float32([1, 0.1, 0.2, 0.5, 2, -0.25]).tobytes())


@both_paths
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ENTITY/Apollo 11→0.2 0.9 0.4|ENTITY/Apollo 12→1 2 3", ["ENTITY/Apollo 11", "ENTITY/Apollo 12"]),
        ("2 3|the→0.2 0.9 0.4|route 66→1 2 3", ["the", "route 66"]),
        ('"a,1",0.2,0.9,0.4|"""",1,2,3', ["a,1", '"']),
        ('"route 66" 0.2 0.9 0.4|"\\"" 1 2 3', ["route 66", '"']),
        ('the 0.2 0.9 0.4|"route 66" 1 2 3', ["the", "route 66"]),
        ('the 0.2 0.9 0.4|"the" 1 2 3', ["the", '"the"']),
        (", 0.2 0.9 0.4|1,000 1 2 3", [",", "1,000"]),
        (",0,1,2|17,0.2,0.9,0.4|3,1,2,3", ["17", "3"]),
        ("17 0.2 0.9 0.4|3 1 2 3", ["17", "3"]),
    ],
)
def test_words_that_hold_separators_numbers_or_quotes(kernel, text, words):
    assert read(typed(text), kernel=kernel) == (words, np.float32([0.2, 0.9, 0.4, 1, 2, 3]).tobytes())


@pytest.mark.parametrize(
    ("text", "flag", "given", "words"),
    [
        ("cat 1 2 3|dog 0.5 0.1 0.2", "--no-header", {"header": False}, ["cat", "dog"]),
        ("Wort,1,2|dog,0.5,0.1", "--header", {"header": True}, ["dog"]),
        ("dog 1,0.1,0.2", "--columns word,vector", {"columns": ["word", "vector"]}, ["dog 1"]),
        ("N,dog,0.1,0.2", "--columns word,skip,vector", {"columns": ["skip", "word", "vector"]}, ["dog"]),
        ("pos,form,x,y|N,dog,0.1,0.2", "--columns", {"columns": ["skip", "word", "vector"]}, ["dog"]),
    ],
)
def test_a_doubt_names_the_flag_that_settles_it(text, flag, given, words):
    with pytest.raises(InputError, match=flag):
        read(typed(text), kernel=False)
    assert read(typed(text), kernel=False, **given)[0] == words


@both_paths
def test_awkward_words_stay_whole(kernel):
    words = [". . .", "a\u00a0b", "\u0085", '"', "nan", "null", "#", "1.5", "at name@domain.com", "\x1b[31m", " "]
    data = "".join(f"{word} 1 3 \n" for word in words).encode()
    assert read(data, kernel=kernel) == (words, np.float32([[1, 3]] * len(words)).tobytes())


@both_paths
@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"c 1 2", "has 2 values after “c”, where 3"),
        (b"c 1 2 3 4", "has 4 values"),
        (b"c 1 2 3 d 4 5 6", "has 7 values"),
        (b"c", "has 0 values"),
        (b"c 1 nan 3", "has “nan”, which is not a finite"),
        (b"c 1 -inf 3", "has “-inf”"),
        (b"c 1 1e39 3", "has “1e39”"),
        (b"c 1 2,5 3", "has “2,5” where a number"),
        (b"c 1 2_5 3", "has “2_5” where a number"),
        (b"c 1 2-5 3", "has “2-5” where a number"),
        (b"c" * MAX_LINE_BYTES + b" 1 2 3", "is over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_names_its_line(kernel, line, message):
    with pytest.raises(InputError, match=f"Line 302 {message}"):
        read(b"203 3\n" + SOUND * 100 + line + b"\n" + SOUND, kernel=kernel)


def test_a_ragged_first_row_does_not_set_the_dimensions():
    with pytest.raises(InputError, match="Line 1 has 2 values"):
        read(b"c 1 2\n" + SOUND, kernel=False)
