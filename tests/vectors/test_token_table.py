import json

import ml_dtypes
import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save_file

from engine.core.errors import InputError, NotFoundError, UserError
from engine.core.progress import Progress
from engine.models.hub import HubFiles
from tests.files.server import dead_address, serving

TABLE = np.random.default_rng(0).standard_normal((10, 4), np.float32)
COMMIT = "c0ffee".ljust(40, "0")
BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}


def ids(tokens):
    return {token: index for index, token in enumerate(tokens.split())}


# In each, the whole words are “dog” with id 2 and “é” with id 5. The table has spare rows, as real ones do.
TOKENIZERS = {
    "wordpiece": {
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": {
            "type": "WordPiece",
            "unk_token": "<unk>",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": ids("<unk> [unused1] dog ##ing ( é ##dog"),
        },
    },
    "bytes": {
        "pre_tokenizer": BYTES,
        "decoder": BYTES,
        "model": {
            "type": "BPE",
            "ignore_merges": True,
            "unk_token": "<unk>",
            "vocab": ids("<unk> dog Ġdog ing Ġ( ĠÃ© ĠÃ"),
            "merges": [],
        },
    },
    "clip": {
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "Whitespace"}, BYTES]},
        "decoder": BYTES,
        "model": {
            "type": "BPE",
            "unk_token": "<unk>",
            "continuing_subword_prefix": "",
            "end_of_word_suffix": "</w>",
            "vocab": {"<unk>": 0, "do": 1, "dog</w>": 2, "d": 3, "o": 4, "Ã©</w>": 5, "g</w>": 6, "Ã": 7, "©</w>": 8},
            "merges": ["d o", "do g</w>", "Ã ©</w>"],
        },
    },
    "sentencepiece": {
        "pre_tokenizer": METASPACE,
        "decoder": METASPACE,
        "model": {"type": "Unigram", "unk_id": 0, "vocab": [[t, -1.0] for t in ids("<unk> dog ▁dog ing ▁( ▁é ▁")]},
    },
}
UNKNOWN = {"id": 0, "content": "<unk>", "special": True} | dict.fromkeys(
    ("single_word", "lstrip", "rstrip", "normalized"), False
)


def save_tokenizer(folder, kind):
    (folder / "tokenizer.json").write_text(json.dumps({"version": "1.0", "added_tokens": [UNKNOWN]} | TOKENIZERS[kind]))


@pytest.fixture
def model(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    save_tokenizer(folder, "wordpiece")
    tensors = {"bert.embeddings.word_embeddings.weight": TABLE, "bert.embeddings.position_embeddings.weight": -TABLE}
    save_file(tensors, folder / "model.safetensors")
    return folder


@pytest.fixture
def sharded(model):
    (model / "model.safetensors").unlink()
    shards = {"lm_head.weight": "one.safetensors", "model.embed_tokens.weight": "two.safetensors"}
    (model / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    save_file({"lm_head.weight": -TABLE}, model / "one.safetensors")
    save_file({"model.embed_tokens.weight": TABLE}, model / "two.safetensors")
    return model


def point_hub_at(url, monkeypatch):
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")


@pytest.fixture
def hub(sharded, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    with serving() as server:
        server.files = {path.name: path.read_bytes() for path in sharded.iterdir()}
        server.headers["X-Repo-Commit"] = COMMIT
        point_hub_at(server.url, monkeypatch)
        yield server


def assert_whole_words(stored, table=TABLE, words=None):
    words = words or {"dog": 2, "é": 5}
    assert stored.words == list(words)
    np.testing.assert_array_equal(stored.matrix, table[list(words.values())].astype(np.float32))
    assert stored.facts.token_table


@pytest.mark.parametrize("kind", TOKENIZERS)
def test_only_whole_words_are_kept(load, model, kind):
    save_tokenizer(model, kind)
    stored = load(model)
    assert_whole_words(stored, words={"dog": 2, "é": 5, "g": 6} if kind == "clip" else None)


@pytest.mark.parametrize("dtype", [np.float32, np.int8])
def test_model2vec_shares_rows_and_weighs_them(load, model, dtype):
    table, mapping, weights = (9 * TABLE[:3]).astype(dtype), np.array([0, 0, 2, 1, 0, 1, 2]), np.arange(7.0)
    save_file({"embeddings": table, "mapping": mapping, "weights": weights}, model / "model.safetensors")
    assert_whole_words(load(model), table[mapping] * weights[:, None])
    save_file({"embeddings": table, "mapping": mapping + 1}, model / "model.safetensors")
    with pytest.raises(InputError, match="do not fit"):
        load(model)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_half_precision(load, model, dtype):
    save_file({"wte.weight": TABLE.astype(dtype)}, model / "model.safetensors")
    assert_whole_words(load(model), TABLE.astype(dtype))


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({"conv.weight": TABLE}, "No token table"),
        ({"wte.weight": TABLE[:3]}, "tokenizer has 7 tokens"),
        ({"wte.weight": TABLE.astype(np.int8)}, "Quantised"),
    ],
)
def test_unusable_weights(load, model, tensors, message):
    save_file(tensors, model / "model.safetensors")
    with pytest.raises(InputError, match=message):
        load(model)


@pytest.mark.parametrize("name", ["tokenizer.json", "model.safetensors.index.json", "two.safetensors"])
def test_cut_and_missing_files(load, sharded, name):
    (sharded / name).write_bytes((sharded / name).read_bytes()[:-5])
    with pytest.raises(InputError, match=f"Damaged.*{name}"):
        load(sharded)
    (sharded / name).unlink()
    with pytest.raises(InputError, match=name.removesuffix(".index.json")):
        load(sharded)


def test_the_hub_gives_only_what_is_needed_and_then_works_offline(load, hub, monkeypatch, capfd):
    stored = load("hf:org/model")
    assert_whole_words(stored)
    assert stored.facts.revision == COMMIT
    assert [name for name, _ in hub.gets] == ["tokenizer.json", "model.safetensors.index.json", "two.safetensors"]
    with dead_address() as url:
        point_hub_at(url, monkeypatch)
        assert_whole_words(load("hf:org/model"))
        with pytest.raises(UserError, match=r"No network.*a file of your own"):
            load("hf:org/other")
    assert capfd.readouterr() == ("", "")


def test_hub_downloads_report_progress(hub):
    progress = Progress()
    HubFiles("org/model", progress)("two.safetensors")
    assert progress.done == progress.total == len(hub.files["two.safetensors"])


def test_models_that_the_hub_does_not_give(load, hub):
    with pytest.raises(NotFoundError, match="hf:ORG/MODEL"):
        load("hf:../../up")
    for status, code, message in [(404, "RepoNotFound", "No such"), (403, "GatedRepo", "gated"), (500, "", "500")]:
        hub.status, hub.headers["X-Error-Code"] = status, code
        with pytest.raises(UserError, match=message):
            load("hf:org/model")
