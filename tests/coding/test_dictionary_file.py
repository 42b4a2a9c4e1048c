import gzip
import os
import pickle

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from engine.coding.dictionary_file import load_dictionary
from engine.core.errors import InputError, NotFoundError, SettingError
from engine.core.progress import Progress
from tests.coding.data import code, gaussian, planted, same_codes, violations

WORDS = planted(words=400)[0]
ATOMS = gaussian(40, 24)
BIAS = gaussian(1, 24, seed=1)[0]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        if isinstance(content, dict):
            save_file(
                {name: np.ascontiguousarray(each) for name, each in content.items()}, tmp_path / "sae.safetensors"
            )
            return str(tmp_path / "sae.safetensors")
        np.save(tmp_path / "dictionary.npy", content)
        return str(tmp_path / "dictionary.npy")

    return save


def load(path):
    return load_dictionary(path, 24, Progress())


@pytest.mark.parametrize("settings", [{}, {"penalty": 0.3}, {"nonzeros": 6, "whiten": True, "unit_length": True}])
def test_a_saved_dictionary_gives_the_same_codes_again(saved, settings):
    first = code(WORDS, bases=40, **settings)
    second = code(WORDS, dictionary=saved(first.dictionary), **settings)
    assert second.penalty == first.penalty and same_codes(first.codes, second.codes)


@pytest.mark.parametrize("content", [ATOMS, ATOMS.T, ATOMS.astype(">f8"), np.asfortranarray(ATOMS), {"any": ATOMS.T}])
def test_either_orientation_and_any_layout_give_the_same_atoms(saved, content):
    assert np.array_equal(load(saved(content)).dictionary, ATOMS)


def test_a_compressed_dictionary_is_read(saved, tmp_path):
    saved(ATOMS)
    (tmp_path / "packed.gz").write_bytes(gzip.compress((tmp_path / "dictionary.npy").read_bytes()))
    assert np.array_equal(load(tmp_path / "packed.gz").dictionary, ATOMS)


def test_a_square_matrix_has_atoms_in_rows_unless_it_is_a_linear_layer(saved):
    square = ATOMS[:24]
    assert "square" in load(saved(square)).notes[0]
    for content in (square, {"W_dec": square}, {"decoder.weight": square.T}):
        assert np.array_equal(load(saved(content)).dictionary, square)


@pytest.mark.parametrize("kind", [np.float32, np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize(
    "tensors",
    [
        {"W_dec": ATOMS, "b_dec": BIAS, "W_enc": -ATOMS.T, "b_enc": ATOMS[:, 0]},
        {"sae.decoder.weight": ATOMS.T, "sae.decoder.bias": BIAS, "sae.encoder.weight": -ATOMS},
    ],
)
def test_a_decoder_encodes_the_vectors_less_its_bias(saved, tensors, kind):
    coding = code(WORDS, dictionary=saved({name: each.astype(kind) for name, each in tensors.items()}), centre=True)
    assert np.array_equal(coding.dictionary, ATOMS.astype(kind).astype(np.float32))
    words = WORDS - BIAS.astype(kind).astype(np.float32)
    assert violations(words, coding.codes.toarray(), coding.dictionary, coding.penalty).max() < 1e-3 * coding.penalty
    assert "bias" in coding.notes[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ATOMS[:, :20], "40 × 20, but the vectors have 24"),
        (np.where(np.arange(40)[:, None] == 7, np.nan, ATOMS), "atom 7 holds"),
        (ATOMS.astype(float) * 1e300, "not a finite"),
        (ATOMS.astype(object), "Python objects"),
        (ATOMS[0], "Not a matrix"),
        (ATOMS[:0], "has 0 atoms"),
        (np.zeros((131_073, 24), np.int8), "131,073 atoms"),
        (0 * ATOMS, "Every atom is zero"),
        ({"W_dec": ATOMS, "b_dec": BIAS * np.inf}, "bias holds"),
        ({"W_dec": ATOMS.astype(np.int8)}, "not quantised"),
        ({"a.W_dec": ATOMS, "b.W_dec": ATOMS}, "Several decoders.*a.W_dec, b.W_dec"),
        ({"query": ATOMS, "key": ATOMS}, "No decoder"),
    ],
)
def test_unusable_dictionaries_name_their_fault(saved, content, message):
    with pytest.raises(InputError, match=message):
        code(WORDS, dictionary=saved(content))


@pytest.mark.parametrize("content", [ATOMS, {"W_dec": ATOMS}])
def test_a_file_that_was_cut_short_is_refused(saved, content):
    path = saved(content)
    os.truncate(path, 500)
    with pytest.raises(InputError, match=r"cut short|cannot be read"):
        load(path)


def test_pickles_and_missing_files_are_refused(tmp_path):
    (tmp_path / "sae.pt").write_bytes(pickle.dumps(ATOMS))
    with pytest.raises(InputError, match="Python pickle"):
        load(tmp_path / "sae.pt")
    with pytest.raises(NotFoundError):
        load(tmp_path / "absent.npy")


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"bases": 41}, "has 40 atoms"), ({"whiten": True}, "Cannot whiten"), ({"penalty": 1e3}, "need about")],
)
def test_settings_at_odds_with_the_file_are_refused(saved, settings, message):
    with pytest.raises(SettingError, match=message):
        code(WORDS, dictionary=saved({"W_dec": ATOMS, "b_dec": BIAS}), **settings)
