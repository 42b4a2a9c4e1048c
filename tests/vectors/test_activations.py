import gzip
import json
import pickle
import zipfile

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from engine.core.errors import InputError, UserError
from engine.files.source import zip_members
from engine.operations.argument_files import write_argument
from engine.vectors import batches
from engine.vectors.occurrences import Occurrences

# Values that bfloat16 holds exactly.
BATCH = np.random.default_rng(0).normal(size=(3, 4, 5)).astype(ml_dtypes.bfloat16).astype(np.float32)
ROWS = BATCH.reshape(-1, 5)
TOKENS = [list("abcd"), list("efgh"), list("ijkl")]
MASK = np.array([[1, 1, 1, 1], [0, 0, 1, 1], [1, 1, 1, 0]])
UNPADDED = [list("abcd"), list("gh"), list("ijk")]


@pytest.fixture
def imported(load, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 160)  # Several blocks, the last one short.

    def imported(name, tokens=TOKENS, **settings):
        (tmp_path / "contexts.jsonl").write_text("".join(json.dumps({"tokens": each}) + "\n" for each in tokens))
        return load(tmp_path / name, contexts=str(tmp_path / "contexts.jsonl"), **settings)

    return imported


def rows_of(vectors):
    return Occurrences(vectors.folder).matrix.tolist()


