import io

import pytest

from engine.core.errors import InputError
from engine.vectors.contexts_file import read_contexts
from engine.vectors.occurrence_index import owners

SENTENCE = "The bank, by the bank"
BOTH_BANKS = [(SENTENCE, [(4, 8), (17, 21)])]


def read(text, whole_lines=False):
    data = text.replace("$", SENTENCE).encode()
    return [(each.sentence, each.spans) for each in read_contexts(io.BytesIO(data), data, whole_lines)]


@pytest.mark.parametrize(
    "text",
    [
        '{"sentence": "$", "start": 4, "end": 8}\n\n{"Text": "$", "start": 17, "word": "bank"}\n',
        '[\n {"context": "$", "word": "bank"},\n {"context": "$", "word": "bank"}]',
        "word\tsentence\nbank\t$\nbank\t$\n",
        '\ufeffMy rows\r\nSentence,Position,Word\r\n"$",1,bank\r\n,,\r\n"$",4,bank\r\n',
        "id;sentence;start;end\n1;$;4;8\n2;$;17;21",
    ],
)
def test_every_way_of_naming_a_word_gives_its_span(text):
    assert read(text) == BOTH_BANKS


@pytest.mark.parametrize(
    "text", ['["un", "##tied", "it"]', '{"tokens": ["un", "tied", "Ġit"]}', '[["▁un", "tied", "▁it"]]']
)
def test_pieces_are_joined_by_their_marks(text):
    assert read(text) == [("untied it", [(0, 2), (2, 6), (7, 9)])]


def test_plain_text_has_a_row_for_each_token_or_line():
    assert read("a  bc\n\nd\n") == [("a bc", [(0, 1), (2, 4)]), ("d", [(0, 1)])]
    assert read("a bc\n", whole_lines=True) == [("a bc", [(0, 4)])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"sentence": "$", "word": "boat"}', "Line 1: “boat” is not in"),
        ('{"sentence": "$", "word": "bank", "position": 2}', "has “by” there"),
        ('{"sentence": "$", "start": 4, "end": 99}', "outside the sentence"),
        ('{"sentence": "$", "position": 5}', "positions 0 to 4"),
        ('{"word": "bank"}', "Line 1 cannot be read"),
        ('{"sentence": "$"}\n{"sent', "Line 2 is not JSON"),
        ("bank\t$\n", "no header"),
        ("word,sentence\nbank,$\n", "Line 2 does not match"),
    ],
)
def test_what_cannot_be_placed_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("text", ['["$", "a b c"]', '[\n  "$",\n  "a b c"\n]'])
def test_a_list_of_sentences_has_a_row_for_each(text):
    assert read(text) == [(SENTENCE, [(0, len(SENTENCE))]), ("a b c", [(0, 5)])]


@pytest.mark.parametrize(
    ("record", "by_sentence"),
    [
        ('{"sentence": "[CLS] the bank<|endoftext|>"}', True),
        ('{"tokens": ["<turn>", "the", "Ġbank", "Ġ[", "SE", "P", "]", "[TOOL_CALLS]", "<|im_end|>"]}', False),
    ],
)
def test_special_tokens_belong_to_no_word(record, by_sentence):
    [context] = read_contexts(io.BytesIO(record.encode()), record.encode(), whole_lines=False)
    assert [word for _, word in owners(context, by_sentence)] == ["the", "bank"]
