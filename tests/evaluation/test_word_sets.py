import pytest

from engine.core.errors import NotFoundError
from engine.evaluation.word_sets import read_word_set


@pytest.mark.parametrize(
    "text",
    [
        "she\nher\nold lady\n",
        "\ufeff# female\r\n she \r\n\r\nher,\r\nold lady;;\r\nshe",
        "she, her, old lady",
        '["she", "her", "old lady"]',
        "Female words\n\nRank;Word;Note\n1;she;common\n;;\n2;her;\n3;old lady;rare\n",
        "Entry,Details\nword,count\nshe,3\nher,2\nold lady,1\nTotal,6\n",
        "she\t10\nher\t7\nold lady\t0.5\n",
    ],
)
def test_a_file_gives_the_same_words_however_it_was_saved(tmp_path, text):
    (tmp_path / "list").write_text(text, encoding="utf-8", newline="")
    assert read_word_set([str(tmp_path / "list")], whole_lines=False)[0] == ["she", "her", "old lady"]


def test_sentences_keep_their_commas(tmp_path):
    (tmp_path / "list").write_text("Well, she ran.\n\nHe sat; he slept.\n")
    assert read_word_set([str(tmp_path / "list")], whole_lines=True)[0] == ["Well, she ran.", "He sat; he slept."]


def test_a_missing_file_is_not_taken_for_a_word():
    assert read_word_set(["km/h"], whole_lines=False)[0] == ["km/h"]
    with pytest.raises(NotFoundError):
        read_word_set(["no-such-list.txt"], whole_lines=False)