@pytest.mark.parametrize("values", [ROWS, BATCH, BATCH.astype(ml_dtypes.bfloat16)], ids=["rows", "batch", "bfloat16"])
def test_every_format_gives_the_same_rows(imported, tmp_path, values):
    np.save(tmp_path / "a.npy", values)
    np.savez_compressed(tmp_path / "a.npz", ids=MASK, hidden=values)
    save_file({"hidden": values, "input_ids": MASK}, tmp_path / "a.safetensors")
    (tmp_path / "a.gz").write_bytes(gzip.compress((tmp_path / "a.safetensors").read_bytes()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.npy", "a.npy")
        archive.writestr("__MACOSX/._a.npy", "clutter")
    for name in ("a.npy", "a.zip", "a.npz", "a.npz/hidden.npy", "a.safetensors"):
        assert rows_of(imported(name)) == ROWS.tolist()
    with pytest.raises(InputError, match="Unpack it"):
        imported("a.gz")


def test_activations_without_contexts_ask_for_them(load, tmp_path):
    np.savez(tmp_path / "a.npz", ids=MASK, hidden=ROWS)
    save_file({"hidden": ROWS}, tmp_path / "a.safetensors")
    with zipfile.ZipFile(tmp_path / "a.pt", "w") as archive:
        for member in ("a/data.pkl", "a/data/0", "a/version"):
            archive.writestr(member, "3")
    assert len(zip_members(tmp_path / "a.pt")) == 1  # So the app offers no choice of members.
    for name in ("a.npz", "a.safetensors", "a.pt"):
        with pytest.raises(UserError, match="“contexts”"):
            load(tmp_path / name)


@pytest.mark.parametrize("kind", [np.float32, ml_dtypes.bfloat16])
def test_python_may_give_an_array_for_each_sentence(imported, tmp_path, kind):
    arrays = [rows[mask > 0].astype(kind) for rows, mask in zip(BATCH, MASK, strict=True)]
    for given in (arrays, [each[None] for each in arrays], [each.tolist() for each in arrays]):
        path = write_argument(given, tmp_path / "source", may_be_matrix=True)
        assert rows_of(imported(path.name, UNPADDED)) == BATCH[MASK > 0].tolist()


def test_pytorch_files_hold_a_tensor_a_list_or_a_dictionary(imported, tmp_path):
    torch = pytest.importorskip("torch")
    batch = torch.tensor(BATCH, requires_grad=True)
    for saved in (batch, batch.bfloat16(), list(batch), {"acts": list(batch[:, None]), "tokens": TOKENS}):
        torch.save(saved, tmp_path / "a.pt")
        assert rows_of(imported("a.pt")) == ROWS.tolist()


def test_one_of_several_tensors_is_named(imported, tmp_path):
    save_file({"layer1": -ROWS, "layer2": ROWS}, tmp_path / "a.safetensors")
    np.savez(tmp_path / "a.npz", layer1=-ROWS, layer2=ROWS)
    for name, member in [("a.safetensors", "layer2"), ("a.npz", "layer2"), ("a.npz", "layer2.npy")]:
        assert rows_of(imported(name, member=member)) == ROWS.tolist()
    for member in (None, "layer3"):
        with pytest.raises(UserError, match="holds layer1, layer2"):
            imported("a.safetensors", member=member)


def test_shards_are_read_in_natural_order(imported, tmp_path):
    (folder := tmp_path / "shards").mkdir()
    for number, rows in zip((1, 2, 10), BATCH, strict=True):
        np.save(folder / f"part{number}.npy", rows)
    for clutter in ("._part1.npy", "config.json"):
        (folder / clutter).write_text("{}")
    vectors = imported("shards")
    assert rows_of(vectors) == ROWS.tolist() and "part1.npy, part2.npy, part10.npy" in vectors.facts.notes[0]
    np.save(folder / "part2.npy", -BATCH[1])
    assert imported("shards").facts.sha256 != vectors.facts.sha256
    np.save(folder / "tokens.npy", MASK)
    with pytest.raises(InputError, match=r"tokens\.npy has the shape \(3, 4\)"):
        imported("shards")


def test_padding_is_left_out_only_where_the_file_shows_it(imported, tmp_path):
    save_file({"hidden": BATCH, "attention_mask": MASK}, tmp_path / "masked.safetensors")
    np.save(tmp_path / "zeros.npy", BATCH * MASK[..., None])
    np.save(tmp_path / "bare.npy", BATCH)
    for name in ("masked.safetensors", "zeros.npy"):
        vectors = imported(name, UNPADDED)
        assert rows_of(vectors) == BATCH[MASK > 0].tolist() and "3 rows of padding" in vectors.facts.notes[0]
    with pytest.raises(InputError, match="attention_mask"):
        imported("bare.npy", UNPADDED)
    assert imported("bare.npy", np.where(MASK, TOKENS, "[PAD]").tolist()).words == list("abcdghijk")


def test_sequences_must_line_up_with_their_sentences(imported, tmp_path):
    np.save(tmp_path / "swapped.npy", BATCH.swapaxes(0, 1))
    np.save(tmp_path / "zeros.npy", BATCH * MASK[..., None])
    for name, tokens in [("swapped.npy", TOKENS), ("zeros.npy", UNPADDED[::-1])]:
        with pytest.raises(InputError, match="does not line up"):
            imported(name, tokens)
    np.save(tmp_path / "a.npy", BATCH)
    assert rows_of(imported("a.npy", [TOKENS[0]] * 3)) == ROWS.tolist()


@pytest.mark.parametrize("kind", [np.uint16, np.int16])
def test_the_bits_of_bfloat16_are_refused_but_other_integers_are_not(imported, load, tmp_path, kind):
    np.save(tmp_path / "a.npy", ROWS.astype(ml_dtypes.bfloat16).view(kind))
    with pytest.raises(InputError, match="bits of bfloat16"):
        imported("a.npy")
    with pytest.raises(InputError, match="bits of bfloat16"):
        load(tmp_path / "a.npy", words="unread.txt")
    np.save(tmp_path / "a.npy", counts := np.arange(100, 160, dtype=kind).reshape(12, 5))
    assert rows_of(imported("a.npy")) == counts.tolist()


@pytest.mark.parametrize(
    ("content", "name"), [(b"\x89HDF\r\n\x1a\n\0", "HDF5"), (pickle.dumps([1.0]), "pickle"), (b"1,2\n", "text")]
)
def test_other_formats_are_named(imported, tmp_path, content, name):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*numpy.save"):
        imported("a")


def test_word_vectors_may_be_bfloat16_too(load, tmp_path):
    np.save(tmp_path / "a.npy", BATCH[0].astype(ml_dtypes.bfloat16))
    (tmp_path / "words.txt").write_text("a\nb\nc\nd")
    assert load(tmp_path / "a.npy", words=str(tmp_path / "words.txt")).matrix.tolist() == BATCH[0].tolist()
