import pytest

from engine.core.errors import InputError, SettingError
from engine.core.progress import Progress
from engine.vectors.word_pairs import read_pairs
from tests.files.packing import zipped


def read(tmp_path, text, column=None):
    path = tmp_path / "pairs.txt"
    path.write_text(text, encoding="utf-8", newline="")
    return read_pairs(path, Progress(), column)


@pytest.mark.parametrize(
    "text",
    [
        "cup mug 8.5\nsun ink 1\n",
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\tSD(SimLex)\r\ncup\tmug\tN\t8.5\t4\t1\r\nsun\tink\tN\t1\t5\t2\r\n",
        "Word 1,Word 2,Human (mean),1,2\ncup,mug,8.5,8,9\nsun,ink,1,0,2\n",
        "cup-n mug-n 8.500000\nsun-n ink-v 1.000000\n",
        "cup\tmug\tV\t8.5\tSYNONYMS\nsun\tink\tV\t1\tNONE\n",
        ",word1,word2,similarity\n0,cup,mug,8.5\n1,sun,ink,1\n",
        "\ufeffMy ratings, 2024;;\n;;\nleft;right;mark;\ncup;mug;8,5;\n\nsun;ink;1;\n",
        '# comment\nscore,a,b\n8.5,"cup","mug"\n1,sun,ink',
        "a,b,mark,remark\ncup,mug,8.5\nsun,ink,1,unsure\n",
        ",Word 1,Word 2,Human (Mean)\n0,cup,mug,8.5\n1,sun,ink,1\n203,,,\n",
        "word1,word2,1,2\ncup,mug,8,9\nsun,ink,0,2\n",
        "id;a;b;Rater 1;Rater 2;Rater 3\n1;cup;mug;8;NA;9\n2;sun;ink;0,5;1,5;\n3;;;;;\n",
        "#word1\tword2\tscore\ncup\tmug\t8.5\nsun\tink\t1\n",
        "a,b,mark\ncup,mug,8.5\na,b,mark\nsun,ink,1\n",
    ],
)
def test_layouts_give_the_same_pairs(tmp_path, text):
    pairs = read(tmp_path, text)
    assert (pairs.first, pairs.second, pairs.scores) == (["cup", "sun"], ["mug", "ink"], [8.5, 1])


@pytest.mark.parametrize("header", ["", "word1,word2,score\n", "0,1,2\n"])
@pytest.mark.parametrize("pair", ["1990,2000", "7,seven", "none,nothing", "nan,bread", "first,second"])
def test_the_first_pair_may_look_like_numbers(tmp_path, header, pair):
    pairs = read(tmp_path, f"{header}{pair},8\ncup,mug,3\nsun,ink,1\n")
    assert ([pairs.first[0], pairs.second[0]], pairs.scores) == (pair.split(","), [8, 3, 1])


def test_parts_of_speech_come_from_tags_only_if_every_word_has_one(tmp_path):
    assert read(tmp_path, "a-n b-n 1\nc-j d-j 2\ne-n f-v 3\n").parts == ["nouns", "adjectives", "mixed"]
    assert read(tmp_path, "vitamin-a fruit 1\n").first == ["vitamin-a"]


def test_an_ambiguous_score_column_must_be_chosen(tmp_path):
    text = "a,b,similarity,relatedness\ncup,tea,2,9\n"
    with pytest.raises(SettingError, match=r"3 \(similarity\), 4 \(relatedness\)"):
        read(tmp_path, text)
    assert read(tmp_path, text, "Relatedness").scores == read(tmp_path, text, "4").scores == [9]
    with pytest.raises(SettingError, match="No such column"):
        read(tmp_path, text, "b")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("cup,mug,1\nsun,ink,high\nup,down,2\n", "Line 2 has “high”"),
        ("cup,mug,1\nsun,ink,nan\nup,down,2\n", "Line 2 has “nan”"),
        ("cup,mug,1\nsun,ink,\nup,down,2\n", "Line 2 has nothing"),
        ("cup,mug,1\n,ink,3\nup,down,2\n", "Line 2 lacks a word"),
        ("cup,mug,1\nsun,ink,3,5\nup,down,2\n", "Line 2 has 4 cells"),
        ("a,b,score\nsun,ink,\ncup,mug,1\nup,down,2\n", "Line 2 has nothing"),
        ("cup,mug,\nsun,ink,3\nup,down,2\n", "Line 1"),
        ("cup,mug,n/a\nsun,ink,3\nup,down,2\n", "Line 1"),
        ("cup 0.1 0.2 0.3\nmug 0.1 0.2 0.4\n", "Not word pairs"),
        ("# nothing\n", "no row of rated words"),
    ],
)
def test_faults_are_named(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, text)


def test_a_pair_may_start_with_a_hash_and_comments_are_counted(tmp_path):
    pairs = read(tmp_path, "cup mug 1\n#nlp language 2\n# sun ink 3\n")
    assert pairs.first == ["cup", "#nlp"]
    assert "1 comment" in pairs.notes[0]


@pytest.mark.parametrize(("column", "score"), [("4-6", 3), ("mean", 3), ("Ann, cy", 3.5), ("4,5", 1.5)])
def test_raters_are_averaged_when_asked(tmp_path, column, score):
    text = "n,a,b,Ann,Bo,Cy\n7,cup,mug,1,2,6\n"
    with pytest.raises(SettingError, match="average raters"):
        read(tmp_path, text)
    assert read(tmp_path, text, column).scores == [score]


def test_a_member_of_a_zip_is_chosen_by_name_or_by_path(tmp_path):
    (path := tmp_path / "sets.zip").write_bytes(zipped({"ws/set1.csv": "a,b,1", "ws/set2.csv": "c,d,2"}))
    with pytest.raises(InputError, match=r"set1\.csv, ws/set2\.csv"):
        read_pairs(path, Progress())
    assert (
        read_pairs(path, Progress(), member="set2.csv").scores
        == read_pairs(path / "set2.csv", Progress()).scores
        == [2]
    )
