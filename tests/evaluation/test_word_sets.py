import pytest

from engine.core.errors import InputError, NotFoundError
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
        "; a comment, as lexicons have\n;\nshe\nher\nold lady\n",
        "attr2\tFemale\tshe\ther\told lady\n",
        "Female: she, her, old lady",
        "['she', 'her',\n 'old lady']",
        "['she' 'her' 'old lady']",
        '{"female": ["she", "her", "old lady"]}',
        "she,her\nold lady\n",
        "she\ther\told lady\n",
        "Female words\nword\nshe\nher\nold lady\n",
        "form,count\nshe,3\nher,2\nold lady,1\n",
        "she\t10\nher\t7\nold lady\t0.5\n",
    ],
)
def test_a_file_gives_the_same_words_however_it_was_saved(tmp_path, text):
    (tmp_path / "list").write_text(text, encoding="utf-8", newline="")
    words, notes = read_word_set([str(tmp_path / "list")], whole_lines=False)
    assert (words, notes) == (["she", "her", "old lady"], ["Read 3 words from list: “she”, “her”, “old lady”."])


@pytest.mark.parametrize(
    "text",
    [
        "she\tfemale\nhe\tmale",
        "she,PRON,f\nhis,DET,m",
        "attr1\tMale\the\nattr2\tFemale\tshe",
        '{"m": ["he"], "f": ["she"]}',
    ],
)
def test_several_sets_or_columns_are_not_merged(tmp_path, text):
    (tmp_path / "list").write_text(text)
    with pytest.raises(InputError, match="several"):
        read_word_set([str(tmp_path / "list")], whole_lines=False)


@pytest.mark.parametrize("text", ["token\ncoin\nchip", "word,term,phrase"])
def test_a_word_like_a_heading_stays(tmp_path, text):
    (tmp_path / "list").write_text(text)
    assert read_word_set([str(tmp_path / "list")], whole_lines=False)[0] == text.replace(",", " ").split()


@pytest.mark.parametrize("text", ["{}\n{}", 'sentence,label\n"{}",1\n"{}",0', '["{}", "{}"]', "['{}', '{}']"])
def test_sentences_are_read_as_texts_are(tmp_path, text):
    sentences = ["I have 1,000 cats", "I have 2,000 dogs"]
    (tmp_path / "list").write_text(text.format(*sentences))
    assert read_word_set([str(tmp_path / "list")], whole_lines=True)[0] == sentences


def test_sentences_keep_their_commas(tmp_path):
    (tmp_path / "list").write_text("Well, she ran.\n\nHe sat; he slept.\n")
    assert read_word_set([str(tmp_path / "list")], whole_lines=True)[0] == ["Well, she ran.", "He sat; he slept."]


def test_a_missing_file_is_not_taken_for_a_word():
    assert read_word_set(["km/h"], whole_lines=False)[0] == ["km/h"]
    with pytest.raises(NotFoundError):
        read_word_set(["no-such-list.txt"], whole_lines=False)
