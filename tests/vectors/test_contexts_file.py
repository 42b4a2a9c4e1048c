import json

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.vectors.context_entries import read_entries
from engine.vectors.contexts_file import contexts_of
from engine.vectors.occurrence_index import owners

SENTENCE = "The bank, by the bank"
BOTH_BANKS = [(SENTENCE, [(4, 8), (17, 21)])]


@pytest.fixture
def contexts(tmp_path):
    def contexts(text, whole_lines=False, columns=(), header=None):
        (tmp_path / "contexts").write_bytes(text.replace("$", SENTENCE).encode())
        return list(contexts_of(read_entries(str(tmp_path / "contexts"), Progress(), columns, header), whole_lines))

    return contexts


@pytest.fixture
def read(contexts):
    return lambda *arguments, **options: [(each.sentence, each.spans) for each in contexts(*arguments, **options)]


@pytest.fixture
def spelled(read):
    return lambda *arguments: [text[start:end] for text, spans in read(*arguments) for start, end in spans]


@pytest.mark.parametrize(
    "text",
    [
        '{"sentence": "$", "start": 4, "end": 8}\n\n{"Text": "$", "start": 17, "word": "bank"}\n',
        '[\n {"context": "$", "word": "bank"},\n {"context": "$", "word": "bank"}]',
        "word\tsentence\nbank\t$\nbank\t$\n",
        '\ufeffMy rows\r\nSentence,Position,Word\r\n"$",1,bank\r\n,,\r\n"$",4,bank\r\n',
        "id;sentence;start;end\n1;$;4;8\n2;$;17;21",
        "text;begin;end\n$;4.0;8.0\n$;17;21",
        "Sentence;Char Start;Char End;POS\n$;4;8;NOUN\n$;17;21;NOUN",
        'sentence,span\n"$","(4, 8)"\n"$","[17, 21]"',
        '{"sentence": "$", "span": [4, 8]}\n{"sentence": "$", "span": [17, 21]}',
        '{"sentence": "$", "spans": [[4, 8], [17, 21]]}',
        "index;sentence;word\n0;$;bank\n1;$;bank",
        "index;sentence;word\n1;$;bank\n4;$;bank",
        "index;text;context;position;word\n0;bank;$;1;bank\n1;bank;$;4;bank",
    ],
)
def test_every_way_of_naming_a_word_gives_its_span(read, text):
    assert read(text) == BOTH_BANKS


@pytest.mark.parametrize(
    "text", ['["un", "##tied", "it"]', '{"tokens": ["un", "tied", "Ġit"]}', '[["▁un", "tied", "▁it"]]']
)
def test_pieces_are_joined_by_their_marks(read, text):
    assert read(text) == [("untied it", [(0, 2), (2, 6), (7, 9)])]


def test_plain_text_has_a_row_for_each_token_or_line(read):
    assert read("a  bc\n\nd\n") == [("a bc", [(0, 1), (2, 4)]), ("d", [(0, 1)])]
    assert read("a bc\n", whole_lines=True) == [("a bc", [(0, 4)])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"sentence": "$", "word": "boat"}', "1: “boat” is not in"),
        ('{"sentence": "$", "word": "bank", "position": 2}', "has “by” there"),
        ('{"sentence": "$", "start": 4, "end": 99}', "outside the sentence"),
        ('{"sentence": "$", "position": 5}', "positions 0 to 4"),
        ('{"word": "bank"}', "No column holds sentences"),
        ('{"tokens": [101, 7592]}', "Turn ids into tokens"),
        ("sentence;position\n$;1\n$;", "Line 3: its “position” is blank"),
        ("sentence;word;start\n$;bank;", "“start” is blank"),
        ('{"tokens": ["a", "b"], "position": null}', "“position” is blank"),
        ("sentence;start\n$;4", "neither an “end” nor a “word”"),
        ("sentence;span\n$;bank", "not a pair of offsets"),
        ("sentence;first_position\n$;4", "“first_position” may say which word"),
        ("sentence;at\n$;1\n$;4", "“at” may say which word"),
        ("index;sentence\n0;Dogs bark\n1;Cats purr", "could be each word's position"),
        ("sentence;start;end\nThe café was warm;10;13", "count bytes"),
        ("sentence;start;end\nThe café was warm;14;18", "count bytes"),
        ("sentence;start;word\nThe café was warm;10;was", "count bytes"),
        ("sentence;byte_start;byte_end\nThe café was warm;4;8", "inside a character"),
        ('{"sentence": "$"}\n{"sent', "Line 2 is not valid JSON"),
        ("bank\t$\n", "no header"),
        ("word,sentence\nbank,$\n", "Line 2 has 3 cells"),
    ],
)
def test_what_cannot_be_placed_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("text", ['["$", "a b c"]', '[\n  "$",\n  "a b c"\n]'])
def test_a_list_of_sentences_has_a_row_for_each(read, text):
    assert read(text, whole_lines=True) == [(SENTENCE, [(0, len(SENTENCE))]), ("a b c", [(0, 5)])]


