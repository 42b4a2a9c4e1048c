import pickle
from pathlib import Path

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors, Word2Vec
from gensim.models.fasttext import save_facebook_model
from gensim.test.utils import datapath

from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.vectors.writing import write_vectors
from tests.files.packing import PACKERS, zipped
from tests.vectors.matrices import MATRIX, WORDS, assert_holds, npy


def keyed():
    vectors = KeyedVectors(MATRIX.shape[1])
    vectors.add_vectors(WORDS, MATRIX)
    return vectors


@pytest.mark.parametrize("packing", ["plain", "gzip", "xz", "zip"])
@pytest.mark.parametrize("kind", ["GloVe text", "word2vec text", "word2vec binary", "gensim", "NumPy"])
def test_each_format_is_known_by_content(load, tmp_path, word_list, kind, packing):
    path = tmp_path / "saved"
    if kind == "gensim":
        keyed().save(str(path))
    elif kind == "NumPy":
        path.write_bytes(npy(MATRIX))
    else:
        keyed().save_word2vec_format(str(path), binary="binary" in kind, write_header="word2vec" in kind)
    data = PACKERS[packing](path.read_bytes())
    stored = load(data, allow_pickle=kind == "gensim", words=word_list if kind == "NumPy" else None)
    assert_holds(stored)
    assert (stored.facts.format, stored.facts.notes) == (kind, [])


@pytest.mark.parametrize("name", ["crime-and-punishment", "toy-model", "pang_lee_polarity_fasttext"])
def test_a_fasttext_model_gives_the_vec_file_that_fasttext_wrote(load, name):
    model, text = load(Path(datapath(f"{name}.bin"))), load(Path(datapath(f"{name}.vec")))
    assert model.words == text.words
    np.testing.assert_allclose(model.matrix, text.matrix, rtol=1e-4, atol=1e-6)


def test_a_packed_fasttext_model_and_a_cut_one(load, tmp_path):
    model = FastText([WORDS], vector_size=4, min_count=1, bucket=50, workers=1)
    save_facebook_model(model, str(tmp_path / "model"))
    data = (tmp_path / "model").read_bytes()
    np.testing.assert_allclose(load(PACKERS["gzip"](data)).matrix, model.wv.vectors, atol=1e-6)
    for length in (20, 100, len(data) // 2):
        with pytest.raises(InputError, match="cut short"):
            load(data[:length])


def test_a_gensim_model_whose_arrays_are_separate_files(load, tmp_path):
    model = Word2Vec([WORDS], vector_size=4, min_count=1, workers=1)
    expected = model.wv.index_to_key, model.wv.vectors
    for name in ("m.model", "packed.gz"):
        model.save(str(tmp_path / name), sep_limit=0)
        assert_holds(load(tmp_path / name, allow_pickle=True), *expected)
    archive = zipped({f"d/{path.name}": path.read_bytes() for path in tmp_path.glob("m.model*")})
    assert_holds(load(archive, member="m.model", allow_pickle=True), *expected)
    (tmp_path / "m.model.wv.vectors.npy").unlink()
    with pytest.raises(InputError, match=r"m\.model\.wv\.vectors\.npy"):
        load(tmp_path / "m.model", allow_pickle=True)


def test_real_files_equal_gensims_reading(load, real_data):
    for path in (real_data / "vectors/samples").iterdir():
        peer = KeyedVectors.load_word2vec_format(path, binary=path.suffix == ".bin", no_header="glove" in path.name)
        assert_holds(load(path), peer.index_to_key, peer.vectors)


def test_another_pickle_is_refused(load):
    with pytest.raises(InputError, match="Not gensim's"):
        load(pickle.dumps({}), allow_pickle=True)


@pytest.mark.parametrize("name", ["out.txt", "out.vec.gz", "out.bin"])
def test_gensim_reads_every_bit_of_an_export(tmp_path, name):
    write_vectors(tmp_path / name, WORDS, MATRIX, False, Progress())
    peer = KeyedVectors.load_word2vec_format(tmp_path / name, binary=name.endswith(".bin"))
    assert (peer.index_to_key, peer.vectors.tobytes()) == (WORDS, MATRIX.tobytes())
