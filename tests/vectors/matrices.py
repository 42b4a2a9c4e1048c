"""A small matrix, and the files that hold it."""

import io

import numpy as np

WORDS = ["the", "New_York", "naïve", "日本", "nan", "[/b]"]
MATRIX = np.random.default_rng(0).standard_normal((len(WORDS), 7), np.float32)


def npy(matrix):
    buffer = io.BytesIO()
    np.save(buffer, matrix)
    return buffer.getvalue()


def binary(tokens, matrix, line_end=b""):
    rows = (token + b" " + row.tobytes() + line_end for token, row in zip(tokens, np.float32(matrix), strict=True))
    return b"%d %d\n" % np.shape(matrix) + b"".join(rows)


def assert_holds(stored, words=WORDS, matrix=MATRIX):
    assert stored.words == words
    np.testing.assert_array_equal(stored.matrix, np.float32(matrix), strict=True)
    np.testing.assert_allclose(stored.norms, np.linalg.norm(stored.matrix, axis=1), rtol=1e-5)
    assert (stored.facts.words, stored.facts.dimensions) == stored.matrix.shape
    assert {path.name for path in stored.folder.iterdir()} == {"matrix.npy", "norms.npy", "words.json"}
