import gzip
import io
import random
from collections import Counter

import numpy as np
import pytest
from gensim.models import Word2Vec

from engine.core.errors import ConflictError, InputError
from engine.core.progress import Progress
from engine.operations.texts.settings import TrainSettings
from engine.operations.texts.training import train_vectors
from engine.store.items import VectorItem
from engine.vectors import corpus, texts
from engine.vectors.vector_set import VectorSet

_random = random.Random(0)
SENTENCES = [[f"{topic}{_random.randrange(30)}" for _ in range(10)] for topic in ("cat", "car") * 700]
TEXT = "".join(" ".join(sentence).capitalize() + ".\r\n" for sentence in SENTENCES).encode()


@pytest.fixture
def train(workspace, tmp_path):
    def train(text, name="w", progress=None, **settings):
        (tmp_path / "corpus").write_bytes(text)
        settings = TrainSettings(corpus=str(tmp_path / "corpus"), name=name, **{"size": (8,), **settings})
        [table] = train_vectors(workspace, settings, progress or Progress())
        return {row["name"]: VectorSet(workspace.item(VectorItem, row["name"]).folder) for row in table.rows}

    return train


def test_each_size_equals_gensim_run_alone_on_clean_tokens(train, workspace):
    progress = Progress()
    made = train(gzip.compress(TEXT), size=(8, 12), seed=3, progress=progress)
    assert progress.total == 2 * 5 * 14_000
    assert progress.done == pytest.approx(progress.total, rel=0.01)
    for size in (8, 12):
        peer = Word2Vec(SENTENCES, vector_size=size, sg=1, seed=3, workers=1).wv
        assert made[f"w-{size}"].words == peer.index_to_key
        np.testing.assert_array_equal(made[f"w-{size}"].matrix, peer.vectors)
        assert workspace.item(VectorItem, f"w-{size}").settings["size"] == [size]


def test_threads_are_owned_up_to(train, workspace, monkeypatch):
    monkeypatch.setattr("engine.operations.texts.training.thread_count", lambda: 2)
    train(TEXT, parallel=True, model="cbow")
    assert "same seed will not" in workspace.item(VectorItem, "w").facts.notes[-1]


def test_a_taken_name_stops_all_sizes(train, workspace):
    train(TEXT, name="w-12", epochs=1)
    with pytest.raises(ConflictError):
        train(TEXT, size=(8, 12))
    assert [item.name for item in workspace.everything(drafts=True)] == ["w-12"]


def test_words():
    text = "Don’t re-enter, (cafe\u0301) -- हिन्दी new_york 42!"
    assert corpus.words_in(text) == ["Don't", "re-enter", "café", "हिन्दी", "new_york", "42"]


@pytest.mark.parametrize("pretokenised", [False, True])
def test_special_tokens_are_not_words(train, pretokenised):
    made = train(b"[CLS] one two<|endoftext|>three </s>\n" * 5, pretokenised=pretokenised)
    assert sorted(made["w"].words) == ["one", "three", "two"]


def test_tokens_can_be_taken_as_they_are(train):
    made = train(b"C++ c# .\n" * 5, pretokenised=True, keep_case=True)
    assert set(made["w"].words) == {"C++", "c#", "."}


def test_one_endless_line_loses_no_word(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.files.lines.MAX_LINE_BYTES", 70_001)
    tokens = [f"é{index % 90}" for index in range(40_000)]
    lines = texts.text_lines(io.BytesIO(" ".join(tokens).encode()))
    split = corpus.split_corpus(lines, str.split, tmp_path / "tokens", Progress())
    assert [token for sentence in split for token in sentence] == tokens
    assert split.counts == Counter(tokens)
    assert max(map(len, split)) == corpus.MAX_SENTENCE_WORDS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"a cat and a cat", "lower “min-count” to 2"),
        (b"... !", "fewer than two"),
        (b"cat\ndog\n" * 9, "no word has a context"),
        (b"fine\ncaf\xe9", "Line 2 is not UTF-8"),
    ],
)
def test_unusable_text(train, workspace, text, message):
    with pytest.raises(InputError, match=message):
        train(text)
    assert not workspace.everything(drafts=True)
