import json

import numpy as np
import pytest
from tokenizers import Tokenizer

from engine.coding.features import kept
from engine.coding.features.pieces import Pieces
from tests.feature_examples import END, VOCABULARY, save_model
from tests.vectors.test_token_table import TOKENIZERS


@pytest.fixture
def pieces(tmp_path):
    return Pieces(Tokenizer.from_file(str(save_model(tmp_path) / "tokenizer.json")), len(VOCABULARY))


@pytest.mark.parametrize(
    ("tokens", "sentence", "spellings"),
    [
        ([" the", " cat", "s", "\n", END, "é"], f" the cats\n{END}é", ["the", "cat", "s", "", END, "é"]),
        (["Ġthe", "Ġcat", "Ã", "©"], " the caté", ["the", "cat", "é", "é"]),
        ([" cat", "â", "Ģ", "Ļ", "s"], " cat’s", ["cat", "’", "’", "’", "s"]),
        (["Ļ", " cat", "â"], "\ufffd cat\ufffd", ["\ufffd", "cat", "\ufffd"]),
        ([" cat", "\ufffd", " unheard", "é"], " cat\ufffd unheardé", ["cat", "\ufffd", "unheard", "é"]),
    ],
)
def test_tokens_of_any_spelling_make_their_sentence(pieces, tokens, sentence, spellings):
    context = pieces.context(pieces.numbers(tokens))
    assert (context.sentence, context.spellings) == (sentence, spellings)


@pytest.mark.parametrize(
    ("kind", "tokens"),
    [
        ("wordpiece", ["dog", "##ing", "dog"]),
        ("wordpiece", [" dog", "ing", " dog"]),
        ("sentencepiece", ["▁dog", "ing", "▁dog"]),
        ("sentencepiece", [" dog", "ing", " dog"]),
    ],
)
def test_other_tokenizers_mark_their_words(kind, tokens):
    pieces = Pieces(Tokenizer.from_str(json.dumps({"version": "1.0", **TOKENIZERS[kind]})), 7)
    assert pieces.context(pieces.numbers(tokens)).sentence == " doging dog"


def test_a_large_file_keeps_the_same_windows_in_any_order(monkeypatch):
    monkeypatch.setattr(kept, "MOST_TOKENS", 2 * 30 * 32)
    random = np.random.default_rng(0)
    examples = [(n % 2, random.integers(1000, size=100, dtype=np.int32), np.zeros(100, np.float32)) for n in range(400)]
    for n, (_, _, values) in enumerate(examples):
        values[30 + n % 50] = 1
    found = []
    for order in (examples, examples[::-1]):
        chosen = kept.KeptExamples()
        for example in order:
            chosen.add(*example)
        chosen.thin()
        found.append(list(chosen.pieces()))
    assert found[0] == found[1]
    assert (chosen.limits, chosen.bases.tolist()) == ((32, 30), [0] * 30 + [1] * 30)
    rows, features = chosen.codes().nonzero()
    assert (rows.tolist(), features.tolist()) == (list(range(23, 60 * 32, 32)), chosen.bases.tolist())