@pytest.mark.parametrize(
    ("record", "by_sentence"),
    [
        ('{"sentence": "[CLS] the bank<|endoftext|>"}', True),
        ('{"tokens": ["<turn>", "the", "Ġbank", "Ġ[", "SE", "P", "]", "[TOOL_CALLS]", "<|im_end|>"]}', False),
    ],
)
def test_special_tokens_belong_to_no_word(contexts, record, by_sentence):
    [context] = contexts(record)
    assert [word for _, word in owners(context, by_sentence)] == ["the", "bank"]


@pytest.mark.parametrize(
    "text",
    [
        '["Great food", "Too slow", "Loved it"]',
        'text\r\nGreat food\r\n"Too slow"\r\nLoved it\r\n',
        "Document,Topic\nGreat food,0\nToo slow,-1\nLoved it,0\n",
        ",review,target,pos\n0,Great food,1,y\n1,Too slow,0,n\n2,Loved it,1,y\n",
        "index,sentence,word_count\n0,Great food,2\n1,Too slow,2\n2,Loved it,2\n",
    ],
)
def test_short_sentences_are_whole_ones(spelled, text):
    assert spelled(text, True) == ["Great food", "Too slow", "Loved it"]


@pytest.mark.parametrize(
    "text",
    [
        "sentence;byte_start;byte_end\nThe café was warm;4;9\nThe café was warm;10;13",
        "sentence;byte_offset;word\nThe café was warm;4;café\nThe café was warm;10;was",
        "sentence;start;end\nThe café was warm;4;8\nThe café was warm;9;12",
        "sentence;token\nThe café was warm;ĠcafÃ©\nThe café was warm;▁was",
        "sentence;word;position\nThe café was warm;café;\nThe café was warm;;2",
        "tokens;position\n['The', 'café', 'was'];1\n['The' 'café' 'was'];2",
    ],
)
def test_words_after_an_accent_are_found(spelled, text):
    assert spelled(text) == ["café", "was"]


def test_a_target_may_be_a_number(spelled):
    assert spelled("sentence;target\nIn 1990 it fell;1990\nOnly 7 came;7") == ["1990", "7"]


def test_the_user_can_say_what_the_columns_hold(read):
    assert read("7\t1\t$\tbank\n8\t4\t$\tbank", columns=("skip", "position", "sentence", "word")) == BOTH_BANKS
    assert read("a;b\n$;bank\n$;bank", columns=("sentence", "word"), header=True) == BOTH_BANKS


@pytest.mark.parametrize(
    ("tokens", "sentence", "spans"),
    [
        (["The", "ĠcafÃ©", "Ġdidn", "âĢ", "Ļ", "t"], "The café didn’t", ["The", "café", "didn", "’", "’", "t"]),
        (["<s>", "▁caf", "<0xC3>", "<0xA9>", "s", "<0x0A>"], "<s> cafés\n", ["<s>", "caf", "é", "é", "s", "\n"]),
        (["caf", "Ã©"], "café", ["caf", "é"]),
        (["caf", "Ã©</w>", "shut</w>"], "café shut", ["caf", "é", "shut"]),
        (["the", "Ġcafé"], "the café", ["the", "café"]),
        (["a", " b", "\ufffd", "\ufffd"], "a b\ufffd\ufffd", ["a", "b", "\ufffd", "\ufffd"]),
        (["dobrý", "večer"], "dobrý večer", ["dobrý", "večer"]),
        (["mówią", "nic"], "mówią nic", ["mówią", "nic"]),
        (["one", " ", "two"], "one   two", ["one", " ", "two"]),
    ],
)
def test_tokens_are_decoded(read, spelled, tokens, sentence, spans):
    text = json.dumps({"tokens": tokens})
    assert (read(text)[0][0], spelled(text)) == (sentence, spans)


def test_a_list_without_marks_is_read_like_the_rest_of_its_file(read):
    lists = [["a", f"Ġ{number}"] for number in range(9)] + [["un", "tied"], ["Ġa", "âĢ"]]
    assert [text for text, _ in read("\n".join(map(json.dumps, lists)))][-2:] == ["untied", "a\ufffd"]
    assert read('["a", "b"]\n["PÓŁ", "dnia"]')[1][0] == "PÓŁ dnia"


def test_byte_level_tokens_get_the_spans_that_their_tokenizer_gives(read):
    texts = ["Naïve “cafés” – 你好世界 🙂🙂 हिन्दी ok", "你好，世界。好的"]
    for size in (256, 270, 290):
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        trainer = trainers.BpeTrainer(vocab_size=size, initial_alphabet=pre_tokenizers.ByteLevel.alphabet())
        tokenizer.train_from_iterator(texts, trainer)
        for text, encoding in zip(texts, tokenizer.encode_batch(texts), strict=True):
            [(sentence, spans)] = read(json.dumps({"tokens": encoding.tokens}))
            assert sentence == text
            assert [text[slice(*span)] for span in spans] == [text[slice(*at)].lstrip() for at in encoding.offsets]
